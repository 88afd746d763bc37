"""Which rows are one patient. They share a fold and a bootstrap unit, and none is dropped."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from osascreen.arrays import Array, Ints
from osascreen.cohort import Cohort
from osascreen.cohort.fields import FIELDS, IMAGES, INDICES
from osascreen.cohort.ids import id_keys

_RUN, _RUNS_KEPT = 6, 20
_MEASURED = ("number", "flag", "sex", "choice")


def find_units(cohort: Cohort, twins: Iterable[tuple[int, int]] = ()) -> Ints:
    """Join rows that share an id or a picture, or are identical down to a measured index."""
    positions = np.arange(len(cohort))
    keys = [id_keys(cohort["id"]).str.casefold(), _identical(cohort), *(cohort[n] for n in IMAGES)]
    links = [np.array(list(twins), dtype=int).reshape(-1, 2)]
    for key in keys:
        first = pd.Series(positions).groupby(key.to_numpy()).transform("first").dropna()
        links.append(np.column_stack([first.index, first.astype(int)]))
    a, b = np.concatenate(links).T
    graph = coo_array((np.ones(len(a)), (a, b)), shape=(len(cohort), len(cohort)))
    units: Ints = connected_components(graph, directed=False)[1]
    return units


def _identical(cohort: Cohort) -> pd.Series:
    """A key for rows with an index. Different people often share their answers and a yes or no."""
    measured = cohort.table.reindex(columns=INDICES).notna().any(axis=1)
    names = [name for name in cohort.table if name != "row" and FIELDS[str(name)].kind in _MEASURED]
    if set(names) <= {*INDICES, "outcome", "sex"}:
        return pd.Series(np.nan, cohort.table.index)
    return cohort.table.groupby(names, dropna=False, sort=False).ngroup().where(measured)


def cohort_digests(cohort: Cohort, most_runs: int | None = _RUNS_KEPT) -> list[str]:
    """Digests by which to know these patients again. None tells anything of one patient.

    The first is of them all, in any order or file format. The others are of runs of consecutive
    rows, which outlast adding and removing patients.
    """
    table = cohort.table.reindex(columns=["age", "bmi", "neck_cm", *INDICES, "outcome"])
    rows = table.astype(float).round(3).fillna(-1).to_numpy(dtype="<f8")
    # Rows that say less could be guessed, or be the same in another clinic.
    full = rows[(rows >= 0).sum(axis=1) >= 3]
    whole = np.unique(rows, axis=0).tobytes()
    if table.drop(columns="outcome").isna().all(axis=None):
        # Every cohort has a yes and a no, so its ids and its pictures' names have to tell.
        pictures = {Path(path).name for name in IMAGES for path in cohort[name].dropna()}
        whole += repr(sorted({*cohort["id"].dropna(), *pictures})).encode()
    return [_digest(whole), *_run_digests(full, most_runs)]


def picture_contents(paths: Iterable[str]) -> Array:
    """A hash of each distinct file, in order. A cohort of pictures has no other mark."""
    hashes: dict[str, None] = {}
    for path in paths:
        with suppress(OSError), Path(path).open("rb") as file:
            hashes[hashlib.file_digest(file, "sha256").hexdigest()] = None
    return np.array(list(hashes), dtype="S64")


def picture_digests(contents: Iterable[Array], most_runs: int | None = _RUNS_KEPT) -> list[str]:
    """As `cohort_digests`, from the `picture_contents` of each kind of image."""
    return [digest for each in contents for digest in _run_digests(each, most_runs)]


def _run_digests(rows: Array, most_runs: int | None) -> list[str]:
    starts = range(len(rows) - _RUN + 1)
    if most_runs:
        starts = starts[:: max(_RUN, len(rows) // most_runs)]
    return [_digest(rows[start : start + _RUN].tobytes()) for start in starts]


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
