"""Widths of the neck and face, from the landmarks of a front photo."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

Landmarks = Mapping[str, tuple[float, float]]


def span(landmarks: Landmarks, pair: str) -> float:
    """The pixels between the left and right points of `pair`; NaN if either was not seen."""
    left, right = landmarks.get(f"{pair}_left"), landmarks.get(f"{pair}_right")
    return math.nan if left is None or right is None else math.dist(left, right)


@dataclass(frozen=True)
class Widths:
    """In distances between the pupils, since a photo has no scale. NaN where not seen."""

    neck: float
    jaw: float
    cheeks: float

    @classmethod
    def of(cls, landmarks: Landmarks) -> "Widths":
        pupils = span(landmarks, "pupil") or math.nan
        return cls(*(span(landmarks, pair) / pupils for pair in ("neck", "jaw", "cheek")))
