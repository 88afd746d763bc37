"""What the published pipeline's observations and cards were like, and who was analysed."""

from dataclasses import asdict, fields

import numpy as np
import pandas as pd

from osascreen.evaluation.characteristics import PATIENT_LABELS
from osascreen.evidence import Card, Direction, Target, Verdict, Visibility
from osascreen.evidence.clinical import Clinical
from osascreen.reports.study_contents import Cell, Column, Row, Table
from osascreen.studies.characteristics import patients_table
from osascreen.studies.eviosahs.arms import Results
from osascreen.studies.eviosahs.enrolment import Enrolled

_DESCRIBED = [field.name for field in fields(Clinical)]


def flow(enrolled: Enrolled) -> Table:
    left_out = {f"Left out: {why.lower()}": int(r.sum()) for why, r in enrolled.excluded.items()}
    steps = {"In the data": len(enrolled.judge.units), **left_out, "Analysed": len(enrolled.fronts)}
    rows: list[Row] = [{"step": step, "rows": count} for step, count in steps.items()]
    caption = "predictions.csv gives each row's reason, which is the first that applies."
    columns = [Column("step", ""), Column("rows", "Rows", "count")]
    return Table("flow", "Who was analysed", caption, columns, rows)


def patients(enrolled: Enrolled) -> Table:
    values = enrolled.judge.characteristics().iloc[enrolled.positions]
    labels = {name: PATIENT_LABELS[name] for name in _DESCRIBED}
    title = "Table 2. The clinical fields"
    return patients_table("table-2", title, values, enrolled.bench.outcome, labels)


def observations(results: Results) -> Table:
    cards = [card for each in results.published.evidence for card in each.cards]
    regions = {t.label.capitalize(): [card for card in cards if card.target is t] for t in Target}
    rows = [_audited(label, found) for label, found in (regions | {"All": cards}).items()]
    columns = [
        Column("region", ""),
        Column("questions", "Questions", "count"),
        Column("usable", "Usable replies", "percent"),
        *(Column(f"visibility_{v}", f"Visibility {v}", "percent") for v in Visibility),
        Column("distinct", "Distinct observations", "count"),
        *(Column(f"cards_{d}", f"Cards: {d}", "percent") for d in Direction),
        Column("sided_unseen", "Unseen, yet support or against", "count"),
    ]
    caption = (
        "A reply that could not be used counts as uncertain. This is no test of whether an "
        "observation is true: osascreen exam is. Few distinct observations mean that the observer "
        "says the same of everyone."
    )
    return Table("visual-audit", "Visual audit", caption, columns, rows)


def _audited(label: str, cards: list[Card]) -> Row:
    said = [card.observation for card in cards if card.observation]
    visibilities, directions = [c.visibility for c in cards], [c.direction for c in cards]
    return {
        "region": label,
        "questions": len(cards),
        "usable": len(said) / len(cards),
        **{f"visibility_{each}": visibilities.count(each) / len(cards) for each in Visibility},
        "distinct": len(set(said)),
        **{f"cards_{each}": directions.count(each) / len(cards) for each in Direction},
        "sided_unseen": sum(c.visibility is Visibility.UNCERTAIN and c.weight != 0 for c in cards),
    }


def card_counts(results: Results) -> Table:
    published, case = results.published, results.enrolled.case
    positive, negative = published.said(Verdict.POSITIVE), published.said(Verdict.NEGATIVE)
    groups = {
        "False positives": positive & ~case,
        "False negatives": negative & case,
        "True positives": positive & case,
        "True negatives": negative & ~case,
        "Unknown verdicts": published.said(Verdict.UNKNOWN),
    }
    counts = pd.DataFrame([asdict(each.counts) for each in published.evidence])
    reported = [(each.adjudication.reported_counts, each.counts) for each in published.evidence]
    miscounted = np.array([said not in (None, true) for said, true in reported])
    rows: list[Row] = []
    for label, among in groups.items():
        row: dict[str, Cell] = {"verdicts": label, "patients": int(among.sum())}
        if among.any():
            row |= {str(name): float(mean) for name, mean in counts[among].mean().items()}
        rows.append(row | {"miscounted": int(miscounted[among].sum())})
    columns = [
        Column("verdicts", ""),
        Column("patients", "Patients", "count"),
        *(Column(each, each.capitalize(), "number") for each in map(str, Direction)),
        Column("miscounted", "Miscounted by the adjudicator", "count"),
    ]
    caption = "The mean number of cards of each kind, out of seven."
    return Table("card-counts", "Cards in the errors", caption, columns, rows)
