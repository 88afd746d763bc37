"""The paper's Figures 2 to 4, for one protocol."""

from functools import partial

import numpy as np

from osascreen.evaluation import mcnemar, score_density
from osascreen.evaluation.formats import counted
from osascreen.reports.plots.agreement import decisions_plot, mcnemar_plot
from osascreen.reports.plots.contributions import shap_heat_map, shap_summary_plot
from osascreen.reports.plots.curves import roc_plot
from osascreen.reports.plots.densities import density_plot
from osascreen.reports.study_contents import Figure
from osascreen.studies.park.enrolment import Enrolled
from osascreen.studies.park.run import Run
from osascreen.studies.park.tables import CUTOFFS, PAPER_CUTOFF
from osascreen.studies.performance import Bench


def figure_2(enrolled: Enrolled, run: Run) -> list[Figure]:
    total, bench = enrolled.stop_bang_total(), run.bench
    traces = bench.traces(*run.learners, run.photo, total)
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
    rules = [enrolled.stop_bang_from(cutoff) for cutoff in CUTOFFS]
    decisions = {each.label: np.asarray(each.referred) for each in (*rules, run.fused)}
    first, second = run.fused.label, enrolled.stop_bang_from(PAPER_CUTOFF).label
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
