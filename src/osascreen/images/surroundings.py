"""A sample of a photo's background, for the control that should predict nothing."""

import numpy as np
from PIL import Image
from scipy import ndimage

from osascreen.images.decoding import Picture
from osascreen.images.geometry import BLANK, Box
from osascreen.images.silhouettes import Silhouette

_SIDE = 128
_CORNER_WIDTH, _CORNER_HEIGHT = 1 / 8, 1 / 4
_CLEARANCE = 8
"""Pixels that go with the person, for stray hair and shadow."""


def surroundings(picture: Picture, everyone: Silhouette) -> Image.Image:
    """The picture's two upper corners side by side, with any part of a person painted out.

    The corners are fixed. All that lies around the person would show their outline, and so their
    build and hair, even with the gap filled in.
    """
    frame = picture.frame
    width, height = _CORNER_WIDTH * frame.width, _CORNER_HEIGHT * frame.height
    corners = [Box(left, 0, left + width, height) for left in (0, frame.width - width)]
    pixels = np.hstack([np.asarray(picture.cut(corner, _SIDE)) for corner in corners])
    person = np.hstack([np.asarray(everyone.mask(corner, _SIDE)) > 0 for corner in corners])
    gap = ndimage.binary_dilation(person, iterations=_CLEARANCE)
    pixels[gap] = BLANK if gap.all() else np.median(pixels[~gap], axis=0)
    return Image.fromarray(pixels).resize((_SIDE, _SIDE))
