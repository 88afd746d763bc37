"""A paper's first table: its patients, by outcome."""

from collections.abc import Mapping

import pandas as pd

from osascreen.arrays import Floats
from osascreen.evaluation import characteristics_table
from osascreen.evaluation.characteristics import Frequency, Spread
from osascreen.evaluation.formats import number, percent
from osascreen.reports.study_contents import Column, Table


def patients_table(
    name: str, title: str, values: pd.DataFrame, outcome: Floats, labels: Mapping[str, str]
) -> Table:
    """Describe the labelled columns of the rows that have an outcome."""
    others, cases = (int((outcome == value).sum()) for value in (0, 1))
    columns = [
        Column("characteristic", ""),
        Column("all", f"All (n = {others + cases:,})", "number"),
        Column("non_cases", f"Non-cases (n = {others:,})", "number"),
        Column("cases", f"Cases (n = {cases:,})", "number"),
        Column("known", "Known", "count"),
        Column("p", "p", "p"),
        Column("test", "Test"),
    ]
    rows = [
        {
            "characteristic": line.label,
            "all": _described(line.total),
            "non_cases": _described(line.non_cases),
            "cases": _described(line.cases),
            "known": line.total.known,
            "p": line.p,
            "test": line.test,
        }
        for line in characteristics_table(values, outcome, labels, always_chi2=True)
    ]
    caption = (
        "Mean ± standard deviation, or count (share). The tests take every row as a separate "
        "patient; t is Welch's, and χ² has no continuity correction."
    )
    return Table(name, title, caption, columns, rows)


def _described(group: Spread | Frequency) -> str | None:
    if not group.known:
        return None
    if isinstance(group, Frequency):
        return f"{group.count:,} ({percent(group.share)})"
    # A ratio, such as that of waist to hip, would differ in no group at one decimal.
    digits = 2 if abs(group.mean or 0) < 2 else 1
    return f"{number(group.mean, digits)} ± {number(group.sd, digits)}"
