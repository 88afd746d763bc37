"""A grid of text cells, indexed by the row numbers that a spreadsheet shows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

import pandas as pd

from osascreen.arrays import Ints
from osascreen.errors import InputError

MAX_ROWS, MAX_COLUMNS, MAX_CELLS = 2_000_000, 2_000, 50_000_000
HEADER_WITHIN = 50

HeaderScore = Callable[[Sequence[str]], int]
"""How many cells of a row are familiar headers."""


@dataclass(frozen=True)
class Grid:
    cells: pd.DataFrame
    """Trimmed text, empty where the cell is; columns are numbered from 0."""
    form: str
    """How the file was read, for `check`."""
    lengths: Ints | None = None
    """For a text file, how many cells each line had."""
    guessed_encoding: str | None = None
    """The encoding, where it is one that the bytes cannot prove."""


def require_size(path: Path, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise too_large(path, f"{MAX_COLUMNS:,} columns")
    if rows > MAX_ROWS:
        raise too_large(path, f"{MAX_ROWS:,} rows")
    if rows * columns > MAX_CELLS:
        raise too_large(path, f"{MAX_CELLS:,} cells")


def too_large(path: Path, limit: str) -> InputError:
    return InputError(
        f"{path} has over {limit}. Split it, or keep only the columns you need. "
        "A stray cell far from the table counts too."
    )


def padded(path: Path, rows: Sequence[Sequence[object]], dtype: str) -> pd.DataFrame:
    """Lay rows of any length side by side."""
    require_size(path, len(rows), max(map(len, rows), default=0))
    columns = (pd.Series(cells, dtype=dtype) for cells in zip_longest(*rows, fillvalue=""))
    return pd.DataFrame(dict(enumerate(columns)), index=pd.RangeIndex(len(rows)))


def as_text(frame: pd.DataFrame) -> pd.DataFrame:
    """Spell every cell as a spreadsheet shows it: 7 and not 7.0, a date without its midnight."""
    columns = {}
    for number in range(frame.shape[1]):
        column = frame.iloc[:, number]
        if column.dtype.kind in "biufM":
            # Spelling is the slow step, and measures repeat.
            codes, distinct = pd.factorize(column, use_na_sentinel=False)
            columns[number] = _spelled(pd.Series(distinct)).take(codes).array
        else:
            columns[number] = _spelled(column).array
    return pd.DataFrame(columns, index=pd.RangeIndex(1, len(frame) + 1))


def _spelled(column: pd.Series) -> pd.Series:
    text = column.astype("str").fillna("").str.strip()
    if isinstance(column.dtype, pd.StringDtype):
        return text
    return text.str.replace(r"^(-?\d+)\.0$|^(\S+) 00:00:00$", r"\1\2", regex=True)
