"""Reading the sheet of a workbook that holds the patients."""

import io
import zipfile
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from osascreen.cohort.grid import (
    HEADER_WITHIN,
    MAX_CELLS,
    Grid,
    HeaderScore,
    as_text,
    padded,
    require_size,
    too_large,
)
from osascreen.errors import InputError

MAX_UNPACKED_BYTES = 2 * 10**9
_ZIP = b"PK\x03\x04"
_SIGNATURES = (_ZIP, b"\xd0\xcf\x11\xe0")


def is_workbook(path: Path, content: bytes) -> bool:
    """Hospital systems export tab-separated text as ".xls", so that suffix proves nothing."""
    return content.startswith(_SIGNATURES) or path.suffix.lower() in (".xlsx", ".xlsm", ".ods")


def read_workbook(path: Path, content: bytes, score: HeaderScore, wanted: str | None) -> Grid:
    """Read the `wanted` sheet, or the one visible sheet that has a familiar header."""
    try:
        _require_unpacked_size(path, content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        if wanted is not None and len(book.sheet_names) > 1:
            names = [name for name in book.sheet_names if name.casefold() == wanted.casefold()]
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    except (CalamineError, zipfile.BadZipFile) as error:
        if "Cell limit exceeded" in str(error):
            raise too_large(path, f"{MAX_CELLS:,} cells") from error
        raise InputError(
            f"{path} is damaged, protected by a password, or not a workbook ({error}). "
            "Open it in a spreadsheet program and save it again as xlsx or CSV."
        ) from error
    if not sheets:
        raise InputError(f'{path} has no sheet "{wanted}". It has: {", ".join(book.sheet_names)}.')
    scores = {}
    for name, sheet in sheets.items():
        # The limits guard memory, so they hold for sheets without patients too.
        last_row, last_column = sheet.end or (0, 0)
        require_size(path, last_row + 1, last_column + 1)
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
    return Grid(as_text(padded(path, rows, "object")), f'sheet "{name}"')


def _require_unpacked_size(path: Path, content: bytes) -> None:
    if content.startswith(_ZIP):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise too_large(path, f"{MAX_UNPACKED_BYTES // 10**9} GB when unpacked")
