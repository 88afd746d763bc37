"""Problems, each listed against its row."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from osascreen.arrays import Array, Bools

# Most checks find nothing, and making an empty Series takes longer than the check.
_NONE = pd.Series([], pd.Index([], dtype=int), dtype="str")


def flag(which: Bools | pd.Series, message: str | pd.Series) -> pd.Series:
    """Give `message` to the rows in `which`. Problems are a Series of text by row position."""
    positions = np.flatnonzero(which.to_numpy() if isinstance(which, pd.Series) else which)
    if not len(positions):
        return _NONE.copy(deep=False)
    if isinstance(message, pd.Series):
        return message.iloc[positions].set_axis(positions).astype("str")
    return pd.Series(message, positions, dtype="str")


def gather(problems: Iterable[pd.Series]) -> pd.Series:
    some = [each for each in problems if len(each)]
    if not some:
        return _NONE.copy(deep=False)
    found: pd.Series = pd.concat([_NONE, *some])
    return found.sort_index(kind="stable")


def per_row(problems: pd.Series, rows: int) -> Array:
    """Join each row's problems into one text."""
    text = np.full(rows, "", dtype=object)
    if problems.empty:
        return text
    turn = problems.groupby(level=0).cumcount().to_numpy()
    for number in np.unique(turn):
        batch = problems[turn == number]
        text[batch.index] += (" " if number else "") + batch.to_numpy(dtype=object)
    return text
