"""The study's tables. Each gives the paper's protocol, then the nested estimate."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pandas as pd

from osascreen.arrays import Array, Bools
from osascreen.cohort.values.numbers import plain_numbers
from osascreen.evaluation import compare_aurocs, mcnemar_by_class
from osascreen.evaluation.characteristics import PATIENT_LABELS
from osascreen.evaluation.formats import percent
from osascreen.reports.study_contents import Column, Row, Table
from osascreen.risk.inputs import own_column
from osascreen.scores.stop_bang import ITEMS, POSITIVE_FROM
from osascreen.studies.characteristics import patients_table
from osascreen.studies.park.enrolment import Enrolled
from osascreen.studies.park.run import FEATURES, Run
from osascreen.studies.performance import METRIC_COLUMNS, Contender

CUTOFFS = (3, 4, 5)
PAPER_CUTOFF = 4
_PROTOCOL = Column("protocol", "Protocol", "group")
_SCREENER = Column("screener", "")
_INTERVALS = "Intervals are 95%, from 1,000 resamples of patients."
# Results of the sleep study that are not our fields. They are described, and never learned from.
_OXIMETRY = {"ODI, events an hour": ("ODI", "3% ODI", "ODI3"), "T90, % of sleep": ("T90", "T90 %")}


def stop_bang_from(enrolled: Enrolled, cutoff: int) -> Contender:
    return Contender.rule(f"STOP-Bang ≥ {cutoff}", enrolled.stop_bang >= cutoff)


def stop_bang_total(enrolled: Enrolled) -> Contender:
    return Contender("STOP-Bang total", enrolled.stop_bang)


def summary(enrolled: Enrolled, runs: Sequence[Run]) -> Table:
    columns = [METRIC_COLUMNS[name] for name in ("patients", "auroc", "sensitivity", "specificity")]
    rows = _measured(runs, lambda run: [run.fused, stop_bang_from(enrolled, PAPER_CUTOFF)])
    return Table("summary", "In brief", _INTERVALS, [_PROTOCOL, _SCREENER, *columns], rows)


def optimism(published: Run, nested: Run) -> Table:
    bench = published.bench
    rows: list[Row] = []
    for theirs, ours in zip(
        *((r.fused, r.photo, r.items) for r in (published, nested)), strict=True
    ):
        test = compare_aurocs(bench.outcome, theirs.score, ours.score, bench.units)
        rows.append(
            {
                "screener": ours.label,
                "patients": test.patients,
                "paper_auroc_optimistic": test.first,
                "nested_auroc": test.second,
                "optimism": test.difference,
                "p": test.p,
            }
        )
    columns = [
        _SCREENER,
        METRIC_COLUMNS["patients"],
        Column("paper_auroc_optimistic", "AUROC, paper's protocol", "number"),
        Column("nested_auroc", "AUROC, nested", "number"),
        Column("optimism", "Optimism", "difference"),
        Column("p", "p", "p"),
    ]
    caption = (
        "Both protocols on the paper's test patients, so that an easy or a hard test set cancels "
        "out. The 95% interval and p are from DeLong's paired test."
    )
    return Table("optimism", "The optimism in AUROC", caption, columns, rows)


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


def learners(runs: Sequence[Run]) -> Table:
    caption = (
        f"Each learner reads the photo score and the eight items. {_INTERVALS} Thresholds are at "
        "Youden's index; a nested one is the median over the patients' folds."
    )
    rows = _measured(runs, lambda run: run.learners)
    columns = [_PROTOCOL, _SCREENER, *METRIC_COLUMNS.values()]
    return Table("table-2", "Table 2. The four learners", caption, columns, rows)


def inputs(enrolled: Enrolled, runs: Sequence[Run]) -> Table:
    scores = [stop_bang_total(enrolled), *(stop_bang_from(enrolled, each) for each in CUTOFFS)]
    rows = _measured(runs, lambda run: [run.fused, run.photo, run.items, *scores])
    choices = " ".join(f"{run.label}: {run.choice}." for run in runs)
    caption = (
        f"The learner for photo and items. {choices} As in the paper, its protocol gives the items "
        "alone to a random forest, and the AUROC at one STOP-Bang cut-off is that of the yes or "
        f"no, not of the total. {_INTERVALS}"
    )
    columns = [_PROTOCOL, _SCREENER, *METRIC_COLUMNS.values()]
    return Table("table-3", "Table 3. The photo, the items and both", caption, columns, rows)


def ratios(enrolled: Enrolled, runs: Sequence[Run]) -> Table:
    rows: list[Row] = []
    for run in runs:
        for ratio, (bench, fused) in run.ratios.items():
            place = {"protocol": run.label, "undersampling": ratio}
            mean = float(np.nanmean(fused.score[enrolled.rows]))
            rows.append({**place, **bench.measure(fused), "mean_probability": mean})
            rows.append({**place, **bench.measure(bench.everyone())})
    columns = [
        _PROTOCOL,
        _SCREENER,
        Column("undersampling", "Ratio"),
        *(column for name, column in METRIC_COLUMNS.items() if name != "threshold"),
        Column("mean_probability", "Mean probability", "percent"),
    ]
    caption = (
        "The learner chosen at 1:1, refitted at each ratio. A class already within a ratio is not "
        "thinned. The mean probability is over every analysed patient who has one, and should be "
        f"near the share of cases, {percent(float(enrolled.y[enrolled.rows].mean()))}."
    )
    return Table("undersampling", "Each ratio", caption, columns, rows)


def discordance(enrolled: Enrolled, runs: Sequence[Run]) -> Table:
    rows: list[Row] = []
    for run in runs:
        for rule in (stop_bang_from(enrolled, cutoff) for cutoff in CUTOFFS):
            decisions = (np.asarray(each.referred, float) for each in (run.fused, rule))
            tests = mcnemar_by_class(
                run.counted.outcome, next(decisions), next(decisions), run.counted.units
            )
            groups = {"All": tests.overall, "Cases": tests.cases, "Non-cases": tests.non_cases}
            rows += [
                {
                    "protocol": run.label,
                    "against": rule.label,
                    "among": among,
                    "both_right": test.both_right,
                    "only_model_right": test.only_first_right,
                    "only_stop_bang_right": test.only_second_right,
                    "both_wrong": test.both_wrong,
                    "index": test.statistic,
                    "p": test.p,
                }
                for among, test in groups.items()
            ]
    columns = [
        _PROTOCOL,
        Column("against", "Against"),
        Column("among", "Among"),
        Column("both_right", "Both right", "count"),
        Column("only_model_right", "Only the model right", "count"),
        Column("only_stop_bang_right", "Only STOP-Bang right", "count"),
        Column("both_wrong", "Both wrong", "count"),
        Column("index", "Index", "number"),
        Column("p", "Exact p", "p"),
    ]
    caption = "The index is (b − c)² ÷ (b + c), of the two counts where only one is right."
    return Table("figure-3-mcnemar", "McNemar's test at each cut-off", caption, columns, rows)


def importance(runs: Sequence[Run]) -> Table:
    rows: list[Row] = [
        {"protocol": run.label, "input": run.explanation.features[at], "mean_absolute_shap": size}
        for run in runs
        for at, size in run.explanation.importance()
    ]
    columns = [
        _PROTOCOL,
        Column("input", ""),
        Column("mean_absolute_shap", "Mean absolute SHAP value", "number"),
    ]
    return Table("figure-4-importance", "Each input's weight", "In logits.", columns, rows)


def predictions(enrolled: Enrolled, published: Run, nested: Run) -> pd.DataFrame:
    """A line for every input row, so that any figure can be checked."""
    patients = enrolled.judge.patients
    parts = _parts(enrolled, published)
    scores = {
        "stop_bang": enrolled.stop_bang,
        "paper_photo_score_optimistic": published.photo.score,
        "paper_probability_optimistic": published.fused.score,
        "nested_probability": nested.fused.score,
    }
    return pd.DataFrame(
        {
            "row": patients.cohort.table["row"],
            "id": patients.cohort["id"],
            "outcome": pd.Series(enrolled.y).astype("Int64"),
            "left_out": np.select(list(enrolled.excluded.values()), list(enrolled.excluded), ""),
            "paper_part": np.select(list(parts.values()), list(parts), ""),
            **{
                name: np.where(enrolled.rows, each, np.nan).round(6)
                for name, each in scores.items()
            },
            "problems": patients.problems().groupby(level=0).agg(" ".join),
        }
    ).astype({"stop_bang": "Int64"})


def _parts(enrolled: Enrolled, published: Run) -> dict[str, Bools]:
    kept, test = published.counted.rows, published.bench.rows
    return {"dropped": enrolled.rows & ~kept, "training": kept & ~test, "test": test}


def _measured(runs: Sequence[Run], contenders: Callable[[Run], Iterable[Contender]]) -> list[Row]:
    """Each protocol's contenders, and then "refer everyone" on the same patients."""
    return [
        {"protocol": run.label, **run.bench.measure(each)}
        for run in runs
        for each in (*contenders(run), run.bench.everyone())
    ]
