"""What each input contributed to each patient's probability."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from osascreen.arrays import Floats


@dataclass(frozen=True)
class Explanation:
    """SHAP values in logits, a row for each patient. `values` are the inputs, NaN if unknown."""

    features: Sequence[str]
    values: Floats
    contributions: Floats

    def explained(self) -> "Explanation":
        """Keep the patients who have contributions."""
        rows = np.isfinite(self.contributions).all(axis=1)
        return Explanation(self.features, self.values[rows], self.contributions[rows])

    def importance(self) -> list[tuple[int, float]]:
        """Each feature's column and mean absolute contribution, the largest first."""
        contributions = self.explained().contributions
        if contributions.size == 0:
            return []
        sizes = np.abs(contributions).mean(axis=0)
        return [(int(column), float(sizes[column])) for column in np.argsort(-sizes, kind="stable")]
