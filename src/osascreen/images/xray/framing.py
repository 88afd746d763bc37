"""The crop, from Basion, Glabella and Pronasale as in Kim et al. (2023). The margins are ours."""

import math
from collections.abc import Mapping

from osascreen.images.geometry import Box

CROP_PIXELS = 512
BOUNDS = ("basion", "glabella", "pronasale")

Points = Mapping[str, complex]
"""By name, as x + iy, in a picture with square pixels whose nose points right."""

# From the nearest landmark that the networks know, in lengths of Sella to Nasion: along that
# line, and down from it.
_ESTIMATES = {"basion": ("articulare", -0.13 + 0.12j), "glabella": ("soft_tissue_nasion", -0.2j)}
FRAMING = {"pronasale": "pronasale"} | {near: bound for bound, (near, _) in _ESTIMATES.items()}
"""The landmarks that place the crop, each with the one of `BOUNDS` that it stands for."""
# In lengths of Basion to Pronasale, which is about 130 mm.
_SIDE, _BEFORE_NOSE, _UNDER_CHIN = 1.3, 0.04, 0.22


def crop_box(points: Points) -> Box:
    """A square from the brow to below the hyoid, and from the nose to behind the airway."""
    basion, glabella, pronasale = (_place(name, points) for name in BOUNDS)
    depth = abs(pronasale - basion)
    top, right = glabella.imag, pronasale.real + _BEFORE_NOSE * depth
    chin = points["menton"].imag if "menton" in points else -math.inf
    side = max(_SIDE * depth, chin + _UNDER_CHIN * depth - top)
    return Box(right - side, top, right, top + side)


def _place(name: str, points: Points) -> complex:
    if name in points:
        return points[name]
    nearest, step = _ESTIMATES[name]
    return points[nearest] + step * (points["nasion"] - points["sella"])
