"""Words drawn into a plot's own file, so that they go wherever the file does."""

import io
import textwrap

from matplotlib.image import imread

from osascreen.reports.plots.canvas import CASE, INK, canvas, export

_DPI = 200
_LINE_INCHES, _LETTERS_PER_INCH = 0.15, 15


def captioned(png: bytes, title: str, caveat: str = "") -> bytes:
    """The same PNG, with its title and any caveat underneath."""
    pixels = imread(io.BytesIO(png))
    height, width = (side / _DPI for side in pixels.shape[:2])
    lines = [
        (line, colour)
        for text, colour in ((title, INK), (caveat, CASE))
        for line in textwrap.wrap(text, int(_LETTERS_PER_INCH * width))
    ]
    below = _LINE_INCHES * (len(lines) + 1)
    with canvas(width, height + below) as figure:
        figure.figimage(pixels, yo=round(below * _DPI))
        for number, (line, colour) in enumerate(lines, 1):
            place = (below - _LINE_INCHES * number) / (height + below)
            figure.text(0.1 / width, place, line, color=colour, size=8)
        return export(figure, "png")
