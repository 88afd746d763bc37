"""Outer splits: which rows a model learns from, and which it is then tested on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from osascreen.arrays import Bools, Floats, Ints
from osascreen.folds import grouped_folds

MOST_SITES = 30


@dataclass(frozen=True)
class Split:
    """No patient is on both sides. `test` also holds rows without an outcome."""

    train: Bools
    test: Bools


def _folds(
    y: Floats, learnable: Bools, complete: Bools, units: Ints, count: int, seed: int
) -> Ints:
    """Deal each kind of patient evenly: those with every input, those with an outcome, the rest."""
    of_unit = np.full(units.max() + 1, -1)
    outcome = np.nan_to_num(y).astype(int)
    for kind in (learnable & complete, learnable, np.ones_like(learnable)):
        rows = kind & (of_unit[units] < 0)
        if rows.any():
            of_unit[units[rows]] = grouped_folds(outcome[rows], units[rows], count, seed)
    return of_unit[units]


def cross_validation(
    y: Floats, learnable: Bools, complete: Bools, units: Ints, count: int, seed: int
) -> list[Split]:
    fold = _folds(y, learnable, complete, units, count, seed)
    return [Split(learnable & (fold != k), fold == k) for k in range(count)]


def hold_out(
    y: Floats, learnable: Bools, complete: Bools, units: Ints, share: float, seed: int
) -> Split:
    fold, percent = _folds(y, learnable, complete, units, 100, seed), round(100 * share)
    # Folds spread evenly over the hundred, so that both outcomes give their share.
    test = (fold + 1) * percent // 100 > fold * percent // 100
    return Split(learnable & ~test, test)


def by_site(sites: pd.Series, learnable: Bools, units: Ints) -> list[Split]:
    """One split for each of the largest sites, or none if there is only one."""
    names = sites[learnable].value_counts().index[:MOST_SITES]
    tests = [(sites == name).to_numpy(dtype=bool, na_value=False) for name in names]
    splits = [Split(learnable & ~np.isin(units, units[test]), test) for test in tests]
    return splits if len(splits) > 1 else []
