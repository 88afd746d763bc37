"""Checked reading of a model file's arrays, so that damage is an error and never a score."""

from collections.abc import Mapping
from typing import Literal

import numpy as np

from osascreen.arrays import Array, Floats, Ints

Shape = tuple[int | None, ...]
"""The length along each axis, or None where any length will do."""


def read_floats(arrays: Mapping[str, Array], name: str, shape: Shape) -> Floats:
    array = _read(arrays, name, shape, "real floating")
    if not np.isfinite(array).all():
        raise ValueError(f'The array "{name}" holds a number that is not finite.')
    return array.astype(np.float64)


def read_indices(arrays: Mapping[str, Array], name: str, shape: Shape, stop: int) -> Ints:
    array = _read(arrays, name, shape, "integral")
    if ((array < 0) | (array >= stop)).any():
        raise ValueError(f'The array "{name}" holds an index outside 0 to {stop - 1}.')
    return array.astype(np.intp)


def _read(
    arrays: Mapping[str, Array], name: str, shape: Shape, kind: Literal["real floating", "integral"]
) -> Array:
    if name not in arrays:
        raise ValueError(f'The array "{name}" is missing.')
    array = np.asarray(arrays[name])
    if not np.isdtype(array.dtype, kind):
        raise ValueError(f'The array "{name}" holds {array.dtype}, not {kind} numbers.')
    if array.ndim != len(shape) or any(
        wanted not in (None, found) for wanted, found in zip(shape, array.shape, strict=True)
    ):
        raise ValueError(f'The array "{name}" has the shape {array.shape}, which does not fit.')
    return array
