"""The Epworth Sleepiness Scale (Johns, 1991). It measures sleepiness, and screens OSA poorly."""

import numpy as np

from osascreen.scores.facts import Facts
from osascreen.scores.points import Scored, Span, total_conflicts, two_classes

SLEEPY_FROM = 11
CRASH_RISK_FROM = 16
_MOST_PER_ITEM = 3


def score_epworth(facts: Facts) -> Scored:
    items = np.array([facts.cohort[f"ess_{item}"].to_numpy(dtype=float) for item in range(1, 9)])
    least = np.nansum(items, axis=0).astype(int)
    most = least + _MOST_PER_ITEM * np.isnan(items).sum(axis=0)
    total, conflict = Span(least, most).given(facts.cohort["ess"])
    risk = two_classes(total, SLEEPY_FROM)
    return Scored("ess", "Epworth", total, SLEEPY_FROM, risk, total_conflicts("Epworth", conflict))
