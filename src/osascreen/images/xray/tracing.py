"""An X-ray with its landmarks and measurements drawn on it."""

import math
from collections.abc import Mapping

import numpy as np
from PIL import Image, ImageDraw

from osascreen.arrays import Floats
from osascreen.images.geometry import Box
from osascreen.images.xray.landmarks import named
from osascreen.images.xray.measurements import MEASUREMENTS

_SIDE = 640
# Drawn larger and then shrunk, since Pillow does not smooth lines.
_DRAWN = 2 * _SIDE
_FONT_SIZE, _DOT, _LINE = 38, 13, 4
_MARK, _PLAIN = (0, 200, 255), (255, 255, 255)
# Colours of Okabe and Ito that stand out on grey, and the lines of each measurement.
_DRAWINGS = {
    "sna_deg": ((240, 228, 66), [("nasion", "a_point")]),
    "snb_deg": ((230, 159, 0), [("nasion", "b_point")]),
    "anb_deg": (_PLAIN, []),
    "mandibular_plane_deg": ((60, 210, 160), [("gonion", "gnathion")]),
    "facial_height_ratio": ((235, 150, 200), [("sella", "gonion"), ("nasion", "menton")]),
}
# Each letter, and the way from its landmark in which no line runs.
_LETTERS = {
    "sella": ("S", (-1, -1)),
    "nasion": ("N", (-0.5, -1)),
    "a_point": ("A", (1, 0)),
    "b_point": ("B", (1, 0)),
    "gonion": ("Go", (-1.3, 0.5)),
    "gnathion": ("Gn", (1.3, 0.6)),
    "menton": ("Me", (-0.5, 1.1)),
}


def tracing(view: Image.Image, points: Floats, measurements: Mapping[str, float]) -> Image.Image:
    """Draw on a square `view` whose nose points right. Whatever is NaN is left out."""
    image = view.resize((_DRAWN, _DRAWN)).convert("RGB")
    draw = ImageDraw.Draw(image, "RGBA")
    scaled = named(points * (_DRAWN / view.width))
    places = {name: place for name, place in scaled.items() if np.isfinite(place).all()}
    for colour, lines in [(_PLAIN, [("sella", "nasion")]), *reversed(_DRAWINGS.values())]:
        for ends in lines:
            if places.keys() >= set(ends):
                draw.line([tuple(places[end]) for end in ends], colour, _LINE)
    for name, place in places.items():
        draw.ellipse(Box.square(place[0], place[1], _DOT).edges, _MARK, "black")
        if name in _LETTERS:
            letter, away = _LETTERS[name]
            x, y = place + np.multiply(away, 0.75 * _FONT_SIZE)
            draw.text(
                (x, y), letter, anchor="mm", stroke_width=3, stroke_fill=0, font_size=_FONT_SIZE
            )
    _list_values(
        draw, {name: value for name, value in measurements.items() if math.isfinite(value)}
    )
    return image.reduce(_DRAWN // _SIDE)


def _list_values(draw: ImageDraw.ImageDraw, values: Mapping[str, float]) -> None:
    """In the top left corner, which is the skull's vault and holds no landmark."""
    step, width = 1.25 * _FONT_SIZE, 9.5 * _FONT_SIZE
    if values:
        draw.rectangle((0, 0, width + step / 4, (len(values) + 0.4) * step), (0, 0, 0, 200))
    for row, (name, value) in enumerate(values.items()):
        y, colour = (row + 0.7) * step, _DRAWINGS[name][0]
        text = f"{value:.1f}°" if name.endswith("_deg") else f"{value:.2f}"
        # Pillow's own font has no dash.
        label = MEASUREMENTS[name].replace("–", "-")
        draw.text((step / 4, y), label, colour, anchor="lm", font_size=_FONT_SIZE)
        draw.text((width, y), text, colour, anchor="rm", font_size=_FONT_SIZE)
