"""A figure with its 95% interval, where unknown is a value of its own."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from osascreen.arrays import Bools, Ints

Z_95 = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval. `None` is unknown."""

    value: float | None = None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True, kw_only=True)
class Proportion(Estimate):
    """`count` rows out of `total`."""

    count: int
    total: int


def known(value: float) -> float | None:
    """Turn NaN and infinity into unknown."""
    return float(value) if math.isfinite(value) else None


def ratio(top: float, bottom: float) -> float | None:
    """Divide, with an unknown result where there is nothing to divide by."""
    return float(top / bottom) if bottom else None


def normal_estimate(
    value: float, variance: float | None, limits: tuple[float, float] = (-math.inf, math.inf)
) -> Estimate:
    """Put a symmetric interval around a value. No spread at all is no evidence of precision."""
    if not variance:
        return Estimate(value)
    margin = Z_95 * math.sqrt(variance)
    return Estimate(value, max(value - margin, limits[0]), min(value + margin, limits[1]))


def proportion(hit: Bools, units: Ints) -> Proportion:
    """The share of rows that are hits, with Wilson's interval, which keeps a width at 0 and 1.

    Rows of one unit are taken as copies of each other (Kish's effective size), so repeating a
    patient never narrows the interval.
    """
    count, total = int(hit.sum()), len(hit)
    if total == 0:
        return Proportion(count=0, total=0)
    sizes = np.unique(units, return_counts=True)[1]
    pull = Z_95**2 * float(sizes @ sizes) / total**2
    share = count / total
    centre = (share + pull / 2) / (1 + pull)
    margin = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    low = 0.0 if count == 0 else centre - margin
    high = 1.0 if count == total else centre + margin
    return Proportion(share, low, high, count=count, total=total)


def unit_codes(units: Ints | None, rows: Bools) -> Ints:
    """Number the units of the chosen rows from 0. Without units, each row is its own."""
    if units is None:
        return np.arange(int(rows.sum()))
    return np.unique(np.asarray(units)[rows], return_inverse=True)[1]
