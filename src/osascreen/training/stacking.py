"""Cross-fitting a source, so that its scores reach the fusion only out of fold."""

import numpy as np

from osascreen.arrays import Array, Bools, Floats, Ints
from osascreen.folds import grouped_folds
from osascreen.progress import track
from osascreen.sources import Parameters, Reading, Source
from osascreen.training.protocol import FOLDS


def cross_fit(
    source: Source, reading: Reading, rows: Bools, y: Floats, units: Ints, seed: int
) -> tuple[list[Parameters], Floats]:
    """Fit on `rows`, and score every usable row with fits that never saw its patient.

    A row among `rows` gets the one fit that left it out. Any other row gets the mean of all.
    """
    own = np.flatnonzero(rows & reading.usable)
    outcome = y[own].astype(int)
    fold = grouped_folds(outcome, units[own], FOLDS, seed)
    scores = np.full(len(rows), np.nan)
    members = []
    folds = range(FOLDS)
    for k in folds if source.cheap else track(folds, f"Training on {source.label}s", FOLDS):
        seen, unseen = own[fold != k], own[fold == k]
        members.append(source.fit(reading.values[seen], outcome[fold != k], units[seen], seed + k))
        scores[unseen] = source.score(members[-1:], reading.values[unseen])
    rest = ~rows & reading.usable
    if rest.any():
        scores[rest] = source.score(members, reading.values[rest])
    return members, scores


def controls(source: Source, reading: Reading, seed: int) -> dict[str, Array]:
    """Stand-ins for the source's evidence that should predict nothing, by label."""
    order = np.arange(len(reading.usable))
    order[reading.usable] = np.random.default_rng(seed).permutation(order[reading.usable])
    return {f"{source.label}s shuffled between patients": reading.values[order]} | {
        f"{source.label}s, {label}": values for label, values in reading.controls.items()
    }
