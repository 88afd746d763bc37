"""Boxes that the user gives in place of ours, in a table shaped like `crops.csv`."""

import csv
import math
import os
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from osascreen.errors import InputError
from osascreen.images.geometry import Box

EDGES = ("left", "top", "right", "bottom")
_FACINGS = ("front", "left", "right")


@dataclass(frozen=True)
class GivenBox:
    box: Box
    facing: str | None = None
    """Where the nose points, if the user said."""


@dataclass(frozen=True)
class GivenBoxes:
    """The user's boxes, by the file that each names."""

    by_file: dict[str, GivenBox] = field(default_factory=dict)
    by_ending: dict[tuple[str, ...], GivenBox] = field(default_factory=dict)
    """For names that lead to no file from here, as when `crop` was run in another folder."""

    def find(self, image: Path) -> GivenBox | None:
        if given := self.by_file.get(_identity(image)):
            return given
        parts = image.absolute().parts
        endings = (parts[start:] for start in range(len(parts)))
        return next((self.by_ending[end] for end in endings if end in self.by_ending), None)


def read_boxes(table: Path | None) -> GivenBoxes:
    """Read `table`. A row whose four edges are empty leaves that image to the face finder."""
    boxes = GivenBoxes()
    if table is None:
        return boxes
    for number, row in enumerate(_rows(table), 2):
        if not any(row[edge] for edge in EDGES):
            continue
        place = f"{table.name}, row {number}"
        given = GivenBox(_box(row, place), _facing(row, place))
        # The apostrophe is the one that keeps a spreadsheet from running a name as a formula.
        name = PurePosixPath(row["image"].removeprefix("'").replace("\\", "/"))
        file = next(filter(os.path.isfile, (table.parent / name, Path(name))), None)
        if file is None:
            ending = tuple(part for part in name.parts if part != "..")
            kept = boxes.by_ending.setdefault(ending, given)
        else:
            kept = boxes.by_file.setdefault(_identity(file), given)
        if kept != given:
            raise InputError(f'{place}: "{row["image"]}" already has another box. Keep one.')
    return boxes


def _identity(path: Path) -> str:
    return os.path.normcase(os.path.normpath(path.absolute()))


def _rows(table: Path) -> list[dict[str, str]]:
    try:
        content = table.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read the boxes in {table}: {error.strerror}.") from error
    try:
        lines = content.decode("utf-8-sig").splitlines()
    except UnicodeDecodeError:
        lines = content.decode("cp1252", errors="replace").splitlines()
    separator = max(",;\t", key="".join(lines[:1]).count)
    try:
        header, *rows = list(csv.reader(lines, delimiter=separator)) or [[]]
    except csv.Error as error:
        raise InputError(f"{table} is not a CSV file. Save it as CSV.") from error
    names = [name.strip().lower() for name in header]
    if missing := [name for name in ("image", *EDGES) if name not in names]:
        raise InputError(
            f"{table} has no column {', '.join(missing)}. Boxes need a CSV file with the columns "
            "image, left, top, right and bottom, as in crops.csv."
        )
    empty = dict.fromkeys([*names, "facing"], "")
    return [empty | dict(zip(names, map(str.strip, row), strict=False)) for row in rows]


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
