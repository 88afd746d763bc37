"""Grid search: choose a learner's settings from the training rows alone."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import import_module
from threading import Lock
from typing import Literal

import numpy as np

from osascreen.arrays import Floats, Ints
from osascreen.risk.learners.grids import LEARNERS, grid_points
from osascreen.risk.learners.trials import Splits, Trial
from osascreen.risk.predictors import Predictor

Criterion = Literal["auroc", "accuracy"]
Search = Callable[[Floats, Ints, Splits], Iterator[Trial]]

_MODULES = {"logistic": "logistic", "svm": "svm", "forest": "forest", "xgboost": "boosting"}
# Threads that import scikit-learn by different routes at once can see it half initialised.
_IMPORTING = Lock()


@dataclass(frozen=True, eq=False)
class Tuned:
    """A learner at the best point of its grid."""

    learner: str
    parameters: dict[str, float]
    score: float
    """The criterion at that point. Being the best of several, it is a little optimistic."""
    margins: Floats
    """Each row's out-of-fold margin, on the scale of `predictor`."""
    predictor: Predictor
    """Fitted on all rows."""


def tune(
    learner: str,
    x: Floats,
    y: Ints,
    groups: Ints,
    *,
    leave_one_out: bool = False,
    criterion: Criterion = "auroc",
    seed: int = 0,
) -> Tuned:
    """Search the learner's grid by five-fold or leave-one-out validation, then fit the best point.

    `x` is imputed and standardised, and `y` is 0 or 1. Rows that share a group are held out
    together. Ties go to the simpler point. Only `leave_one_out` uses several threads.
    """
    if learner not in LEARNERS:
        raise ValueError(f'"{learner}" is not a learner. Choose from: {", ".join(LEARNERS)}.')
    if criterion not in _CRITERIA:
        raise ValueError(f'"{criterion}" is not a criterion. Choose from: {", ".join(_CRITERIA)}.')
    if not np.isfinite(x).all():
        raise ValueError("The inputs must be finite: impute them first.")
    if any(len(np.unique(groups[y == outcome])) < 2 for outcome in (0, 1)):
        raise ValueError("Tuning needs at least two patients with the outcome and two without.")
    splits = Splits.of(y, groups, leave_one_out=leave_one_out, seed=seed)
    scored = [(_CRITERIA[criterion](trial, y), trial) for trial in trials_of(learner, x, y, splits)]
    score, best = max(scored, key=lambda pair: pair[0])
    predictor = best.fit()
    margins = _levelled(best) + predictor.margin(x).mean()
    return Tuned(learner, best.parameters, score, margins, predictor)


def trials_of(learner: str, x: Floats, y: Ints, splits: Splits) -> list[Trial]:
    """Every grid point cross-validated, the simplest first."""
    # Imported on first use, because a learner's library takes a second or more to load.
    with _IMPORTING:
        search: Search = import_module(f"{__package__}.{_MODULES[learner]}").search
    points = grid_points(learner)
    return sorted(search(x, y, splits), key=lambda trial: points.index(trial.parameters))


def _levelled(trial: Trial) -> Floats:
    """Held-out margins that can be compared across folds.

    Leaving out a case lowers a model's intercept, and leaving out a non-case raises it. Pooled as
    they are, the margins of a weak model would rank the cases last.
    """
    # Rounded so that a constant model's margins tie, and are not ranked by their last bits.
    return np.round(trial.held_out - trial.level, 10)


def _auroc(trial: Trial, y: Ints) -> float:
    margins = _levelled(trial)
    cases, others = margins[y == 1], np.sort(margins[y == 0])
    twice_beaten = others.searchsorted(cases, "left") + others.searchsorted(cases, "right")
    return float(twice_beaten.mean() / (2 * len(others)))


def _accuracy(trial: Trial, y: Ints) -> float:
    return float(np.mean((trial.held_out > trial.boundary) == y))


_CRITERIA = {"auroc": _auroc, "accuracy": _accuracy}
