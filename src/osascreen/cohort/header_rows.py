"""Telling a table's header from the titles above it and the patients below it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from osascreen.cohort.fields import FIELDS
from osascreen.cohort.grid import HEADER_WITHIN, HeaderScore
from osascreen.cohort.headers import recognise
from osascreen.cohort.vocabulary import fold, unit_of

Row = Sequence[str]
_FIGURE = re.compile(r"[-+]?\d[\d\s.,/:-]*")


@dataclass(frozen=True)
class Header:
    """Positions count from 0."""

    main: int
    last: int
    names: Row
    with_units: Row
    """The names, each with its unit from a row of units in brackets."""


def find_header(top: Sequence[Row], score: HeaderScore) -> Header | None:
    """The header among the `top` rows of a grid, which may take two of them."""
    main = _main_row(top[:HEADER_WITHIN], score)
    if main is None:
        return None
    names = top[main]
    if main and score(top[main - 1]):
        names = _stacked(top[main - 1], names)
    below = top[main + 1] if main + 1 < len(top) else []
    if _is_units_row(below):
        units = [cell.strip("()[]") for cell in below]
        with_units = [f"{h} ({u})" if unit_of(u) else h for h, u in zip(names, units, strict=True)]
        return Header(main, main + 1, names, with_units)
    if below and (_translates(names, below) or _subdivides(names, below)):
        names = _stacked(names, below)
        return Header(main, main + 1, names, names)
    return Header(main, main, names, names)


def _main_row(top: Sequence[Row], score: HeaderScore) -> int | None:
    """The most familiar row above the patients, whose own cells can say "Snoring" or "Urgent"."""
    best, most, patients_began = 0, 0, False
    for at, row in enumerate(top):
        patients_began = patients_began or (most > 0 and _is_patient(top[best], most, row))
        # A title block can look like a small table, but the real header is wider.
        is_wider = sum(map(bool, row)) > sum(map(bool, top[best]))
        if (is_wider or not patients_began) and (familiar := score(row)) > most:
            best, most, patients_began = at, familiar, False
    return best if most else None


def _is_patient(header: Row, familiar: int, row: Row) -> bool:
    if _translates(header, row):
        return False
    pairs = [(above, cell) for above, cell in zip(header, row, strict=True) if cell]
    if any(_kind(above) in ("number", "date") and _FIGURE.fullmatch(cell) for above, cell in pairs):
        return True
    # A title holds figures, and a row of group headings leaves gaps or repeats itself.
    above = [name for name, _ in pairs]
    is_whole = bool(above) and all(above) and len(set(above)) == len(above)
    return familiar >= 2 and is_whole and not any(map(_FIGURE.fullmatch, header))


def _translates(upper: Row, lower: Row) -> bool:
    """Whether both rows name the same fields, as in two languages."""
    pairs = ((recognise(a), recognise(b)) for a, b in zip(upper, lower, strict=True))
    return sum(bool(a and b and a.fields == b.fields) for a, b in pairs) >= 2


def _subdivides(upper: Row, lower: Row) -> bool:
    """Whether `lower` only names the parts of headings that span several columns."""
    spans = [
        at for at in range(len(upper) - 1) if upper[at] and lower[at + 1] and not upper[at + 1]
    ]
    shared = [at for at, cell in enumerate(lower) if cell and upper[at] and not unit_of(cell)]
    if not shared or not set(shared) <= set(spans):
        return False
    names = _stacked(upper, lower)
    parts = [names[at] for at, cell in enumerate(lower) if cell]
    familiar = list(filter(recognise, parts))
    if any(map(_FIGURE.fullmatch, parts)) or len(set(familiar)) < len(familiar):
        return False
    return bool(familiar) or any(_kind(upper[at]) == "number" for at in shared)


def _stacked(upper: Row, lower: Row) -> list[str]:
    """A cell merged over both rows leaves the lower empty. "Q1" takes its group: "Epworth Q1"."""
    names, group = [], ""
    for above, cell in zip(upper, lower, strict=True):
        group = above or group
        whole = f"{group} {cell}"
        names.append(whole if cell and not recognise(cell) and recognise(whole) else cell or above)
    return names


def _kind(header: str) -> str | None:
    found = recognise(header)
    return FIELDS[found.fields[0]].kind if found else None


def _is_units_row(row: Row) -> bool:
    """Single letters do not prove it: "M" and "Y" are also answers."""
    cells = [cell for cell in row if cell.strip("-–—")]
    if any(row) and not cells:
        return True
    units = [cell for cell in cells if unit_of(cell) and len(fold(cell)) > 1]
    return 2 * len(units) >= len(cells) > 0 and not any(cell[0].isdigit() for cell in cells)
