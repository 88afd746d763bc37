"""The paper's figures, but for its diagram of the networks."""

from dataclasses import replace
from functools import partial

import numpy as np
from PIL import Image

from osascreen.evaluation.confusion import confusion_matrix
from osascreen.evaluation.formats import counted
from osascreen.images.drawing import encoded
from osascreen.reports.plots.curves import roc_plot
from osascreen.reports.plots.machines import histograms_plot, scores_by_machine_plot
from osascreen.reports.plots.panels import confusions_plot, pictures_plot
from osascreen.reports.study_contents import Figure
from osascreen.studies.kim.enrolment import Enrolled
from osascreen.studies.kim.experiments import Findings
from osascreen.studies.kim.tables import VIEW_LABELS, by_severity


def figures_1_and_2(enrolled: Enrolled, found: Findings) -> list[Figure]:
    machines, rows = enrolled.machines, enrolled.rows
    means = {
        label: encoded(Image.fromarray(found.mean_pictures[view].round().astype(np.uint8)))
        for view, label in VIEW_LABELS.items()
    }
    return [
        Figure(
            *_named("1", "Intensity histograms"),
            "The mean of each machine's X-rays, after their greys were stretched to one range.",
            partial(histograms_plot, machines.series()[rows], machines.histograms[rows]),
        ),
        Figure(
            *_named("2", "The mean X-ray, before and after cropping"),
            f"Of {counted(int(rows.sum()), 'patient')}. The sharper it is, the better they align.",
            partial(pictures_plot, means),
        ),
    ]


def figure_4(enrolled: Enrolled, found: Findings) -> list[Figure]:
    baseline, teacher, student = found.cropped
    panels = zip("ABCD", (baseline, student, teacher, found.others["default"]), strict=True)
    machine = enrolled.machines.series()
    return [
        Figure(
            *_named(f"4{panel}", f"Scores by machine and class: {each.label}"),
            "Each dot is a test patient, and each bar a median.",
            partial(scores_by_machine_plot, machine, enrolled.y, each.score, "Score"),
        )
        for panel, each in panels
    ]


def figure_5a(enrolled: Enrolled, found: Findings) -> Figure:
    traces = enrolled.bench().traces(*found.cropped[::-1], *found.others.values())
    caption = "On the test patients, cropped. AUROC in brackets, a dot at each decision."
    return Figure(*_named("5A", "ROC curves"), caption, partial(roc_plot, traces))


def figures_5b_and_6(enrolled: Enrolled, found: Findings) -> list[Figure]:
    benches, student = by_severity(enrolled, found), found.student
    traces = [t for label, on in benches.items() for t in on.traces(replace(student, label=label))]
    referred = np.asarray(student.referred, dtype=float)
    matrices = {
        label: matrix
        for label, bench in benches.items()
        if (matrix := confusion_matrix(bench.outcome[bench.rows] == 1, referred[bench.rows]))
    }
    caption = "The student, on each class of cases against all non-cases."
    dotted = f"{caption} A dot marks its decision."
    return [
        Figure(*_named("5B", "ROC curves by severity"), dotted, partial(roc_plot, traces)),
        Figure(*_named("6", "Confusion by severity"), caption, partial(confusions_plot, matrices)),
    ]


def figure_7(found: Findings) -> list[Figure]:
    """None where too few were tested for an average to hide each patient."""
    maps = {f"{each.label} (n = {each.patients:,})": each.jpeg for each in found.maps}
    caption = (
        "The student's, on the test patients, registered on their landmarks. Red raised the cases' "
        "scores and blue lowered the non-cases'. The stronger half of each map is tinted."
    )
    figure = Figure(*_named("7", "Average Grad-CAM"), caption, partial(pictures_plot, maps))
    return [figure] if maps else []


def _named(panel: str, title: str) -> tuple[str, str]:
    return f"figure-{panel.lower()}", f"Figure {panel}. {title}"
