"""REDCap's exports, which put each repeat of a form on a row of its own."""

import pandas as pd

from osascreen.cohort.vocabulary import fold

_INSTRUMENT = ("redcaprepeatinstrument", "repeatinstrument")
_OWN = (*_INSTRUMENT, "redcaprepeatinstance", "repeatinstance")
_EVENT = ("redcapeventname", "eventname")


def fold_repeats(cells: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
    """Give each record's own row the latest answers of its repeated forms.

    Also returns, by spreadsheet row, what became of each repeat.
    """
    instrument = [name for name in cells.columns if fold(name) in _INSTRUMENT]
    if not instrument:
        return cells, pd.Series([], pd.Index([], dtype=int), dtype="str")
    # REDCap always puts the record's id first.
    keys = [cells.iloc[:, 0], *(cells[name] for name in cells.columns if fold(name) in _EVENT)]
    is_repeat = cells[instrument[0]] != ""
    rows = cells.index.to_series()
    own_row = rows.mask(is_repeat).groupby(keys).transform("first")
    own_row = own_row.fillna(rows.groupby(keys).transform("first")).astype(int)
    owner = own_row.where(is_repeat, rows)
    answers = [name for name in cells.columns if fold(name) not in _OWN]
    latest = cells[answers].mask(cells[answers] == "").groupby(owner).last().fillna("")
    folded = cells.copy()
    folded.loc[latest.index, answers] = latest
    moved = owner[owner != rows].astype("str")
    return folded, "This is a repeated form: the latest answers are used on row " + moved + "."
