"""Separating the person from the background."""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage

from osascreen.arrays import Bools, Floats
from osascreen.images.geometry import BLANK, Box, cut

_EDGE_STEEPNESS = 4
_SURROUNDINGS_SIDE = 128
_CLEARANCE = 5
"""Pixels of the surroundings that go with the person, for stray hair and shadow."""


@dataclass(frozen=True)
class Silhouette:
    """The probability that each point of a square grid over `window` shows a person."""

    window: Box
    person: Floats

    def mask(self, box: Box, side: int) -> Image.Image:
        """White on the person and black elsewhere, for `box` resampled to `side` pixels square."""
        grid = Image.fromarray(self.person.astype(np.float32))
        values = np.asarray(cut(grid, box.within(self.window, grid.width), side))
        sharp = np.clip((values - 0.5) * _EDGE_STEEPNESS + 0.5, 0, 1)
        return Image.fromarray((255 * sharp).round().astype(np.uint8))

    def of_person_at(self, box: Box) -> "Silhouette":
        """Keep the shape that covers most of `box`, without holes. Failing that, keep all."""
        shapes, _ = ndimage.label(self.person > 0.5)
        edges = np.clip(box.within(self.window, len(shapes)).edges, 0, None).astype(int)
        sizes = np.bincount(shapes[edges[1] : edges[3], edges[0] : edges[2]].ravel(), minlength=2)
        if not sizes[1:].any():
            return Silhouette(self.window, np.ones_like(self.person))
        shape = ndimage.binary_fill_holes(shapes == 1 + sizes[1:].argmax())
        person = np.where(ndimage.binary_dilation(shape, iterations=2), self.person, 0)
        return Silhouette(self.window, np.where(ndimage.binary_erosion(shape), 1, person))


def without_background(image: Image.Image, mask: Image.Image) -> Image.Image:
    return Image.composite(image, Image.new("RGB", image.size, BLANK), mask)


def surroundings(image: Image.Image, frame: Box, whole: Silhouette, head: Box) -> Image.Image:
    """A small copy of the whole picture with the person painted out.

    A blank in the person's shape would still show their build and hair. So the `head` box and all
    below it go too, and the gap is filled with the colours around it.
    """
    side = _SURROUNDINGS_SIDE
    pixels = np.asarray(image.resize((side, side), Image.Resampling.BILINEAR), dtype=np.float32)
    gap = np.asarray(whole.mask(frame, side)) > 0
    left, top, right, _ = np.clip(head.within(frame, side).edges, 0, side).round().astype(int)
    gap[top:, left:right] = True
    known = ~ndimage.binary_dilation(gap, iterations=_CLEARANCE)
    return Image.fromarray(_filled(pixels, known).round().astype(np.uint8))


def _filled(pixels: Floats, known: Bools) -> Floats:
    """Fill each unknown pixel from the finest blur that reaches it from known ones."""
    result = np.broadcast_to(np.array(BLANK, dtype=np.float32), pixels.shape)
    layers = np.dstack([pixels * known[..., None], known]).astype(np.float32)
    for size in (4 * len(pixels), 64, 32, 16, 8):
        blurred = layers
        for _ in range(2):
            blurred = ndimage.uniform_filter(blurred, (size + 1, size + 1, 1))
        weight = blurred[..., 3:]
        trust = np.clip(weight * (4 if size < len(pixels) else 1e4), 0, 1)
        result = result + trust * (blurred[..., :3] / np.maximum(weight, 1e-6) - result)
    return np.where(known[..., None], pixels, result.clip(0, 255))
