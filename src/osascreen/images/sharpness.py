"""How blurred a face is, whatever its size, contrast and skin tone."""

import numpy as np
from PIL import Image
from scipy import ndimage

from osascreen.arrays import Floats

SIDE = 96
"""The width, in pixels, at which a face is judged."""

_ADDED_BLUR = 2.0
_STRONGEST = 0.03
_DIRECTIONS = np.radians([0, 45, 90, 135])


def blur_width(face: Image.Image, person: Image.Image) -> float:
    """The spread of the face's edges in their worst direction, as a share of the face's width.

    Blurring a sharp edge flattens it much, and a blurred one little. For a Gaussian edge, the ratio
    of the two slopes gives its width. A shaken camera smears only one direction.
    """
    grey = np.asarray(face.convert("L"), dtype=np.float32)
    inside = np.asarray(person) > 127
    if inside.sum() < SIDE:
        inside = np.ones_like(inside)
    # A little smoothing first, so that sensor noise does not pass for detail.
    fine, coarse = (_slopes(grey, sigma)[:, inside] for sigma in (0.6, _ADDED_BLUR))
    ratio = (_strongest(fine) / np.maximum(_strongest(coarse), 1e-3)).min()
    return float(_ADDED_BLUR / np.sqrt(max(ratio**2 - 1, 1e-2)) / SIDE)


def _slopes(grey: Floats, sigma: float) -> Floats:
    down, across = np.gradient(ndimage.gaussian_filter(grey, sigma))
    return np.abs([np.cos(angle) * across + np.sin(angle) * down for angle in _DIRECTIONS])


def _strongest(slopes: Floats) -> Floats:
    count = max(1, round(_STRONGEST * slopes.shape[1]))
    return np.asarray(np.sort(slopes)[:, -count:].mean(1))
