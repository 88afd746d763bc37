"""A measure that is known exactly, only by a tick such as "over 50", or not at all."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from osascreen.arrays import Bools, Floats


def answer(yes: Bools, no: Bools) -> pd.Series:
    """A yes-or-no column that is unknown where neither holds."""
    return pd.Series(pd.arrays.BooleanArray(yes, ~(yes | no)), copy=False)


def is_yes(answers: pd.Series) -> Bools:
    yes: Bools = answers.array.to_numpy(dtype=bool, na_value=False)
    return yes


def is_no(answers: pd.Series) -> Bools:
    no: Bools = ~answers.array.to_numpy(dtype=bool, na_value=True)
    return no


@dataclass(frozen=True)
class Measure:
    """Each patient's value lies from `low` to `high`. A comparison gives yes, no or unknown."""

    low: Floats
    high: Floats

    @classmethod
    def exact(cls, values: pd.Series) -> Self:
        numbers = values.to_numpy(dtype=float)
        unknown = np.isnan(numbers)
        return cls(np.where(unknown, -np.inf, numbers), np.where(unknown, np.inf, numbers))

    def narrowed(self, over: pd.Series, limit: float) -> Self:
        """Use a tick for "over `limit`" where the measure itself is unknown."""
        unknown = self.low != self.high
        return type(self)(
            np.where(unknown & is_yes(over), np.nextafter(limit, np.inf), self.low),
            np.where(unknown & is_no(over), limit, self.high),
        )

    def __gt__(self, limit: float) -> pd.Series:
        return answer(self.low > limit, self.high <= limit)

    def __ge__(self, limit: float) -> pd.Series:
        return answer(self.low >= limit, self.high < limit)
