"""From a file to a grid of text cells, indexed by the row numbers that a spreadsheet shows."""

import csv
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import charset_normalizer
import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from osascreen.arrays import Ints
from osascreen.errors import InputError

MAX_BYTES = 500_000_000
MAX_COLUMNS = 2_000
HEADER_WITHIN = 50
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "cp949", "gb18030"]
_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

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


def read_grid(path: Path, score: HeaderScore, encoding: str | None, sheet: str | None) -> Grid:
    """Read a workbook or delimited text. The sheet and separator are those that give a header."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB. Split it.")
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if not content:
        raise InputError(f"{path} is empty. Export the table again.")
    if path.suffix.lower() in _WORKBOOKS:
        return _workbook(path, content, score, sheet)
    return _delimited(path, content, score, encoding)


def as_text(frame: pd.DataFrame) -> pd.DataFrame:
    """Spell every cell as a spreadsheet shows it: 7 and not 7.0, a date without its midnight."""
    columns = {}
    for number in range(frame.shape[1]):
        column = frame.iloc[:, number]
        text = column.astype("str").fillna("").str.strip()
        if not isinstance(column.dtype, pd.StringDtype):
            text = text.str.replace(r"^(-?\d+)\.0$|^(\S+) 00:00:00$", r"\1\2", regex=True)
        columns[number] = text
    return pd.DataFrame(columns, index=frame.index)


def _numbered(path: Path, rows: Sequence[Sequence[object]], dtype: str) -> pd.DataFrame:
    if max(map(len, rows), default=0) > MAX_COLUMNS:
        raise InputError(f"{path} has over {MAX_COLUMNS:,} columns. Keep only those you need.")
    return as_text(pd.DataFrame(rows, index=pd.RangeIndex(1, len(rows) + 1), dtype=dtype))


def _workbook(path: Path, content: bytes, score: HeaderScore, wanted: str | None) -> Grid:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        if wanted is not None and len(book.sheet_names) > 1:
            names = [name for name in book.sheet_names if name.casefold() == wanted.casefold()]
        sheets = {name: book.get_sheet_by_name(name) for name in names}
    except CalamineError as error:
        raise InputError(
            f"{path} is damaged, protected by a password, or not a workbook ({error}). "
            "Open it in a spreadsheet program and save it again as xlsx or CSV."
        ) from error
    if not sheets:
        raise InputError(f'{path} has no sheet "{wanted}". It has: {", ".join(book.sheet_names)}.')
    scores = {}
    for name, sheet in sheets.items():
        top = sheet.to_python(skip_empty_area=False, nrows=HEADER_WITHIN)
        scores[name] = max((score([str(cell) for cell in row]) for row in top), default=0)
    tables = [name for name in sheets if scores[name] >= 2]
    if len(tables) > 1:
        raise InputError(
            f"{path} has patients on several sheets: {', '.join(tables)}. "
            f'Choose one, for example with --sheet "{tables[0]}".'
        )
    name = max(scores, key=scores.__getitem__)
    rows = sheets[name].to_python(skip_empty_area=False)
    return Grid(_numbered(path, rows, "object"), f'sheet "{name}"')


def _decode(path: Path, content: bytes, encoding: str | None) -> tuple[str, str]:
    if encoding:
        try:
            return content.decode(encoding).removeprefix("\ufeff"), encoding
        except (LookupError, UnicodeError) as error:
            raise InputError(f"Cannot read {path} as {encoding}: {error}.") from error
    match = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=1).best()
    if match is None:
        raise InputError(
            f"{path} is not text in a usual encoding. Save it as CSV UTF-8 or as xlsx, "
            "or name its encoding with --encoding."
        )
    return str(match), match.encoding.replace("_", "-")


def _delimited(path: Path, content: bytes, score: HeaderScore, encoding: str | None) -> Grid:
    text, encoding = _decode(path, content, encoding)
    lines = io.StringIO(text, newline=None).readlines()

    def familiarity(separator: str) -> tuple[int, int]:
        top = csv.reader(islice(lines, HEADER_WITHIN), delimiter=separator, skipinitialspace=True)
        return max(((score(row), len(row)) for row in top), default=(0, 0))

    try:
        separator = max(_SEPARATORS, key=familiarity)
        rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(
            f"{path} is not a readable table ({error}). Look for a quotation mark that is never "
            "closed, or save it again as CSV or xlsx."
        ) from error
    cells = _numbered(path, rows, "str")
    lengths = np.fromiter(map(len, rows), int, len(rows))
    if len(rows) < len(lines):
        _refuse_swallowed_rows(path, cells, separator, int(lengths.max()))
    return Grid(cells, f"{encoding}, {_SEPARATORS[separator]}", lengths)


def _refuse_swallowed_rows(path: Path, cells: pd.DataFrame, separator: str, width: int) -> None:
    """A quotation mark that is never closed hides the following patients inside one cell."""
    mark = "\\" + separator if separator == "|" else separator
    whole_line = rf"\n(?:[^\n{mark}]*{mark}){{{min(max(width - 1, 1), 500)}}}"
    for number in cells:
        swallowed = cells[number].str.contains(whole_line)
        if swallowed.any():
            raise InputError(
                f"{path}, row {swallowed.idxmax()}: a quotation mark is not closed, so the rows "
                "after it run together. Remove or close it."
            )
