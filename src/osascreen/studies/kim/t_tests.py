"""The paper's t tests."""

import warnings

import numpy as np
from scipy import stats

from osascreen.evaluation import compare_aurocs
from osascreen.evaluation.characteristics import PATIENT_LABELS
from osascreen.evaluation.estimates import known
from osascreen.reports.study_contents import Column, Row, Table
from osascreen.studies.kim.enrolment import Enrolled
from osascreen.studies.kim.experiments import Findings

_TEST = [Column("difference", "Difference", "difference"), Column("t", "t", "number")]
_TEST += [Column("p", "p", "p")]


def unpaired(enrolled: Enrolled) -> Table:
    values = enrolled.judge.characteristics()
    rows: list[Row] = []
    for name in ("male", "age", "bmi"):
        column = values[name].astype("Float64").to_numpy(dtype=float, na_value=np.nan)
        has = enrolled.rows & ~np.isnan(column)
        cases, others = (column[has & (enrolled.y == value)] for value in (1, 0))
        if min(len(cases), len(others)) > 1:
            # SciPy warns where nothing varies, and gives NaN, which is shown as unknown.
            with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
                t, p = stats.ttest_ind(cases, others)
            row = {"characteristic": PATIENT_LABELS[name], "t": known(t), "p": known(p)}
            rows.append(row | {"difference": float(cases.mean() - others.mean())})
    caption = "Cases less non-cases, by Student's two-sided test. Male counts as 1 and female as 0."
    columns = [Column("characteristic", ""), *_TEST]
    return Table("t-tests-unpaired", "Unpaired t tests of the two groups", caption, columns, rows)


def paired(enrolled: Enrolled, found: Findings) -> Table:
    bench, test, alone = enrolled.bench(), enrolled.test, found.student.score
    rows: list[Row] = []
    for label, variant in found.variants.items():
        gains = np.where(enrolled.y == 1, 1, -1)[test] * (variant.score - alone)[test]
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            t, p = stats.ttest_1samp(gains, 0)
        delong = compare_aurocs(bench.outcome, variant.score, alone, bench.units)
        rows.append(
            {
                "variant": label,
                "difference": float(gains.mean()),
                "t": known(t),
                "p": known(p),
                "auroc_difference": delong.difference,
                "auroc_p": delong.p,
            }
        )
    columns = [Column("variant", ""), *_TEST]
    columns += [Column("auroc_difference", "AUROC difference", "difference")]
    columns += [Column("auroc_p", "DeLong's p", "p")]
    caption = (
        "Each variant less the X-ray alone, in the score that a test patient gets for their true "
        "class. Each network was trained once, so neither test allows for the luck of training."
    )
    return Table("t-tests-paired", "Paired t tests against the X-ray alone", caption, columns, rows)
