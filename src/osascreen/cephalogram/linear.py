"""The default learner: a linear head on frozen features and the measurements."""

from collections.abc import Mapping, Sequence

import numpy as np

from osascreen.arrays import Array, Bools, Floats, Ints
from osascreen.cephalogram.learner import Fields, check_shapes
from osascreen.cephalogram.within_machines import fit_within_machines
from osascreen.images.backbone_weights import PATCH, WIDTH
from osascreen.images.cache import Cache
from osascreen.images.files import digest
from osascreen.images.xray.measurements import MEASUREMENTS
from osascreen.sources import Parameters

# Every crop frames the skull alike, so each cell is a region of anatomy and has its own weights.
_GRID, _PATCHES_PER_CELL = 8, 2
# Later blocks say what a thing is, and lose where its edges lie.
_BLOCK = 6
_FROM_PICTURE = _GRID * _GRID * WIDTH
_MEASUREMENTS_WEIGHT = 0.3
"""The measurements' variance together, over that of the picture's features together."""
_METHOD = "cephalogram 1"
"""Raise this with any change to the features."""


class LinearLearner:
    cheap = True
    side = _GRID * _PATCHES_PER_CELL * PATCH

    def __init__(self, cache: Cache, backbone: str | None, measurements: bool) -> None:
        self._cache, self._backbone, self._measurements = cache, backbone, measurements
        self.fields: Fields = [("features", "f2", (_FROM_PICTURE,))]

    def describe(self, key: str, picture: Array) -> Mapping[str, Array]:
        return self._cache.fetch(digest(key, _METHOD), ["features"], lambda: self._compute(picture))

    def fit(
        self, values: Array, outcome: Ints, groups: Ints, seed: int, validation: Bools | None = None
    ) -> Parameters:
        x = _inputs(values)
        present = ~np.isnan(x)
        known = np.maximum(present.sum(0, dtype=np.float32), 1)
        mean = x.sum(0, where=present) / known
        _centre(x, mean)
        scale = 1 / np.maximum(np.sqrt(np.einsum("ij,ij->j", x, x) / known), 1e-3)
        weight = _MEASUREMENTS_WEIGHT * _FROM_PICTURE / len(MEASUREMENTS)
        scale[_FROM_PICTURE:] *= np.sqrt(weight) if self._measurements else 0
        x *= scale
        weights, intercept = fit_within_machines(x, outcome, values["machine"], groups, seed)
        weights = (weights * scale).astype(np.float32)
        return {"mean": mean, "weights": weights, "intercept": np.array([intercept])}

    def score(self, members: Sequence[Parameters], values: Array) -> Floats:
        shares = _shares(members, values).sum(1)
        return np.asarray(shares + np.mean([fit["intercept"] for fit in members]))

    def evidence(self, members: Sequence[Parameters], values: Array) -> Floats:
        """A linear head's gradients are its weights, so a cell is its exact share of the score."""
        return _shares(members, values)[:, :-1].reshape(len(values), _GRID, _GRID)

    def _compute(self, picture: Array) -> dict[str, Array]:
        # Imported here so that a run on cached X-rays does without torch.
        from osascreen.images.backbone import load_backbone

        pixels = np.repeat(picture[None, ..., None], 3, axis=-1)
        patches = load_backbone(self._backbone).patches(pixels, [_BLOCK]).float().cpu().numpy()
        cells = patches.reshape(_GRID, _PATCHES_PER_CELL, _GRID, _PATCHES_PER_CELL, WIDTH)
        return {"features": cells.mean((1, 3)).astype(np.float16).ravel()}


def _inputs(values: Array) -> Floats:
    return np.concatenate([values["features"], values["measurements"]], axis=1, dtype=np.float32)


def _centre(x: Floats, mean: Floats) -> None:
    """In place, since a cohort's features are large. An unknown measurement counts as average."""
    x -= mean
    np.nan_to_num(x[:, _FROM_PICTURE:], copy=False)


def _shares(members: Sequence[Parameters], values: Array) -> Floats:
    """What each cell, and last the measurements, adds to the members' mean score.

    That is against the average training patient.
    """
    size, starts = _FROM_PICTURE + len(MEASUREMENTS), np.arange(0, _FROM_PICTURE + 1, WIDTH)
    shares = np.zeros((len(values), len(starts)))
    for fit in members:
        check_shapes(fit, {"mean": (size,), "weights": (size,), "intercept": (1,)})
        x = _inputs(values)
        _centre(x, fit["mean"])
        x *= fit["weights"]
        shares += np.add.reduceat(x, starts, axis=1)
    return shares / len(members)
