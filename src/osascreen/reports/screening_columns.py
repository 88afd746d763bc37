"""What the reports say about each patient beyond `Listing.table`, in the same order."""

from collections.abc import Callable
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from osascreen.arrays import Array, Ints
from osascreen.cohort.cohort import Cohort, Columns
from osascreen.cohort.fields import FIELDS
from osascreen.reports.listing import Listing
from osascreen.risk.card import Card
from osascreen.risk.inputs import field_input
from osascreen.risk.reasons import foreign_rate

_SHORT_NUMBER = r"\s*-?\d{1,5}([.,]\d+)?\s*"


def ranked(listing: Listing, columns: Columns | pd.DataFrame) -> pd.DataFrame:
    """Put columns that follow the cohort's rows into the order of the list."""
    frame = pd.DataFrame(columns, pd.RangeIndex(len(listing.order)), copy=False)
    return frame.take(listing.order).reset_index(drop=True)


def reworded(column: pd.Series | Array, say: Callable[[Any], object]) -> Array:
    """Apply `say` once to each distinct value. Unknown becomes None."""
    codes, distinct = pd.factorize(column)
    return np.array([*map(say, distinct.tolist()), None], dtype=object)[codes]


def shortened(reasons: str, card: Card) -> str:
    """The reasons without the probability's label, for where a heading gives it or none shows."""
    return reasons.replace(f" {foreign_rate(card)}", "")


def short_reasons(listing: Listing) -> Array:
    return reworded(
        listing.reasons[listing.order], lambda text: shortened(text, listing.model.card)
    )


def leading_columns(others: pd.DataFrame, most: int) -> list[str]:
    """The user's columns that fit beside the id. Names and phone numbers go before measures."""
    names = list(others.columns)
    if len(names) > most:
        names = [name for name in names if _names_patients(others[name])]
    return names[:most]


def _names_patients(column: pd.Series) -> bool:
    """Most cells decide, since a column of measures has its "NA" or its remark."""
    filled = column[column != ""]
    return bool(2 * filled.str.fullmatch(_SHORT_NUMBER).sum() < len(filled))


def entered(cohort: Cohort, positions: Ints) -> pd.DataFrame:
    """Each field that the table gave or implied: measures as numbers, the rest as words."""
    table = cohort.table.drop(columns=["row", "id"], errors="ignore")
    table = table.take(positions).reset_index(drop=True)
    words: dict[str, Callable[[Any], str]] = {
        "flag": lambda yes: "yes" if yes else "no",
        "choice": lambda answer: chr(ord("a") + int(answer)),
        "date": lambda day: day.date().isoformat(),
        "path": lambda path: PurePath(path).name,
    }
    for name in table.columns:
        if say := words.get(FIELDS[name].kind):
            table[name] = reworded(table[name], say)
    return table


def entered_in_words(cohort: Cohort, positions: Ints) -> pd.DataFrame:
    """As `entered`, with each measure written as a person would write it."""
    table = entered(cohort, positions)
    for name in table.columns:
        if FIELDS[name].kind == "number":
            table[name] = reworded(table[name], field_input(name).show)
    return table
