"""The ways in which patients are divided for the subgroup tables."""

import numpy as np
import pandas as pd

from osascreen.arrays import Bools, Floats
from osascreen.evaluation.sample import Sample

Groups = list[tuple[str, Bools]]

GROUPING_LABELS = {
    "sex": "Sex",
    "age": "Age",
    "bmi": "BMI",
    "whr": "Waist-hip ratio",
    "site": "Site",
    "machine": "Machine",
}
MOST_NAMED_GROUPS = 30


def groupings(sample: Sample) -> dict[str, Groups]:
    """Divide the patients in each way of GROUPING_LABELS that is known for any of them."""
    male, whr = sample.numbers("male"), sample.numbers("whr")
    # The WHO's limits for abdominal obesity.
    limit = np.select([male == 1, male == 0], [0.90, 0.85], np.nan)
    candidates = {
        "sex": [("Female", male == 0), ("Male", male == 1)],
        "age": _bands(sample.numbers("age"), [40, 60], ["Under 40", "40 to 59", "60 or more"]),
        "bmi": _bands(
            sample.numbers("bmi"),
            [25, 30, 35],
            ["Under 25", "25 to under 30", "30 to under 35", "35 or more"],
        ),
        "whr": [("Not raised", whr < limit), ("Raised", whr >= limit)],
        "site": named_groups(sample.patients["site"]),
        "machine": named_groups(sample.patients["machine"]),
    }
    completed = {name: _completed(groups) for name, groups in candidates.items()}
    return {name: groups for name, groups in completed.items() if groups}


def severity_groups(sample: Sample) -> Groups:
    """Divide the patients by events an hour."""
    labels = ["None (under 5)", "Mild (5 to under 15)", "Moderate (15 to under 30)"]
    return _completed(_bands(sample.numbers("ahi"), [5, 15, 30], [*labels, "Severe (30 or more)"]))


def named_groups(names: pd.Series) -> Groups:
    """One group for each name. Past MOST_NAMED_GROUPS, the smallest are pooled."""
    codes, values = pd.factorize(names, sort=True)
    sizes = np.bincount(codes[codes >= 0], minlength=len(values))
    largest = np.sort(np.argsort(-sizes, kind="stable")[:MOST_NAMED_GROUPS])
    groups = [(str(values[code]), codes == code) for code in largest]
    if len(values) > len(largest):
        rest = (codes >= 0) & ~np.isin(codes, largest)
        groups.append((f"{len(values) - len(largest):,} smaller, together", rest))
    return groups


def _bands(values: Floats, cuts: list[float], labels: list[str]) -> Groups:
    band = np.where(np.isnan(values), -1, np.digitize(values, cuts))
    return [(label, band == index) for index, label in enumerate(labels)]


def _completed(groups: Groups) -> Groups:
    """Drop the empty groups, and gather the patients who are in none."""
    groups = [(label, rows) for label, rows in groups if rows.any()]
    if not groups:
        return []
    rest = ~np.any([rows for _, rows in groups], axis=0)
    return [*groups, ("Unknown", rest)] if rest.any() else groups
