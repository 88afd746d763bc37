"""Sex, age and BMI as a network reads them after pooling."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from osascreen.arrays import Floats

COLUMNS = {"sex": slice(0, 2), "age": slice(2, 3), "bmi": slice(3, 4)}
# A usual adult's value and the usual spread. Fixed, so that no fold depends on another's patients.
_USUAL = {"age": (45, 15), "bmi": (27, 5)}


def joined_values(patients: pd.DataFrame, names: Sequence[str]) -> Floats:
    """Sex one-hot, then age and BMI scaled. NaN where unknown, and 0 where not among `names`."""
    table = patients.reindex(columns=list(COLUMNS))
    values = np.zeros((len(table), 4))
    for name in names:
        if name == "sex":
            coded = np.column_stack([table["sex"] == "male", table["sex"] == "female"])
        else:
            centre, spread = _USUAL[name]
            coded = (table[[name]].to_numpy(dtype=float) - centre) / spread
        values[:, COLUMNS[name]] = np.where(table[[name]].isna(), np.nan, coded)
    return values


def unknown_among(values: Floats) -> list[str]:
    """The fields that none of the rows of `values` has."""
    return [name for name, columns in COLUMNS.items() if np.isnan(values[:, columns]).all()]
