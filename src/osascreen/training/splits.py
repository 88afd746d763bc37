"""Outer splits: which rows a model learns from, and which it is then tested on."""

from dataclasses import dataclass

import numpy as np

from osascreen.arrays import Bools, Ints
from osascreen.confounding import one_spelling
from osascreen.folds import grouped_folds
from osascreen.training.judging import Judge

MOST_SITES = 30


@dataclass(frozen=True)
class Split:
    """No patient is on both sides. `test` also holds rows without an outcome."""

    train: Bools
    test: Bools


def cross_validation(
    judge: Judge, complete: Bools, count: int, among: Bools | None = None
) -> list[Split]:
    """`complete` rows have every input. `among` narrows those that may be learned from."""
    learnable = judge.learnable if among is None else among
    fold = _folds(judge, learnable, complete, count)
    return [Split(learnable & (fold != k), fold == k) for k in range(count)]


def hold_out(judge: Judge, complete: Bools, share: float, among: Bools | None = None) -> Split:
    learnable = judge.learnable if among is None else among
    fold, percent = _folds(judge, learnable, complete, 100), round(100 * share)
    # Folds spread evenly over the hundred, so that both outcomes give their share.
    test = (fold + 1) * percent // 100 > fold * percent // 100
    return Split(learnable & ~test, test)


def by_site(judge: Judge) -> list[Split]:
    """One split for each of the largest sites, or none if there is only one."""
    learnable, units = judge.learnable, judge.units
    sites = one_spelling(judge.patients.cohort["site"])
    names = sites[learnable].value_counts().index[:MOST_SITES]
    tests = [(sites == name).to_numpy(dtype=bool, na_value=False) for name in names]
    splits = [Split(learnable & ~np.isin(units, units[test]), test) for test in tests]
    return splits if len(splits) > 1 else []


def _folds(judge: Judge, learnable: Bools, complete: Bools, count: int) -> Ints:
    """Deal each kind of patient evenly: those with every input, those with an outcome, the rest."""
    units, outcome = judge.units, np.nan_to_num(judge.truth.y).astype(int)
    of_unit = np.full(units.max() + 1, -1)
    for kind in (learnable & complete, learnable, np.ones_like(learnable)):
        rows = kind & (of_unit[units] < 0)
        if rows.any():
            of_unit[units[rows]] = grouped_folds(outcome[rows], units[rows], count, judge.seed)
    return of_unit[units]
