"""The tables of performance. Each ends with "clinical only" and "refer everyone"."""

from collections.abc import Sequence

import numpy as np

from osascreen.evaluation import mcnemar_by_class
from osascreen.evaluation.estimates import proportion
from osascreen.evaluation.groupings import GROUPING_LABELS, groupings
from osascreen.evaluation.sample import Sample
from osascreen.evidence import Verdict
from osascreen.reports.study_contents import Cell, Column, Row, Table
from osascreen.studies.eviosahs.arms import Arm, Results
from osascreen.studies.performance import METRIC_COLUMNS, Contender

_METRICS = [METRIC_COLUMNS[name] for name in ("accuracy", "sensitivity", "specificity", "f1")]
_MISSED = Column("false_negative_rate", "False-negative rate", "percent")
_CHANGED = {"accuracy": "Accuracy", "sensitivity": "Sensitivity", "specificity": "Specificity"}
_COLUMNS = [
    Column("screener", ""),
    *_METRICS,
    _MISSED,
    Column("unknown", "Unknown", "count"),
    Column("exam", "Exam"),
    Column("positive", "Positive", "count"),
    Column("negative", "Negative", "count"),
    Column("true_positives", "Cases found", "count"),
    Column("false_negatives", "Cases missed", "count"),
    Column("true_negatives", "Non-cases cleared", "count"),
    Column("false_positives", "Non-cases not cleared", "count"),
    *(
        Column(f"{name}_change", f"{label}, change", "difference")
        for name, label in _CHANGED.items()
    ),
    Column("flipped", "Flipped verdicts", "count"),
    Column("new_observations", "Observations changed", "percent"),
    Column("only_eviosahs_right", "Only EviOSAHS right", "count"),
    Column("only_other_right", "Only this one right", "count"),
    Column("p", "McNemar p", "p"),
    Column("p_cases", "p in cases", "p"),
    Column("p_non_cases", "p in non-cases", "p"),
]
_BY_NAME = {column.name: column for column in _COLUMNS}
_SCORING = "An unknown verdict counts as wrong. 95% intervals are under each figure."
_CHANGES = "A change is from EviOSAHS, as a share: −0.050 is 5 points lower."


def summary(results: Results) -> Table:
    arms, names = (
        [results.published, *results.baselines],
        "sensitivity specificity accuracy unknown",
    )
    return _table(results, "summary", "In brief", _SCORING, arms, names)


def methods(results: Results) -> Table:
    names = "accuracy sensitivity specificity f1 false_negative_rate unknown exam"
    return _table(results, "table-4", "Table 4. The methods", _SCORING, results.methods, names)


def verdicts(results: Results) -> Table:
    names = (
        "positive negative unknown true_positives false_negatives true_negatives false_positives "
        "specificity"
    )
    title = "Verdicts and errors"
    return _table(results, "verdicts", title, _SCORING, results.methods, names)


def paired(results: Results) -> Table:
    names = "only_eviosahs_right only_other_right p p_cases p_non_cases sensitivity specificity"
    caption = (
        "Exact two-sided tests against EviOSAHS, not adjusted for their number. In cases the test "
        "compares sensitivity, and in non-cases specificity."
    )
    return _table(results, "mcnemar", "McNemar's tests", caption, results.methods, names)


def ablations(results: Results) -> Table:
    names = (
        "accuracy sensitivity specificity f1 false_negative_rate unknown accuracy_change "
        "sensitivity_change p"
    )
    arms = [results.published, *results.ablations, *results.baselines]
    return _table(results, "table-5", "Table 5. Ablations", f"{_SCORING} {_CHANGES}", arms, names)


def controls(results: Results) -> Table:
    names = (
        "flipped new_observations accuracy sensitivity specificity f1 accuracy_change "
        "sensitivity_change specificity_change p"
    )
    caption = f"A verdict has flipped if it differs from that of EviOSAHS. {_SCORING} {_CHANGES}"
    arms = [results.published, *results.controls, *results.baselines]
    return _table(results, "controls", "Other photos", caption, arms, names)


def subgroups(results: Results) -> Table:
    enrolled = results.enrolled
    case, units = enrolled.case, enrolled.bench.units
    arms = [results.published, *results.baselines]
    patients = enrolled.judge.characteristics().iloc[enrolled.positions]
    sample = Sample(case, units, np.full(len(case), np.nan), arms[0].referred(case), patients)
    groups = {"All": np.ones_like(case)} | {
        f"{GROUPING_LABELS[name]}: {label}": among
        for name, found in groupings(sample).items()
        if name != "machine"
        for label, among in found
    }
    rows: list[Row] = []
    for label, among in groups.items():
        cases, others = among & case, among & ~case
        row: dict[str, Cell] = {"subgroup": label}
        row |= {"cases": int(cases.sum()), "non_cases": int(others.sum())}
        for arm in arms:
            cleared = ~arm.referred(case)
            row[f"{arm.name}_false_negative_rate"] = proportion(cleared[cases], units[cases])
            row[f"{arm.name}_specificity"] = proportion(cleared[others], units[others])
        rows.append(row)
    columns = [
        Column("subgroup", ""),
        Column("cases", "Cases", "count"),
        Column("non_cases", "Non-cases", "count"),
        *(
            Column(f"{arm.name}_{name}", f"{arm.label}: {heading}", "percent")
            for arm in arms
            for name, heading in (("false_negative_rate", "missed"), ("specificity", "specificity"))
        ),
    ]
    caption = f'"Missed" is the false-negative rate. {_SCORING}'
    return Table("subgroups", "False-negative rates by subgroup", caption, columns, rows)


def _table(
    results: Results, name: str, title: str, caption: str, arms: Sequence[Arm], names: str
) -> Table:
    columns = [_BY_NAME[each] for each in ("screener", *names.split())]
    return Table(name, title, caption, columns, [_row(results, arm) for arm in arms])


def _row(results: Results, arm: Arm) -> Row:
    bench, case = results.enrolled.bench, results.enrolled.case
    referred = arm.referred(case)
    row = bench.measure(Contender.rule(arm.label, referred))
    counted = {
        **{str(verdict): arm.said(verdict) for verdict in Verdict},
        "true_positives": case & referred,
        "false_negatives": case & ~referred,
        "true_negatives": ~case & ~referred,
        "false_positives": ~case & referred,
    }
    row |= {name: int(among.sum()) for name, among in counted.items()}
    row["exam"] = arm.exam
    return row if arm is results.published else row | _against_published(results, arm)


def _against_published(results: Results, arm: Arm) -> dict[str, Cell]:
    bench, case = results.enrolled.bench, results.enrolled.case
    ours, theirs = (each.referred(case) for each in (results.published, arm))
    tests = mcnemar_by_class(bench.outcome, ours.astype(float), theirs.astype(float), bench.units)
    gain = (theirs == case).astype(float) - (ours == case)
    pairs = list(zip(results.published.evidence, arm.evidence, strict=True))
    changed = [
        one.observation != other.observation
        for first, second in pairs
        for one, other in zip(first.cards, second.cards, strict=False)
    ]
    return {
        "accuracy_change": float(gain.mean()),
        "sensitivity_change": float(gain[case].mean()),
        "specificity_change": float(gain[~case].mean()),
        "flipped": sum(first.verdict is not second.verdict for first, second in pairs),
        "new_observations": float(np.mean(changed)) if changed else None,
        "only_eviosahs_right": tests.overall.only_first_right,
        "only_other_right": tests.overall.only_second_right,
        "p": tests.overall.p,
        "p_cases": tests.cases.p,
        "p_non_cases": tests.non_cases.p,
    }
