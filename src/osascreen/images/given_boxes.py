"""Boxes that the user gives in place of ours, in a table shaped like `crops.csv`."""

from dataclasses import dataclass
from pathlib import Path

from osascreen.errors import InputError
from osascreen.images.geometry import Box
from osascreen.images.given_tables import EDGES, ByImage, GivenTable, pixels, read_table

_FACINGS = ("front", "left", "right")


@dataclass(frozen=True)
class GivenBox:
    box: Box
    facing: str | None = None
    """Where the nose points, if the user said."""


GivenBoxes = ByImage[GivenBox]


def read_boxes(path: Path | None) -> GivenBoxes:
    return boxes_in(read_table(path)) if path else ByImage()


def boxes_in(table: GivenTable) -> GivenBoxes:
    """A row whose four edges are empty leaves that image to the face finder."""
    table.require(("image", *EDGES), like="crops.csv")
    boxes: GivenBoxes = ByImage()
    for place, row in table.rows.items():
        if not any(row[edge] for edge in EDGES):
            continue
        given = GivenBox(_box(row, place), _facing(row, place))
        if boxes.keep_first(table.path, row["image"], given) != given:
            raise InputError(f'{place}: "{row["image"]}" already has another box. Keep one.')
    return boxes


def _box(row: dict[str, str], place: str) -> Box:
    box = Box(*pixels(row, EDGES) or (0, 0, 0, 0))
    if box.width < 1 or box.height < 1:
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
