"""The Cohort: every patient's fields as typed columns, with the problems found."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from osascreen.cohort.fields import FIELDS

_DTYPES = {"number": "float64", "choice": "float64", "flag": "boolean", "date": "datetime64[s]"}
_SEXES = pd.array(["female", "male", None], dtype="str")


@dataclass(frozen=True)
class Cohort:
    """Patients, one row each, in the order of the first table."""

    table: pd.DataFrame
    """`row`, then each field that the tables give or imply. Unknown is NA."""
    others: pd.DataFrame
    """The user's other columns, as text."""
    messages: pd.Series
    """Each problem in plain words, indexed by the position of its row."""
    notes: Sequence[str]
    """What the user should know about the tables as a whole."""
    names: Sequence[str]
    inputs: Sequence[Path]
    """The files that were read, which no output may replace."""
    as_of: date
    """The day on which waiting times, and ages without a visit date, are taken."""
    ages_assume_today: bool = False

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, name: str) -> pd.Series:
        return field_column(self.table, name)

    @property
    def problems(self) -> pd.DataFrame:
        """One line per problem: `row`, `id` and `problem`."""
        place = pd.DataFrame({"row": self.table["row"], "id": self["id"]}).iloc[self.messages.index]
        return place.assign(problem=self.messages.to_numpy()).reset_index(drop=True)


def field_column(table: pd.DataFrame, name: str) -> pd.Series:
    """Return a field, as unknown for everyone when the table lacks it."""
    if name in table:
        return table[name]
    unknown = _unknown(_DTYPES.get(FIELDS[name].kind, "str")).repeat(len(table))
    return pd.Series(unknown, table.index, name=name, copy=False)


@cache
def _unknown(dtype: str) -> Any:
    """Repeating this array is several times quicker than having pandas fill a column with NA."""
    return pd.Series([None], dtype=dtype).values


def typed(values: pd.DataFrame) -> pd.DataFrame:
    """Turn the parsers' ones and zeros into yes-or-no columns and words."""
    columns: dict[str, Any] = {"row": values["row"]}
    for name in (name for name in FIELDS if name in values):
        column = columns[name] = values[name]
        if FIELDS[name].kind == "flag":
            numbers = column.to_numpy(dtype=float)
            columns[name] = pd.arrays.BooleanArray(numbers == 1, np.isnan(numbers))
        elif name == "sex":
            columns[name] = _SEXES.take(np.nan_to_num(column.to_numpy(float), nan=2).astype(int))
    return pd.DataFrame(columns, values.index, copy=False)
