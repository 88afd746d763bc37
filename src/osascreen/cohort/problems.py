"""Problems, each listed against its row."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from osascreen.arrays import Array, Bools


def flag(which: Bools | pd.Series, message: str | pd.Series) -> pd.Series:
    """Give `message` to the rows in `which`. Problems are a Series of text by row position."""
    positions = np.flatnonzero(which)
    if isinstance(message, pd.Series):
        return message.iloc[positions].set_axis(positions).astype("str")
    return pd.Series(message, positions, dtype="str")


def gather(problems: Iterable[pd.Series]) -> pd.Series:
    empty = pd.Series([], pd.Index([], dtype=int), dtype="str")
    found: pd.Series = pd.concat([empty, *(p for p in problems if len(p))])
    return found.sort_index(kind="stable")


def per_row(problems: pd.Series, rows: int) -> Array:
    """Join each row's problems into one text."""
    text = np.full(rows, "", dtype=object)
    turn = problems.groupby(level=0).cumcount().to_numpy()
    for number in np.unique(turn):
        batch = problems[turn == number]
        text[batch.index] += (" " if number else "") + batch.to_numpy(dtype=object)
    return text
