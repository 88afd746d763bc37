"""Tables in which the user says something about each image, and matching their rows to files."""

import csv
import os
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Generic, TypeVar

from osascreen.errors import InputError

Given = TypeVar("Given")


@dataclass(frozen=True)
class ByImage(Generic[Given]):
    """What the user gave, by the file that each row names."""

    by_file: dict[str, Given] = field(default_factory=dict)
    by_ending: dict[tuple[str, ...], Given] = field(default_factory=dict)
    """For names that lead to no file from here, as when `crop` was run in another folder."""

    def find(self, image: Path) -> Given | None:
        if given := self.by_file.get(_identity(image)):
            return given
        parts = image.absolute().parts
        endings = (parts[start:] for start in range(len(parts)))
        return next((self.by_ending[end] for end in endings if end in self.by_ending), None)

    def keep_first(self, table: Path, image: str, given: Given) -> Given:
        """Keep `given` for the `image` that `table` names, unless one is kept. Returns that one."""
        # The apostrophe is the one that keeps a spreadsheet from running a name as a formula.
        name = PurePosixPath(image.removeprefix("'").replace("\\", "/"))
        file = next(filter(os.path.isfile, (table.parent / name, Path(name))), None)
        if file is None:
            ending = tuple(part for part in name.parts if part != "..")
            return self.by_ending.setdefault(ending, given)
        return self.by_file.setdefault(_identity(file), given)


def _identity(path: Path) -> str:
    return os.path.normcase(os.path.normpath(path.absolute()))


def read_rows(table: Path) -> tuple[list[str], list[dict[str, str]]]:
    """The columns of a CSV file, in lower case, and its rows, each of which has every column."""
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
    empty = dict.fromkeys(names, "")
    return names, [empty | dict(zip(names, map(str.strip, row), strict=False)) for row in rows]
