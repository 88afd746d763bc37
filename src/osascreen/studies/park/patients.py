"""The tables that describe the patients, and the one that lists them."""

import numpy as np
import pandas as pd

from osascreen.arrays import Array, Bools
from osascreen.cohort.values.numbers import plain_numbers
from osascreen.evaluation.characteristics import PATIENT_LABELS
from osascreen.reports.study_contents import Column, Row, Table
from osascreen.risk.inputs import own_column
from osascreen.scores.stop_bang import ITEMS, POSITIVE_FROM
from osascreen.studies.characteristics import patients_table
from osascreen.studies.park.enrolment import Enrolled
from osascreen.studies.park.run import FEATURES, Run
from osascreen.studies.rows import first_label, predictions_table

# Results of the sleep study that are not our fields. They are described, and never learned from.
_OXIMETRY = {"ODI, events an hour": ("ODI", "3% ODI", "ODI3"), "T90, % of sleep": ("T90", "T90 %")}


def flow(enrolled: Enrolled, published: Run) -> Table:
    steps = {
        "In the data": np.ones_like(enrolled.rows),
        **{f"Left out: {why[0].lower()}{why[1:]}": r for why, r in enrolled.excluded.items()},
        "Analysed": enrolled.rows,
        **{f"Paper's protocol: {part}": r for part, r in _parts(enrolled, published).items()},
    }
    rows: list[Row] = [
        {"step": step, "rows": int(among.sum()), "cases": int((enrolled.y[among] == 1).sum())}
        for step, among in steps.items()
    ]
    columns = [
        Column("step", ""),
        Column("rows", "Rows", "count"),
        Column("cases", "Known cases", "count"),
    ]
    caption = "A row is left out under the first reason that applies."
    return Table("flow", "Who was analysed", caption, columns, rows)


def characteristics(enrolled: Enrolled, name: str, title: str, rows: Bools) -> Table:
    judge, total = enrolled.judge, enrolled.stop_bang
    values = judge.characteristics().reindex(columns=["age", "male", "bmi", "ahi", "neck_cm"])
    labels = {str(each): PATIENT_LABELS[str(each)] for each in values}
    labels["ahi"] = f"{judge.truth.outcome.index.upper()}, events an hour"
    for label, headers in _OXIMETRY.items():
        for header in headers:
            if (text := own_column(judge.patients.cohort, header)) is not None:
                values[label], labels[label] = plain_numbers(text), label
    answers: dict[str, pd.Series | Array] = {
        **{label: enrolled.items[item] == 1 for item, label in zip(ITEMS, FEATURES, strict=False)},
        "STOP-Bang total": total,
        f"STOP-Bang ≥ {POSITIVE_FROM}": total >= POSITIVE_FROM,
    }
    labels |= {label: label for label in answers}
    return patients_table(
        name, title, values.assign(**answers), enrolled.bench(rows).outcome, labels
    )


def predictions(enrolled: Enrolled, published: Run, nested: Run) -> pd.DataFrame:
    scores = {
        "stop_bang": enrolled.stop_bang,
        "paper_photo_score_optimistic": published.photo.score,
        "paper_probability_optimistic": published.fused.score,
        "nested_probability": nested.fused.score,
    }
    columns = {
        "left_out": first_label(enrolled.excluded),
        "paper_part": first_label(_parts(enrolled, published)),
        **{name: np.where(enrolled.rows, each, np.nan).round(6) for name, each in scores.items()},
    }
    return predictions_table(enrolled.judge, columns).astype({"stop_bang": "Int64"})


def _parts(enrolled: Enrolled, published: Run) -> dict[str, Bools]:
    kept, test = published.counted.rows, published.bench.rows
    return {"dropped": enrolled.rows & ~kept, "training": kept & ~test, "test": test}
