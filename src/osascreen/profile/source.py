"""Reading each patient's profile photo, and handing it to a learner."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from osascreen.arrays import Array, Floats, Ints
from osascreen.images.backbone_weights import NAME, REVISION
from osascreen.images.drawing import encoded, heat_map
from osascreen.images.files import UnusableImageError, digest
from osascreen.images.portrait_store import PortraitStore, StoredPortrait
from osascreen.images.twins import find_twins
from osascreen.profile.learner import Crop, Learner
from osascreen.progress import track
from osascreen.sources import Illustration, Parameters, Reading

BACKGROUND = "background alone"

_FIELD = "profile_photo"
_ARRAYS = ("crop", "person", "surroundings", "fingerprint")


class ProfileSource:
    """Implements `osascreen.sources.Source`."""

    name = "profile"
    label = "profile photo"

    def __init__(self, portraits: PortraitStore, learner: Learner) -> None:
        self._portraits = portraits
        self._learner = learner
        self.cheap = learner.cheap

    def settings(self) -> dict[str, Any]:
        return self._learner.settings() | {"backbone": NAME, "revision": REVISION}

    def read(self, patients: pd.DataFrame, *, controls: bool = False) -> Reading:
        values = self._learner.blank(len(patients))
        backgrounds = {BACKGROUND: self._learner.blank(len(patients))} if controls else {}
        usable = np.zeros(len(patients), dtype=bool)
        problems, fingerprints = {}, {}
        for row, portrait in self._each(patients, "Reading profile photos"):
            if isinstance(portrait, str):
                problems[row] = portrait
                continue
            usable[row], fingerprints[row] = True, portrait.arrays["fingerprint"]
            values[row] = self._learner.describe(_face(portrait))
            if controls:
                backgrounds[BACKGROUND][row] = self._learner.describe(_background(portrait))
        return Reading(values, usable, problems, find_twins(fingerprints), backgrounds)

    def fit(self, values: Array, outcome: Ints, groups: Ints, seed: int) -> Parameters:
        return self._learner.fit(values, outcome, groups, seed)

    def score(self, members: Sequence[Parameters], values: Array) -> Floats:
        return self._learner.score(members, values) if len(values) else np.zeros(0)

    def illustrate(
        self, members: Sequence[Parameters], patients: pd.DataFrame
    ) -> dict[int, Illustration]:
        illustrations = {}
        for row, portrait in self._each(patients, "Drawing heat maps"):
            if not isinstance(portrait, str):
                crop = _face(portrait)
                image = Image.fromarray(crop.pixels)
                heat = heat_map(image, self._learner.evidence(members, crop))
                illustrations[row] = Illustration(encoded(image), encoded(heat))
        return illustrations

    def _each(
        self, patients: pd.DataFrame, work: str
    ) -> Iterator[tuple[int, StoredPortrait | str]]:
        """The portrait or the problem of each row with a photo, one at a time."""
        if _FIELD not in patients:
            return
        paths = {row: Path(path) for row, path in enumerate(patients[_FIELD]) if pd.notna(path)}
        for row, path in track(paths.items(), work, len(paths)):
            try:
                yield row, self._portraits.get(path, _ARRAYS)
            except UnusableImageError as error:
                yield row, f'The profile photo "{path.name}" was not used. {error}'


def _face(portrait: StoredPortrait) -> Crop:
    return Crop(portrait.key, portrait.arrays["crop"], portrait.arrays["person"])


def _background(portrait: StoredPortrait) -> Crop:
    pixels = portrait.arrays["surroundings"]
    return Crop(digest(portrait.key, BACKGROUND), pixels, np.full_like(pixels[..., 0], 255))
