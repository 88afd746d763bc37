"""The only picture that a language model is shown: the crop of a front photo, as bare pixels."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter

from osascreen.arrays import Array
from osascreen.images.cache import Cache
from osascreen.images.drawing import encoded
from osascreen.images.faces import CROP_PIXELS
from osascreen.images.files import UnusableImageError, digest
from osascreen.images.geometry import BLANK
from osascreen.images.given_boxes import read_boxes
from osascreen.images.portrait_store import PortraitStore
from osascreen.progress import track
from osascreen.sources import Workspace

_BLUR = 1 / 12
"""As a share of the crop's side: enough to merge the chin, the jaw and the neck."""


@dataclass(frozen=True)
class Photo:
    """Made from pixels, so it has no file name, place, date or other metadata to give away."""

    png: bytes = field(repr=False)

    @classmethod
    def of(cls, pixels: Image.Image | Array) -> "Photo":
        return cls(encoded(Image.fromarray(np.asarray(pixels)).convert("RGB"), "PNG"))

    @classmethod
    def blank(cls) -> "Photo":
        return cls.of(Image.new("RGB", (CROP_PIXELS, CROP_PIXELS), BLANK))

    @property
    def image(self) -> Image.Image:
        return Image.open(BytesIO(self.png))

    @property
    def key(self) -> str:
        return digest(self.png)

    def blurred(self) -> "Photo":
        image = self.image
        return Photo.of(image.filter(ImageFilter.GaussianBlur(_BLUR * image.width)))


@dataclass(frozen=True)
class NoPhoto:
    problem: str = "No front photo was given."


def read_photos(paths: Sequence[Path | None], workspace: Workspace) -> list[Photo | NoPhoto]:
    """Crop each front photo as `crop` does, or say why it was refused."""
    boxes = read_boxes(workspace.boxes)
    store = PortraitStore("front", Cache(workspace.folder / "portraits"), boxes, workspace.backbone)

    def read(path: Path | None) -> Photo | NoPhoto:
        if path is None:
            return NoPhoto()
        try:
            return Photo.of(store.get(path, ["crop"]).arrays["crop"])
        except UnusableImageError as error:
            return NoPhoto(f"Front photo: {error}")

    return [read(path) for path in track(paths, "Cropping front photos", len(paths))]
