"""The paper's Figures 4 to 6. Each is drawn from a table, so the two cannot disagree."""

import math
from collections.abc import Mapping, Sequence
from functools import partial

from osascreen.evaluation import Estimate
from osascreen.evidence import Direction, Visibility
from osascreen.reports.plots.bars import Scale, bars_plot
from osascreen.reports.study_contents import Cell, Figure, Row, Table


def figure_4(verdicts: Table, paired: Table) -> list[Figure]:
    said = {"positive": "Positive", "negative": "Negative", "unknown": "Unknown"}
    errors = {"false_negatives": "Cases missed", "false_positives": "Non-cases not cleared"}
    sides = {
        "only_other_right": "Only this one right",
        "only_eviosahs_right": "Only EviOSAHS right",
    }
    return [
        _figure("4A", "Verdicts", verdicts, verdicts.rows, said, "Patients"),
        _figure("4B", "Errors", verdicts, verdicts.rows, errors, "Patients"),
        _figure("4C", "Disagreements", paired, paired.rows[1:], sides, "Patients", stacked=False),
    ]


def figure_5a(audit: Table) -> list[Figure]:
    seen = {f"visibility_{each}": each.capitalize() for each in Visibility}
    cards = {f"cards_{each}": each.capitalize() for each in Direction}
    return [
        _figure("5A-1", "Visibility", audit, audit.rows, seen, "Observations", "share"),
        _figure("5A-2", "Cards by region", audit, audit.rows, cards, "Cards", "share"),
    ]


def figure_5bc(controls: Table) -> list[Figure]:
    rows = [row for row in controls.rows if row.get("new_observations") is not None]
    names = ("accuracy", "sensitivity", "specificity")
    changes = {f"{name}_change": name.capitalize() for name in names}
    axis = "Change from EviOSAHS"
    return [
        _figure("5B", "Performance", controls, rows, changes, axis, "change", stacked=False),
        _figure("5C", "Flipped verdicts", controls, rows, {"flipped": "Flipped"}, "Patients"),
    ]


def figure_6(subgroups: Table, counts: Table) -> list[Figure]:
    missed = {"eviosahs_false_negative_rate": "Missed"}
    with_cases = [row for row in subgroups.rows if row["cases"]]
    cards = {str(each): each.capitalize() for each in Direction}
    occurring = [row for row in counts.rows if row["patients"]]
    return [
        _figure(
            "6A", "Cases missed", subgroups, with_cases, missed, "False-negative rate", "share"
        ),
        _figure("6B", "Cards by kind of verdict", counts, occurring, cards, "Cards", "mean"),
    ]


def _figure(
    panel: str,
    title: str,
    table: Table,
    rows: Sequence[Row],
    series: Mapping[str, str],
    axis: str,
    scale: Scale = "count",
    stacked: bool = True,
) -> Figure:
    labels = [table.columns[0].text(row) for row in rows]
    values = {label: [_number(row.get(name)) for row in rows] for name, label in series.items()}
    draw = partial(bars_plot, labels, values, axis, scale, stacked)
    caption = f"From {table.name}.csv."
    return Figure(f"figure-{panel.lower()}", f"Figure {panel}. {title}", caption, draw)


def _number(cell: Cell) -> float:
    value = cell.value if isinstance(cell, Estimate) else cell
    return math.nan if value is None else float(value)
