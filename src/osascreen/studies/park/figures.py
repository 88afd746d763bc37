"""The paper's Figures 2 to 4, for one protocol."""

from functools import partial

import numpy as np

from osascreen.evaluation import mcnemar, roc_curve, score_density
from osascreen.evaluation.formats import counted, number
from osascreen.reports.plots.agreement import decisions_plot, mcnemar_plot
from osascreen.reports.plots.contributions import shap_heat_map, shap_summary_plot
from osascreen.reports.plots.curves import Trace, roc_plot
from osascreen.reports.plots.densities import density_plot
from osascreen.reports.study_contents import Figure
from osascreen.studies.park.enrolment import Enrolled
from osascreen.studies.park.run import Run
from osascreen.studies.park.tables import CUTOFFS, PAPER_CUTOFF, stop_bang_from, stop_bang_total
from osascreen.studies.performance import Bench, Contender


def figure_2(enrolled: Enrolled, run: Run) -> list[Figure]:
    total, bench = stop_bang_total(enrolled), run.bench
    traces = [t for each in (*run.learners, run.photo, total) if (t := _trace(bench, each))]
    caption = (
        f"{_size(bench)} AUROC in brackets, a dot at each threshold; referring everyone is the "
        "top right corner."
    )
    figures = [Figure(*_named(run, "2A", "ROC curves"), caption, partial(roc_plot, traces))]
    for panel, contender, label in (
        ("2B", total, "STOP-Bang total"),
        ("2C", run.photo, "Photo score"),
        ("2D", run.fused, "Probability from photo and items"),
    ):
        if density := score_density(bench.outcome, contender.score, contender is not total):
            draw = partial(density_plot, density, label)
            figures.append(Figure(*_named(run, panel, label), _size(bench), draw))
    return figures


def figure_3(enrolled: Enrolled, run: Run) -> list[Figure]:
    bench, rows = run.counted, run.counted.rows
    rules = [stop_bang_from(enrolled, cutoff) for cutoff in CUTOFFS]
    decisions = {each.label: np.asarray(each.referred) for each in (*rules, run.fused)}
    first, second = run.fused.label, stop_bang_from(enrolled, PAPER_CUTOFF).label
    test = mcnemar(bench.outcome, decisions[first], decisions[second], bench.units)
    trained = int((rows & ~run.bench.rows).sum())
    size = _size(bench) + (f" The model was trained on {trained:,} of them." if trained else "")
    strips = {label: referred[rows] for label, referred in decisions.items()}
    return [
        Figure(
            *_named(run, "3A", "Each patient's outcome and decisions"),
            size,
            partial(decisions_plot, bench.outcome[rows] == 1, strips),
        ),
        Figure(
            *_named(run, "3B", f"The model against {second}"),
            size,
            partial(mcnemar_plot, test, first, second),
        ),
    ]


def figure_4(run: Run) -> list[Figure]:
    caption = f"{_size(run.bench)} {run.choice}."
    return [
        Figure(*_named(run, panel, title), caption, partial(plot, run.explanation))
        for panel, title, plot in (
            ("4A", "SHAP summary", shap_summary_plot),
            ("4B", "SHAP heat map", shap_heat_map),
        )
    ]


def _named(run: Run, panel: str, title: str) -> tuple[str, str]:
    return f"figure-{panel.lower()}-{run.name}", f"Figure {panel}. {title}. {run.label}"


def _size(bench: Bench) -> str:
    return f"{counted(int(bench.rows.sum()), 'patient')}."


def _trace(bench: Bench, contender: Contender) -> Trace | None:
    curve, rows = roc_curve(bench.outcome, contender.score), bench.rows
    if curve is None:
        return None
    case, point = bench.outcome[rows] == 1, None
    if contender.referred is not None:
        referred = contender.referred[rows]
        point = (float(referred[~case].mean()), float(referred[case].mean()))
    return Trace(contender.label, curve, f"({number(bench.auroc(contender.score))})", point)
