"""The paper's four tables, and those that show what the machine did."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from osascreen.cephalogram.settings import NETWORKS
from osascreen.evaluation.characteristics import PATIENT_LABELS
from osascreen.evaluation.groupings import named_groups, severity_groups
from osascreen.evaluation.machines import MachineCheck, check_machines
from osascreen.evaluation.sample import Sample
from osascreen.reports.study_contents import Column, Row, Table
from osascreen.studies.characteristics import patients_table
from osascreen.studies.kim.enrolment import Enrolled
from osascreen.studies.kim.experiments import POSITIVE_FROM, VARIANTS, Findings
from osascreen.studies.performance import METRIC_COLUMNS, Bench, Contender
from osascreen.studies.rows import first_label, predictions_table

VIEW_LABELS = {"whole": "Uncropped", "crop": "Cropped"}
_MODEL = Column("screener", "")
_METRICS = [METRIC_COLUMNS[name] for name in ("accuracy", "auroc", "sensitivity", "specificity")]
_WITHIN = Column("auroc_within_machines", "AUROC within machines", "number")
_METHOD = (
    f"On the test patients; a score of {POSITIVE_FROM} or more is positive. Intervals are 95%, "
    "from 1,000 resamples of patients."
)


def summary(enrolled: Enrolled, found: Findings) -> Table:
    contenders = [*found.cropped, *found.others.values(), enrolled.bench().everyone()]
    columns = [_MODEL, _METRICS[1], _WITHIN, *_METRICS[2:]]
    return Table("summary", "In brief", _METHOD, columns, _measured(enrolled, contenders))


def split(enrolled: Enrolled) -> Table:
    rows: list[Row] = [
        {"machine": machine, "class": label}
        | {
            part: int((own & (enrolled.y == value) & among).sum())
            for part, among in enrolled.parts.items()
        }
        for machine, own in named_groups(enrolled.machines.series().where(enrolled.rows))
        for value, label in enumerate(("Non-cases", "Cases"))
    ]
    columns = [Column("machine", "Machine", "group"), Column("class", "")]
    columns += [Column(part, part.capitalize(), "count") for part in enrolled.parts]
    left_out = [f"{why}: {n:,}." for why, each in enrolled.excluded.items() if (n := each.sum())]
    caption = "Split by patient, within each machine and class. Rows left out: "
    caption += " ".join(left_out) or "none."
    return Table("split", "The 67/17/17 split", caption, columns, rows)


def table_1(enrolled: Enrolled) -> Table:
    values = enrolled.judge.characteristics()
    labels = {
        name: PATIENT_LABELS[name] for name in ("male", "age", "bmi", "ahi") if name in values
    }
    outcome = np.where(enrolled.rows, enrolled.y, np.nan)
    return patients_table("table-1", "Table 1. The two groups", values, outcome, labels)


def table_2(enrolled: Enrolled, found: Findings) -> Table:
    rows = [
        {"view": label, **row}
        for view, label in VIEW_LABELS.items()
        for row in _measured(enrolled, [found.networks[view, role] for role in NETWORKS])
    ]
    columns = [Column("view", "View", "group"), _MODEL, *_METRICS, _WITHIN]
    return Table("table-2", "Table 2. Each model, uncropped and cropped", _METHOD, columns, rows)


def table_3(enrolled: Enrolled, found: Findings) -> Table:
    rows: list[Row] = [
        {
            "severity": label,
            "cases": int((bench.outcome == 1).sum()),
            **bench.measure(found.student),
        }
        for label, bench in by_severity(enrolled, found).items()
    ]
    columns = [Column("severity", ""), Column("cases", "Cases", "count"), *_METRICS]
    caption = f"The student, on each class of cases against all non-cases. {_METHOD}"
    return Table("table-3", "Table 3. By severity", caption, columns, rows)


def table_4(enrolled: Enrolled, found: Findings) -> Table:
    rows = _measured(enrolled, [found.student, *found.variants.values()])
    rows[0] = {**rows[0], "screener": "X-ray alone"}
    title = "Table 4. The student with more information"
    return Table("table-4", title, _METHOD, [_MODEL, *_METRICS, _WITHIN], rows)


def within_machines(enrolled: Enrolled, found: Findings) -> Table:
    rows: list[Row] = [
        {**vars(each), "machine": each.label, "screener": contender.label}
        | {"cases": each.cases.count, "non_cases": each.specificity.total}
        for contender in (*found.cropped, found.others["default"])
        if (check := machine_check(enrolled, contender))
        for each in check.machines
    ]
    columns = [Column("screener", "Model", "group"), Column("machine", "")]
    columns += [Column("cases", "Cases", "count"), Column("non_cases", "Non-cases", "count")]
    columns += [*_METRICS[1:], Column("gap", "Machine gap", "number")]
    caption = (
        "On the test patients. Within one machine, the machine alone gives an AUROC of 0.5. The "
        "machine gap is the AUROC with which a model tells a machine's non-cases from the other "
        "non-cases; 0.5 is ideal. Shares have Wilson's 95% intervals, and AUROCs DeLong's."
    )
    return Table("machines", "Within each machine", caption, columns, rows)


def predictions(enrolled: Enrolled, found: Findings, heat_maps: dict[int, str]) -> pd.DataFrame:
    scored = {f"{role}_{view}": each for (view, role), each in found.networks.items()}
    for label, each in found.variants.items():
        scored["_".join(["student", *VARIANTS[label]])] = each
    columns = {
        "machine": enrolled.machines.series(),
        "part": first_label({**enrolled.parts, **enrolled.excluded}),
        **{name: each.score.round(6) for name, each in {**scored, **found.others}.items()},
        "grad_cam": pd.Series(heat_maps, dtype="str"),
    }
    return predictions_table(enrolled.judge, columns)


def by_severity(enrolled: Enrolled, found: Findings) -> dict[str, Bench]:
    """All test patients, then the non-cases with each class of cases that an index shows."""
    benches, case = {"All cases": enrolled.bench()}, enrolled.y == 1
    everyone = _sample(enrolled, found.student)
    if "ahi" not in everyone.patients:
        return benches
    for label, rows in severity_groups(everyone):
        if (rows & case & enrolled.test).any():
            benches[label] = enrolled.bench(rows | ~case)
    return benches


def machine_check(enrolled: Enrolled, contender: Contender) -> MachineCheck | None:
    return check_machines(_sample(enrolled, contender))


def _sample(enrolled: Enrolled, contender: Contender) -> Sample:
    """Every row, of which the test patients have a score."""
    score = np.where(enrolled.test, contender.score, np.nan)
    judge, referred = enrolled.judge, np.asarray(contender.referred)
    return Sample(enrolled.y == 1, judge.units, score, referred, judge.characteristics())


def _measured(enrolled: Enrolled, contenders: Iterable[Contender]) -> list[Row]:
    rows: list[Row] = []
    for contender in contenders:
        check = machine_check(enrolled, contender)
        within = {_WITHIN.name: check.within if check else None}
        rows.append(enrolled.bench().measure(contender) | within)
    return rows
