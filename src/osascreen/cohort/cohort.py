"""The Cohort: every patient's fields as typed columns, with the problems found."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pandas as pd

from osascreen.cohort.fields import FIELDS

_DTYPES = {"number": "float64", "choice": "float64", "flag": "boolean", "date": "datetime64[s]"}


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
    return pd.Series(None, table.index, dtype=_DTYPES.get(FIELDS[name].kind, "str"), name=name)


def typed(values: pd.DataFrame) -> pd.DataFrame:
    """Turn the parsers' ones and zeros into yes-or-no columns and words."""
    table = values[["row", *(name for name in FIELDS if name in values)]]
    table = table.astype(
        {n: "boolean" for n in table if n != "row" and FIELDS[str(n)].kind == "flag"}
    )
    if "sex" in table:
        words = pd.Series(["female", "male", None], dtype="str")
        table["sex"] = words.take(table["sex"].fillna(2).to_numpy(int)).set_axis(table.index)
    return table
