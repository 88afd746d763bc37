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
from osascreen.risk.folds import grouped_folds

# In units of one patient's squared distance from their machine's mean.
PENALTIES = (0.3, 3.0, 30.0)
_LEVELLING_PENALTY = 0.3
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
    unit = np.trace(_centred(_centred(gram, members).T, members)) / len(y)
    if unit < 1e-9 or not _centred(y, members).round(9).any():
        return np.zeros(x.shape[1]), 0.0
    gram /= unit
    fold = grouped_folds(outcome + 2 * members.argmax(1), groups, _FOLDS, seed)
    trials = {penalty: _held_out(gram, y, members, fold, penalty) for penalty in PENALTIES}
    penalty = max(trials, key=lambda each: _by_class_and_machine(trials[each], y, members)[0])
    separation, spread, offsets = _by_class_and_machine(trials[penalty], y, members)
    duals = _duals(gram, y, members, penalty)
    duals -= _duals(gram, offsets, np.ones((len(y), 1)), _LEVELLING_PENALTY)
    slope = max(separation, _LEAST_SEPARATION) / spread
    midpoint = offsets.mean() + separation * spread / 2
    return slope * (duals.astype(x.dtype) @ x) / unit, float(-slope * midpoint)


def _centred(values: Floats, members: Floats) -> Floats:
    """Each row less the mean of its machine's rows. `members` marks each row's machine."""
    shares = members / np.maximum(members.sum(0), 1)
    return np.asarray(values - members @ (shares.T @ values))


def _duals(gram: Floats, target: Floats, members: Floats, penalty: float) -> Floats:
    """Each row's share in the weights of a ridge regression with an intercept for each machine."""
    within = _centred(_centred(gram, members).T, members)
    return np.linalg.solve(within + penalty * np.eye(len(gram)), _centred(target, members))


def _held_out(gram: Floats, y: Floats, members: Floats, fold: Ints, penalty: float) -> Floats:
    scores = np.zeros(len(y))
    for number in np.unique(fold):
        seen, unseen = fold != number, fold == number
        duals = _duals(gram[np.ix_(seen, seen)], y[seen], members[seen], penalty)
        scores[unseen] = gram[np.ix_(unseen, seen)] @ duals
    return scores


def _by_class_and_machine(
    scores: Floats, y: Floats, members: Floats
) -> tuple[float, float, Floats]:
    """How many spreads cases lie above non-cases, that spread, and each row's machine's offset."""
    design = np.column_stack([y, members])
    effects = np.linalg.lstsq(design, scores)[0]
    spread = max(float((scores - design @ effects).std()), 1e-6)
    return effects[0] / spread, spread, members @ effects[1:]
