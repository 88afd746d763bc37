"""What the ways of learning an X-ray score have in common."""

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np

from osascreen.arrays import Array, Bools, Floats, Ints
from osascreen.errors import InputError
from osascreen.images.xray.landmarks import LANDMARKS
from osascreen.images.xray.measurements import MEASUREMENTS
from osascreen.sources import Parameters

Fields = list[tuple[str, str, tuple[int, ...]]]
"""The name, type and shape of each field of a structured array."""


class Learner(Protocol):
    """Its `values` are those of `blank_values`: one record for each X-ray."""

    cheap: bool
    side: int
    """Of the pictures that it reads, in pixels."""
    fields: Fields
    """Those that it adds to each record."""

    def describe(self, key: str, picture: Array) -> Mapping[str, Array]:
        """Its own fields of one X-ray. `key` stands for the picture in a cache."""

    def fit(
        self, values: Array, outcome: Ints, groups: Ints, seed: int, validation: Bools | None = None
    ) -> Parameters:
        """A learner that stops early does so by the rows of `validation`, or by its own choice."""

    def score(self, members: Sequence[Parameters], values: Array) -> Floats: ...

    def evidence(self, members: Sequence[Parameters], values: Array) -> Floats:
        """Grad-CAM with its sign kept: a square grid over each picture."""


def blank_values(learner: Learner, rows: int) -> Array:
    """A record carries its machine, so any fold of the records can be fitted safely."""
    fields: Fields = [
        ("machine", "i4", ()),
        ("picture", "u1", (learner.side, learner.side)),
        ("landmarks", "f4", (len(LANDMARKS), 2)),
        ("measurements", "f4", (len(MEASUREMENTS),)),
        ("joined", "f4", (4,)),
        *learner.fields,
    ]
    return np.zeros(rows, np.dtype(fields, align=True))


def check_shapes(parameters: Parameters, shapes: Mapping[str, tuple[int, ...]]) -> None:
    """Refuse parameters out of a model file that another learner wrote."""
    if {name: array.shape for name, array in parameters.items()} != shapes:
        raise InputError(
            "The model's X-ray parameters do not match its settings. Copy the file again, or "
            "train a new model."
        )
