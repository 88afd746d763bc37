"""A measure that is known exactly, only by a tick such as "over 50", or not at all."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from osascreen.arrays import Floats
from osascreen.scores.answers import Answers


@dataclass(frozen=True)
class Measure:
    """Each patient's value lies from `low` to `high`, either of which is NaN if it is not known."""

    low: Floats
    high: Floats

    @classmethod
    def exact(cls, values: Floats) -> Self:
        return cls(values, values)

    def narrowed(self, over: Answers, limit: float) -> Self:
        """Use a tick for "over `limit`" where the measure itself is unknown."""
        unknown = np.isnan(self.low)
        return type(self)(
            np.where(unknown & over.yes, math.nextafter(limit, math.inf), self.low),
            np.where(unknown & over.no, limit, self.high),
        )

    def __gt__(self, limit: float) -> Answers:
        return Answers(self.low > limit, self.high <= limit)

    def __ge__(self, limit: float) -> Answers:
        return Answers(self.low >= limit, self.high < limit)
