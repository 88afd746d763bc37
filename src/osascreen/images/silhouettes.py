"""Separating the person from the background."""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage

from osascreen.arrays import Floats
from osascreen.images.geometry import BLANK, Box, cut

_EDGE_STEEPNESS = 4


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
