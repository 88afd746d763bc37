"""Which rows are one patient. They share a fold and a bootstrap unit, and none is dropped."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from osascreen.arrays import Ints
from osascreen.cohort import Cohort
from osascreen.cohort.fields import FIELDS, IMAGES, INDICES
from osascreen.cohort.ids import id_keys

_MEASURED = ("number", "flag", "sex", "choice")


def find_units(cohort: Cohort, twins: Iterable[tuple[int, int]] = ()) -> Ints:
    """Join rows that share an id or a picture, or are identical down to a measured index."""
    positions = np.arange(len(cohort))
    keys = [id_keys(cohort["id"]).str.casefold(), _identical(cohort), *(cohort[n] for n in IMAGES)]
    links = [np.array(list(twins), dtype=int).reshape(-1, 2)]
    for key in keys:
        first = pd.Series(positions).groupby(key.to_numpy()).transform("first").dropna()
        links.append(np.column_stack([first.index, first.astype(int)]))
    return connected(len(cohort), np.concatenate(links))


def connected(rows: int, links: Ints) -> Ints:
    """Number the groups that pairs of rows link. SciPy's own takes longer to import than a job."""
    first = np.arange(rows)
    while np.ptp(ends := first[links], axis=1).any():
        np.minimum.at(first, ends.max(axis=1), ends.min(axis=1))
        while (first[first] != first).any():
            first = first[first]
    return np.unique(first, return_inverse=True)[1]


def _identical(cohort: Cohort) -> pd.Series:
    """A key for rows with an index. Different people often share their answers and a yes or no."""
    measured = cohort.table.reindex(columns=INDICES).notna().any(axis=1)
    names = [name for name in cohort.table if name != "row" and FIELDS[str(name)].kind in _MEASURED]
    if set(names) <= {*INDICES, "outcome", "sex"}:
        return pd.Series(np.nan, cohort.table.index)
    return cohort.table.groupby(names, dropna=False, sort=False).ngroup().where(measured)
