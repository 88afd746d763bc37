"""The reasons for which a picture is not taken as a lateral skull X-ray, each with its remedy."""

from collections.abc import Collection

import numpy as np

from osascreen.images.decoding import Picture
from osascreen.images.geometry import Box
from osascreen.images.xray.framing import FRAMING
from osascreen.images.xray.landmarks import named
from osascreen.images.xray.measurements import MEASURED
from osascreen.images.xray.search import Skull

LEAST_LIKENESS = 0.6
LEAST_SELLA_NASION_PIXELS = 50
"""About 1.4 mm a pixel, which is as large as the landmarks' error."""
MOST_SCATTER = 0.1
"""In lengths of Sella to Nasion, so about 7 mm. A landmark that is not in the picture is still
placed in it, but the patches then disagree on where."""

_NOT_A_SKULL = (
    "This is not a lateral skull X-ray, or the skull fills too little of it. "
    "Use the lateral cephalogram itself, or give a box."
)


def refusal(picture: Picture, found: Skull | str, given: Collection[str] = ()) -> str | None:
    """Why what `SkullSearch.find` found cannot be used, with the user's `given` landmarks."""
    if isinstance(found, str):
        if found == "not upright":
            return "The X-ray is sideways or upside down. Turn it upright."
        return _NOT_A_SKULL
    if found.likeness.mean() < LEAST_LIKENESS:
        return _NOT_A_SKULL
    places = named(found.points)
    sella_nasion = np.linalg.norm(places["nasion"] - places["sella"])
    if sella_nasion < LEAST_SELLA_NASION_PIXELS:
        return "The X-ray is too small. Use the full-size original."
    whole = Box(0, 0, *picture.image.size)
    framing = [name for name, bound in FRAMING.items() if bound not in given]
    scatter = named(found.scatter / sella_nasion)
    for name in (*MEASURED, *framing):
        if name not in given and (scatter[name] > MOST_SCATTER or not whole.holds(*places[name])):
            return (
                f"Part of the skull is cut off or hidden, so {name} cannot be placed. "
                "Include the brow, the nose, the ear and the whole chin, or give that landmark."
            )
    return None
