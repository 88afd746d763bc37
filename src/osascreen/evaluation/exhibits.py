"""What a report draws of a model's images, beyond its figures."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from osascreen.arrays import Floats


@dataclass(frozen=True)
class AverageMap:
    """Where a source found its evidence, averaged over the patients of one class."""

    label: str
    patients: int
    jpeg: bytes


@dataclass(frozen=True, eq=False)
class Exhibits:
    """The arrays have an entry for each patient with an X-ray and an outcome."""

    machine: pd.Series
    outcome: Floats
    score: Floats
    """NaN for those who were not tested."""
    histograms: Floats
    """The share of each picture in each of some equal ranges of grey."""
    maps: Sequence[AverageMap]
