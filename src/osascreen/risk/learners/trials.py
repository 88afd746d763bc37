"""What a learner's search is given, and what it gives back."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Self, TypeVar

import numpy as np

from osascreen.arrays import Floats, Ints
from osascreen.folds import grouped_folds
from osascreen.parallel import side_by_side
from osascreen.risk.predictors import Predictor

Part = TypeVar("Part")
T = TypeVar("T")

N_FOLDS = 5


@dataclass(frozen=True)
class Splits:
    """Each row's group and fold, both numbered from 0 without gaps."""

    group: Ints
    fold: Ints
    leave_one_out: bool
    seed: int

    @classmethod
    def of(cls, y: Ints, groups: Ints, *, leave_one_out: bool, seed: int) -> Self:
        group = np.unique(groups, return_inverse=True)[1]
        fold = group if leave_one_out else grouped_folds(y, group, N_FOLDS, seed)
        return cls(group, fold, leave_one_out, seed)

    @property
    def n_folds(self) -> int:
        return int(self.fold.max()) + 1

    def each(self, job: Callable[[Part], T], parts: Iterable[Part], name: str) -> list[T]:
        """Run `job` on the parts in order. Only leave-one-out is long enough to spread and show."""
        if not self.leave_one_out:
            return [job(part) for part in parts]
        return side_by_side([partial(job, part) for part in parts], f"Leave-one-out, {name}")


@dataclass(frozen=True)
class Trial:
    """One grid point, cross-validated."""

    parameters: dict[str, float]
    held_out: Floats
    """Each row's margin, from a model that did not see the row's group."""
    level: Floats
    """For each row, the mean margin over the whole cohort of the model that scored it."""
    fit: Callable[[], Predictor]
    """Fits this point on all rows."""
    boundary: float = 0.0
    """The margin above which the learner itself would predict a case."""
