"""The cephalometric measurements, which need no scale and hold for either facing."""

import cmath
import math

from osascreen.arrays import Floats
from osascreen.images.xray.landmarks import named

MEASUREMENTS = {
    "sna_deg": "SNA",
    "snb_deg": "SNB",
    "anb_deg": "ANB",
    "mandibular_plane_deg": "SN–GoGn",
    "facial_height_ratio": "S–Go/N–Me",
}
"""Each column of `measurements.csv`, with the abbreviation that orthodontists know it by."""

MEASURED = ("sella", "nasion", "a_point", "b_point", "gonion", "gnathion", "menton")
"""The landmarks that the measurements rest on."""


def measure(points: Floats) -> dict[str, float]:
    """Steiner's four angles and Jarabak's ratio, from landmarks in square pixels."""
    places = named(points)
    sella, nasion, a, b, gonion, gnathion, menton = (complex(*places[name]) for name in MEASURED)
    sna, snb = _angle(sella - nasion, a - nasion), _angle(sella - nasion, b - nasion)
    plane = _angle(nasion - sella, gnathion - gonion)
    ratio = abs(gonion - sella) / (abs(menton - nasion) or math.nan)
    return dict(zip(MEASUREMENTS, (sna, snb, sna - snb, plane, ratio), strict=True))


def _angle(one: complex, other: complex) -> float:
    return abs(math.degrees(cmath.phase(one * other.conjugate())))
