"""McNemar's exact test: which of two decisions is right more often where they disagree."""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr

from osascreen.arrays import Floats, Ints
from osascreen.evaluation.estimates import ratio, unit_codes


@dataclass(frozen=True)
class McNemar:
    """The 2×2 table of right and wrong, its index (b − c)² / (b + c), and the exact p-value."""

    both_right: int
    only_first_right: int
    only_second_right: int
    both_wrong: int
    statistic: float | None
    p: float | None


@dataclass(frozen=True)
class McNemarTests:
    """Overall it compares accuracy; in cases, sensitivity; in non-cases, specificity."""

    overall: McNemar
    cases: McNemar
    non_cases: McNemar


def mcnemar(outcome: Floats, first: Floats, second: Floats, units: Ints | None = None) -> McNemar:
    """Test two decisions (1 or 0) on the same patients. Rows with any NaN are left out.

    The table counts rows. In the test a unit votes once, for the decision that got more of its
    rows right, so repeating a patient adds no evidence.
    """
    outcome, first, second = (np.asarray(each, dtype=float) for each in (outcome, first, second))
    rows = ~(np.isnan(outcome) | np.isnan(first) | np.isnan(second))
    one, other = (first == outcome)[rows], (second == outcome)[rows]
    lead = np.bincount(unit_codes(units, rows), one.astype(float) - other)
    b, c = int((lead > 0).sum()), int((lead < 0).sum())
    return McNemar(
        both_right=int((one & other).sum()),
        only_first_right=int((one & ~other).sum()),
        only_second_right=int((~one & other).sum()),
        both_wrong=int((~one & ~other).sum()),
        statistic=ratio((b - c) ** 2, b + c),
        p=min(1.0, 2 * float(bdtr(min(b, c), b + c, 0.5))) if rows.any() else None,
    )


def mcnemar_by_class(
    outcome: Floats, first: Floats, second: Floats, units: Ints | None = None
) -> McNemarTests:
    """McNemar's test in everyone, in cases and in non-cases."""
    within = [np.where(np.asarray(outcome) == value, value, np.nan) for value in (1.0, 0.0)]
    return McNemarTests(*(mcnemar(each, first, second, units) for each in (outcome, *within)))
