"""The rows that are analysed: those with an outcome and a decision."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from osascreen.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Sample:
    """One entry for each analysed row. Units are numbered from 0."""

    case: Bools
    units: Ints
    probability: Floats
    referred: Bools
    patients: pd.DataFrame

    @property
    def outcome(self) -> Floats:
        """1 for a case and 0 for a non-case."""
        return self.case.astype(float)

    def numbers(self, column: str) -> Floats:
        """A numeric or boolean column of `patients`, NaN where unknown."""
        return self.patients[column].astype("Float64").to_numpy(dtype=float, na_value=np.nan)
