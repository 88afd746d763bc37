"""Accounting for every row of a study's cohort: who was analysed, and why the others were not."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from osascreen.arrays import Array, Bools
from osascreen.cohort.problems import gather, per_row
from osascreen.evaluation.formats import counted
from osascreen.risk.decision import is_minor
from osascreen.training.judging import Judge


def first_label(masks: Mapping[str, Bools]) -> Array:
    """For each row, the first label that applies to it, or an empty one."""
    return np.select(list(masks.values()), list(masks), "")


def exclusions(judge: Judge, own: Mapping[str, Bools]) -> dict[str, Bools]:
    """The reasons of every study and then its `own`, with each row under the first that applies."""
    common = {"Under 18": is_minor(judge.patients.facts), "No outcome": np.isnan(judge.truth.y)}
    reasons = {**common, **own}
    first = first_label(reasons)
    return {reason: first == reason for reason in reasons}


def analysed(excluded: Mapping[str, Bools]) -> Bools:
    return np.asarray(~np.any(list(excluded.values()), axis=0))


def subtitle(judge: Judge, rows: Bools) -> str:
    patients, cases = int(rows.sum()), int(judge.truth.y[rows].sum())
    return (
        f"{', '.join(judge.patients.cohort.names)} · {counted(patients, 'patient')} analysed · "
        f"{counted(cases, 'case')} ({judge.truth.outcome.label})"
    )


def row_notes(judge: Judge, rows: Bools) -> list[str]:
    """Say where the analysed `rows` are not the whole table, or not all different patients."""
    notes = []
    if left_out := int((~rows).sum()):
        notes.append(f"Rows left out: {left_out:,}. predictions.csv gives each one's reason.")
    if (patients := len(np.unique(judge.units[rows]))) < rows.sum():
        notes.append(
            "Some rows share an id, a picture or every value. Splits, intervals and paired tests "
            f"count {counted(patients, 'patient')}; every other count is of rows."
        )
    return notes


def predictions_table(
    judge: Judge, columns: Mapping[str, Any], *problems: pd.Series
) -> pd.DataFrame:
    """A line for every input row, so that any figure can be checked."""
    found = gather([judge.patients.problems(), *problems])
    return judge.lines().assign(**columns, problems=per_row(found, len(judge.units)))
