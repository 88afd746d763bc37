"""What the user says about where an X-ray's anatomy is."""

import math
from dataclasses import dataclass, field
from pathlib import Path

from osascreen.errors import InputError
from osascreen.images.geometry import Box
from osascreen.images.given_boxes import EDGES, GivenBoxes, read_boxes
from osascreen.images.given_tables import ByImage, read_rows
from osascreen.images.xray.framing import BOUNDS
from osascreen.images.xray.landmarks import LANDMARKS

Places = dict[str, tuple[float, float]]

_LANDMARK_COLUMNS = ("image", "landmark", "x", "y")


@dataclass(frozen=True)
class Guide:
    """For one X-ray, in pixels of the original. Whatever is given replaces what we find."""

    box: Box | None = None
    facing: str | None = None
    landmarks: Places = field(default_factory=dict)


@dataclass(frozen=True)
class Guides:
    boxes: GivenBoxes
    landmarks: ByImage[Places] = field(default_factory=ByImage)

    def find(self, image: Path) -> Guide:
        given, landmarks = self.boxes.find(image), self.landmarks.find(image) or {}
        return Guide(given.box, given.facing, landmarks) if given else Guide(landmarks=landmarks)


def read_guides(table: Path | None = None) -> Guides:
    """Read a table like `crops.csv`, one like `landmarks.csv`, or one with the columns of both."""
    names, rows = read_rows(table) if table else ([], [])
    if table is None or "landmark" not in names:
        return Guides(read_boxes(table))
    if missing := [name for name in _LANDMARK_COLUMNS if name not in names]:
        raise InputError(
            f"{table} has no column {', '.join(missing)}. Landmarks need a CSV file with the "
            "columns image, landmark, x and y, as in landmarks.csv."
        )
    boxes = read_boxes(table if set(EDGES) & set(names) else None)
    return Guides(boxes, _landmarks(table, rows))


def _landmarks(table: Path, rows: list[dict[str, str]]) -> ByImage[Places]:
    landmarks: ByImage[Places] = ByImage()
    for number, row in enumerate(rows, 2):
        if not (row["x"] or row["y"]):
            continue
        where = f"{table.name}, row {number}"
        name, place = _name(row["landmark"], where), _place(row, where)
        if landmarks.keep_first(table, row["image"], {}).setdefault(name, place) != place:
            raise InputError(f'{where}: "{row["image"]}" already has another {name}. Keep one.')
    return landmarks


def _name(text: str, where: str) -> str:
    name = "_".join(text.lower().replace("-", " ").split())
    if name not in (*BOUNDS, *LANDMARKS):
        raise InputError(
            f'{where}: "{text}" is not a landmark that is known here. Write basion, glabella, '
            "pronasale, or a name from an X-ray's landmarks.csv."
        )
    return name


def _place(row: dict[str, str], where: str) -> tuple[float, float]:
    try:
        x, y = (float(row[axis].replace(",", ".")) for axis in "xy")
    except ValueError:
        x = y = math.nan
    if not math.isfinite(x + y):
        raise InputError(
            f"{where}: ({row['x']}, {row['y']}) is not a place. Give two numbers of pixels."
        )
    return x, y
