"""A linear score that is learned within machines, and levelled between them.

1. Ridge regression gives each machine an intercept of its own, which is then thrown away. So only
   a difference between a case and a non-case of one machine can earn a weight. A machine that saw
   one class teaches nothing of the outcome, but still shows how patients vary.
2. Such a score can still run high on one machine by accident. Inner folds measure each machine's
   offset among patients of the same class, and a second regression, which recognises the machine
   from the features, takes that offset away.

Both are linear, so they add up to one set of weights, and scoring needs no machine.
"""

import numpy as np

from osascreen.arrays import Array, Floats, Ints
from osascreen.folds import grouped_folds

# In units of one patient's squared distance from their machine's mean.
PENALTIES = (0.3, 3.0, 30.0)
_LEVELLING_PENALTY = 0.3
# The penalty leaves a little of each offset, which the next round takes.
_LEVELLINGS = 2
_FOLDS = 10
# In standard deviations. With no signal the estimate is near zero or negative, which would erase
# or reverse the ranking.
_LEAST_SEPARATION = 0.25


def fit_within_machines(
    x: Floats, outcome: Ints, machine: Array, groups: Ints, seed: int
) -> tuple[Floats, float]:
    """The weights and the intercept of a log likelihood ratio, for centred and scaled `x`."""
    members = np.equal.outer(machine, np.unique(machine)).astype(float)
    gram, y = (x @ x.T).astype(float), outcome.astype(float)
    unit = np.trace(_within(gram, members)) / len(y)
    if unit < 1e-9 or not _centred(y, members).round(9).any():
        return np.zeros(x.shape[1]), 0.0
    gram /= unit
    fold = grouped_folds(outcome + 2 * members.argmax(1), groups, _FOLDS, seed)
    trials = [_ridge(gram, y, members, fold, penalty) for penalty in PENALTIES]
    duals, scores = max(trials, key=lambda trial: _by_class_and_machine(trial[1], y, members)[0])
    # With an intercept for each class, so that it cannot tell a machine by its patients' outcome.
    classes = np.column_stack([1 - y, y])
    for _ in range(_LEVELLINGS):
        offsets = _by_class_and_machine(scores, y, members)[2]
        change, explained = _ridge(gram, offsets, classes, fold, _LEVELLING_PENALTY)
        duals, scores = duals - change, scores - explained
    separation, spread, offsets = _by_class_and_machine(scores, y, members)
    slope = max(separation, _LEAST_SEPARATION) / spread
    midpoint = offsets.mean() + separation * spread / 2
    return slope * (duals.astype(x.dtype) @ x) / unit, float(-slope * midpoint)


def _centred(values: Floats, members: Floats) -> Floats:
    """Each row less the mean of its set. `members` has a column of 1 and 0 for each set."""
    shares = members / np.maximum(members.sum(0), 1)
    return np.asarray(values - members @ (shares.T @ values))


def _within(gram: Floats, members: Floats) -> Floats:
    return _centred(_centred(gram, members).T, members)


def _ridge(
    gram: Floats, target: Floats, members: Floats, fold: Ints, penalty: float
) -> tuple[Floats, Floats]:
    """Regress with an intercept for each set: each row's share in the weights, and its score.

    A row's score comes from the fit that left it out. The weights are the mean of those fits, and
    not a fit on all rows, whose offsets would differ from the ones that these scores show.
    """
    duals, scores, folds = np.zeros(len(gram)), np.zeros(len(gram)), np.unique(fold)
    for number in folds:
        seen, unseen = fold != number, fold == number
        within = _within(gram[np.ix_(seen, seen)], members[seen]) + penalty * np.eye(seen.sum())
        own = np.linalg.solve(within, _centred(target[seen], members[seen]))
        duals[seen] += own / len(folds)
        scores[unseen] = gram[np.ix_(unseen, seen)] @ own
    return duals, scores


def _by_class_and_machine(
    scores: Floats, y: Floats, members: Floats
) -> tuple[float, float, Floats]:
    """How many spreads cases lie above non-cases, that spread, and each row's machine's offset."""
    design = np.column_stack([y, members])
    effects = np.linalg.lstsq(design, scores)[0]
    spread = max(float((scores - design @ effects).std()), 1e-6)
    return effects[0] / spread, spread, members @ effects[1:]
