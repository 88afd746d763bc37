"""The measurements, drawn on the photo under the numbers of their cards."""

from collections.abc import Iterable

from PIL import Image, ImageDraw

from osascreen.evidence.cards import Card, Direction, Target
from osascreen.evidence.fronts import Front
from osascreen.evidence.measured.proportions import PROPORTIONS
from osascreen.images.drawing import encoded
from osascreen.images.geometry import Box

SIDE = 384
_FINER = 2
"""Pillow's lines have jagged edges, so they are drawn larger and then reduced."""
_COLOURS = {
    Direction.SUPPORT: "#d9431a",
    Direction.AGAINST: "#11887f",
    Direction.UNCERTAIN: "#5a6775",
}
_LABEL_AT = {Target.NOSE: -0.25, Target.LOWER_JAW: 0.72}
"""Along the line, where its end would cover the eyes, the mouth or another number."""


def drawn(front: Front, cards: Iterable[Card]) -> bytes:
    """A JPEG with a line for each of `cards`, and a dot on each pupil for the unit."""
    side = SIDE * _FINER
    image = Image.fromarray(front.crop).resize((side, side), Image.Resampling.BICUBIC)
    points = {name: complex(*at) * side / len(front.crop) for name, at in front.landmarks.items()}
    draw = ImageDraw.Draw(image)

    def dot(at: complex, size: int, colour: str) -> None:
        draw.ellipse(Box.square(at.real, at.imag, size).edges, colour, "white", 2)

    for card in cards:
        start, end = (points[name] for name in PROPORTIONS[card.target])
        colour, line = _COLOURS[card.direction], (start.real, start.imag, end.real, end.imag)
        draw.line(line, "white", 7)
        draw.line(line, colour, 4)
        for at in (start, end):
            dot(at, 13, colour)
        label = start + (end - start) * _LABEL_AT.get(card.target, 1 + 34 / abs(end - start))
        dot(label, 42, colour)
        number = str(list(Target).index(card.target) + 1)
        draw.text((label.real, label.imag), number, "white", font_size=28, anchor="mm")
    for name in sorted({"pupil_left", "pupil_right"} & points.keys()):
        dot(points[name], 9, "white")
    return encoded(image.reduce(_FINER))
