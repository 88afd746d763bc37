"""Naming each X-ray's machine, from the table or else from the picture."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from osascreen.arrays import Floats
from osascreen.confounding import one_spelling
from osascreen.images.xray.store import StoredCephalogram
from osascreen.sources import Machines

RARE_SIZES = "Rare sizes, together"
# A size that few pictures share was cropped by hand. Taken as machines, such sizes would leave
# nobody to compare a patient with.
_LEAST_PER_SIZE = 5


def name_machines(
    patients: pd.DataFrame, xrays: Mapping[int, StoredCephalogram], histograms: Floats
) -> Machines:
    """`xrays` are those that were read, by row position."""
    given = patients.reindex(columns=["machine"])["machine"].astype("str").reset_index(drop=True)
    headers = pd.Series({row: xray.machine for row, xray in xrays.items()}, dtype="str")
    sizes = pd.Series({row: xray.machine_key for row, xray in xrays.items()}, dtype="str")
    named = given.fillna(headers)
    sizes = sizes[named[sizes.index].isna()]
    sizes = sizes.where(sizes.map(sizes.value_counts()) >= _LEAST_PER_SIZE, RARE_SIZES)
    usable = np.isin(np.arange(len(given)), list(xrays))
    names = one_spelling(named.fillna(sizes)).where(usable, "").to_numpy(dtype=object)
    return Machines(names, usable & given.isna().to_numpy(), histograms)
