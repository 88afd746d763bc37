"""Gathering what the report draws of a model's X-rays."""

from collections.abc import Sequence

import numpy as np

from osascreen.arrays import Array, Floats
from osascreen.evaluation.exhibits import AverageMap, Exhibits
from osascreen.patients import Patients
from osascreen.risk.model import Model
from osascreen.sources import Averaging, Parameters

# An average of fewer X-rays would be close to one patient's own, and the report names nobody.
_LEAST_AVERAGED = 5
_MOST_AVERAGED = 200


def exhibits(patients: Patients, model: Model, outcome: Floats, score: Floats) -> Exhibits | None:
    """None for a model that reads no X-rays, or where none was tested."""
    machines = patients.machines
    if machines is None:
        return None
    rows = machines.known & ~np.isnan(outcome)
    tested = rows & ~np.isnan(score)
    if not tested.any():
        return None
    maps = []
    for name, fitted in model.sources.items():
        if isinstance(source := patients.sources[name], Averaging):
            values = patients.readings[name].values[tested]
            maps += average_maps(source, fitted.members, values, outcome[tested])
    names = machines.series()[rows]
    return Exhibits(names, outcome[rows], score[rows], machines.histograms[rows], maps)


def average_maps(
    source: Averaging, members: Sequence[Parameters], values: Array, outcome: Floats
) -> list[AverageMap]:
    """One for each class that has enough patients among `values`."""
    maps = []
    for label, case in (("Non-cases", False), ("Cases", True)):
        rows = np.flatnonzero(outcome == case)
        rows = rows[:: 1 + len(rows) // _MOST_AVERAGED]
        if len(rows) >= _LEAST_AVERAGED:
            maps.append(AverageMap(label, len(rows), source.average(members, values[rows], case)))
    return maps
