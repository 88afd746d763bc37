"""Verification bias: whether having a sleep study went with the screening decision."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from osascreen.arrays import Array, Floats, Ints
from osascreen.evaluation.estimates import Proportion, proportion
from osascreen.evaluation.significance import compare_counts

# A smaller gap hardly moves sensitivity, however sure a large cohort is of it.
SMALLEST_GAP = 0.05
# A gap this wide matters even in a cohort too small to be sure of it.
WIDE_GAP = 0.25


@dataclass(frozen=True)
class Verification:
    """The share of patients with an outcome under each decision.

    The corrected figures (Begg and Greenes, 1983) assume that, within a decision, the patients
    who were studied are like those who were not.
    """

    with_outcome: Mapping[str, Proportion]
    # Rows with neither an outcome nor a decision, of which this check can say nothing.
    unchecked: int
    p: float | None
    differs: bool
    corrected_sensitivity: float | None
    corrected_specificity: float | None


def check_verification(outcome: Floats, decision: Array, units: Ints) -> Verification:
    """Compare how often referred and lower-priority patients have an outcome."""
    studied = ~np.isnan(outcome)
    groups = {name: decision == name for name in ("refer", "lower_priority", "not_screened")}
    shares = {name: proportion(studied[rows], units[rows]) for name, rows in groups.items()}
    refer, lower = shares["refer"], shares["lower_priority"]
    _, p = compare_counts(np.array([[s.count, s.total - s.count] for s in (refer, lower)]))
    gap = 0.0 if refer.value is None or lower.value is None else abs(refer.value - lower.value)

    sensitivity = specificity = None
    if refer.value and lower.value:
        (tp, fp), (fn, tn) = (
            [int((outcome[groups[name]] == value).sum()) / share for value in (1, 0)]
            for name, share in (("refer", refer.value), ("lower_priority", lower.value))
        )
        sensitivity, specificity = tp / (tp + fn), tn / (tn + fp)
    return Verification(
        with_outcome=shares,
        unchecked=int((~studied & (decision == "")).sum()),
        p=p,
        differs=gap >= WIDE_GAP or (gap >= SMALLEST_GAP and p is not None and p < 0.05),
        corrected_sensitivity=sensitivity,
        corrected_specificity=specificity,
    )
