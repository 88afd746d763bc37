"""The reasons for which a picture is not taken as a lateral skull X-ray, each with its remedy."""

import numpy as np

from osascreen.images.decoding import Picture
from osascreen.images.geometry import Box
from osascreen.images.xray.landmarks import named
from osascreen.images.xray.measurements import MEASURED
from osascreen.images.xray.search import Skull

LEAST_LIKENESS = 0.6
LEAST_SELLA_NASION_PIXELS = 50
"""About 1.4 mm a pixel, which is as large as the landmarks' error."""

_NOT_A_SKULL = (
    "This is not a lateral skull X-ray, or the skull fills too little of it. "
    "Use the lateral cephalogram itself, or give a box."
)


def refusal(picture: Picture, found: Skull | str) -> str | None:
    """Why what `SkullSearch.find` found cannot be used, if it cannot."""
    if isinstance(found, str):
        if found == "not upright":
            return "The X-ray is sideways or upside down. Turn it upright."
        return _NOT_A_SKULL
    if found.likeness.mean() < LEAST_LIKENESS:
        return _NOT_A_SKULL
    places = named(found.points)
    whole = Box(0, 0, *picture.image.size)
    if not all(whole.holds(*places[name]) for name in MEASURED):
        return "Part of the skull is cut off. Include the brow, the ear and the whole chin."
    if np.linalg.norm(places["nasion"] - places["sella"]) < LEAST_SELLA_NASION_PIXELS:
        return "The X-ray is too small. Use the full-size original."
    return None
