"""Standardising inputs, and filling in those that are unknown."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from osascreen.arrays import Floats
from osascreen.risk.patterns import distinct_rows

# Keeps the regression of one input on the others stable when inputs repeat each other.
_RIDGE = 0.02


@dataclass(frozen=True, eq=False)
class Scaler:
    """An unknown input takes its expected value given the patient's known ones, never zero."""

    center: Floats
    scale: Floats
    correlation: Floats

    @classmethod
    def fit(cls, values: Floats) -> Self:
        known = ~np.isnan(values)
        counts = np.maximum(known.sum(axis=0), 1)
        center = np.where(known, values, 0).sum(axis=0) / counts
        deviations = np.where(known, values - center, 0)
        spread = np.sqrt((deviations**2).sum(axis=0) / counts)
        scale = np.where(spread > 1e-9, spread, 1.0)
        # Dividing each column by its own count keeps the matrix positive semi-definite.
        unit = deviations / scale / np.sqrt(counts)
        return cls(center, scale, unit.T @ unit)

    def transform(self, values: Floats) -> Floats:
        x = (values - self.center) / self.scale
        unknown = np.isnan(x)
        if not unknown.any():
            return x
        patterns, codes = distinct_rows(unknown)
        groups = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
        for gaps, alike in zip(patterns, groups, strict=True):
            among_known = self.correlation[np.ix_(~gaps, ~gaps)] + _RIDGE * np.eye((~gaps).sum())
            weights = np.linalg.solve(among_known, self.correlation[np.ix_(~gaps, gaps)])
            x[np.ix_(alike, gaps)] = x[np.ix_(alike, ~gaps)] @ weights
        return x
