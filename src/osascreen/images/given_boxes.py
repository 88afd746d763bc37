"""Boxes that the user gives in place of ours, in a table shaped like `crops.csv`."""

import math
from dataclasses import dataclass
from pathlib import Path

from osascreen.errors import InputError
from osascreen.images.geometry import Box
from osascreen.images.given_tables import ByImage, read_rows

EDGES = ("left", "top", "right", "bottom")
_FACINGS = ("front", "left", "right")


@dataclass(frozen=True)
class GivenBox:
    box: Box
    facing: str | None = None
    """Where the nose points, if the user said."""


GivenBoxes = ByImage[GivenBox]


def read_boxes(table: Path | None) -> GivenBoxes:
    """Read `table`. A row whose four edges are empty leaves that image to the face finder."""
    boxes: GivenBoxes = ByImage()
    if table is None:
        return boxes
    for number, row in enumerate(_rows(table), 2):
        if not any(row[edge] for edge in EDGES):
            continue
        place = f"{table.name}, row {number}"
        given = GivenBox(_box(row, place), _facing(row, place))
        if boxes.keep_first(table, row["image"], given) != given:
            raise InputError(f'{place}: "{row["image"]}" already has another box. Keep one.')
    return boxes


def _rows(table: Path) -> list[dict[str, str]]:
    names, rows = read_rows(table)
    if missing := [name for name in ("image", *EDGES) if name not in names]:
        raise InputError(
            f"{table} has no column {', '.join(missing)}. Boxes need a CSV file with the columns "
            "image, left, top, right and bottom, as in crops.csv."
        )
    return [{"facing": ""} | row for row in rows]


def _box(row: dict[str, str], place: str) -> Box:
    try:
        box = Box(*(float(row[edge].replace(",", ".")) for edge in EDGES))
    except ValueError:
        box = Box(0, 0, 0, 0)
    if not (all(map(math.isfinite, box.edges)) and box.width >= 1 and box.height >= 1):
        raise InputError(
            f"{place}: ({', '.join(row[edge] for edge in EDGES)}) is not a box. Give four numbers "
            "of pixels, with left less than right and top less than bottom."
        )
    return box


def _facing(row: dict[str, str], place: str) -> str | None:
    facing = row["facing"].lower()
    if facing and facing not in _FACINGS:
        raise InputError(f'{place}: facing is "{row["facing"]}". Write front, left or right.')
    return facing or None
