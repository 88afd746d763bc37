"""The tables of performance. Each gives the paper's protocol, then the nested estimate."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from osascreen.evaluation import compare_aurocs, mcnemar_by_class
from osascreen.evaluation.formats import percent
from osascreen.reports.study_contents import Column, Row, Table
from osascreen.studies.park.enrolment import Enrolled
from osascreen.studies.park.run import Run
from osascreen.studies.performance import METRIC_COLUMNS, Contender

CUTOFFS = (3, 4, 5)
PAPER_CUTOFF = 4
_PROTOCOL = Column("protocol", "Protocol", "group")
_SCREENER = Column("screener", "")
_INTERVALS = "Intervals are 95%, from 1,000 resamples of patients."


def summary(enrolled: Enrolled, runs: Sequence[Run]) -> Table:
    columns = [METRIC_COLUMNS[name] for name in ("patients", "auroc", "sensitivity", "specificity")]
    rows = _measured(runs, lambda run: [run.fused, enrolled.stop_bang_from(PAPER_CUTOFF)])
    return Table("summary", "In brief", _INTERVALS, [_PROTOCOL, _SCREENER, *columns], rows)


def optimism(published: Run, nested: Run) -> Table:
    bench = published.bench
    rows: list[Row] = []
    for theirs, ours in zip(published.by_inputs, nested.by_inputs, strict=True):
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


def learners(runs: Sequence[Run]) -> Table:
    caption = (
        f"Each learner reads the photo score and the eight items. {_INTERVALS} Thresholds are at "
        "Youden's index; a nested one is the median over the patients' folds."
    )
    rows = _measured(runs, lambda run: run.learners)
    columns = [_PROTOCOL, _SCREENER, *METRIC_COLUMNS.values()]
    return Table("table-2", "Table 2. The four learners", caption, columns, rows)


def inputs(enrolled: Enrolled, runs: Sequence[Run]) -> Table:
    scores = [enrolled.stop_bang_total(), *(enrolled.stop_bang_from(each) for each in CUTOFFS)]
    rows = _measured(runs, lambda run: [*run.by_inputs, *scores])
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
        for rule in (enrolled.stop_bang_from(cutoff) for cutoff in CUTOFFS):
            ours, theirs = (np.asarray(each.referred, float) for each in (run.fused, rule))
            tests = mcnemar_by_class(run.counted.outcome, ours, theirs, run.counted.units)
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


def _measured(runs: Sequence[Run], contenders: Callable[[Run], Iterable[Contender]]) -> list[Row]:
    """Each protocol's contenders, and then "refer everyone" on the same patients."""
    return [
        {"protocol": run.label, **run.bench.measure(each)}
        for run in runs
        for each in (*contenders(run), run.bench.everyone())
    ]
