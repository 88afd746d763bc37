"""What is measured on a front photo, and how the volunteers measure."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from osascreen.evidence.cards import Target

Landmarks = Mapping[str, tuple[float, float]]

PROPORTIONS = {
    Target.NECK: ("neck_left", "neck_right"),
    Target.FAT: ("jaw_left", "jaw_right"),
    Target.LOWER_JAW: ("nose_base", "chin"),
    Target.MIDFACE: ("cheek_left", "cheek_right"),
    Target.NOSE: ("nasion", "nose_base"),
}
"""The two landmarks whose distance each card reads."""

_MOST_TURN = 0.1
"""The volunteers reach 0.06. A turn draws the pupils together, so all else seems wide."""


@dataclass(frozen=True)
class Norm:
    mean: float
    sd: float


def span(landmarks: Landmarks, pair: str) -> float:
    """The pixels between the left and right points of `pair`; NaN if either was not seen."""
    left, right = landmarks.get(f"{pair}_left"), landmarks.get(f"{pair}_right")
    return math.nan if left is None or right is None else math.dist(left, right)


def proportions(landmarks: Landmarks) -> dict[Target, float]:
    """In distances between the pupils, since a photo has no scale. Only those that were seen."""
    pupils = span(landmarks, "pupil")
    return {
        target: math.dist(landmarks[start], landmarks[end]) / pupils
        for target, (start, end) in PROPORTIONS.items()
        if pupils > 0 and start in landmarks and end in landmarks
    }


def turn(landmarks: Landmarks) -> float:
    """How far the nose is from midway between the cheeks, in face widths. NaN if unseen."""
    names = ("cheek_left", "cheek_right", "nose_base")
    left, right, nose = (complex(*landmarks.get(name, (math.nan, 0))) for name in names)
    return abs(((nose - left) / ((right - left) or math.nan)).real - 0.5)


def is_turned(landmarks: Landmarks) -> bool:
    return turn(landmarks) > _MOST_TURN


@cache
def volunteer_norms(sex: str) -> dict[Target, Norm]:
    """What `scripts/fit_face_norms.py` measured on the volunteers who are "female" or "male"."""
    document = json.loads((files("osascreen.evidence.measured") / "volunteers.json").read_bytes())
    return {target: Norm(**document[sex]["proportions"][target]) for target in PROPORTIONS}
