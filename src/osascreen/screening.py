"""The main job: from a waiting list to a ranked referral list."""

from collections.abc import Iterable, Sequence
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd

from osascreen.arrays import Array
from osascreen.cohort import CohortLike, as_cohort
from osascreen.cohort.problems import gather, per_row
from osascreen.errors import InputError
from osascreen.outputs import PathLike, output_paths
from osascreen.patients import ImageOptions, Patients, prepare, sources_of
from osascreen.reports.csv_file import write_csv
from osascreen.reports.listing import Listing
from osascreen.risk.builtin import ModelLike, as_model
from osascreen.risk.card import Card
from osascreen.risk.decision import Tier, Triage, decide
from osascreen.risk.model import Prediction
from osascreen.risk.phrases import listed
from osascreen.risk.reasons import cautions, foreign_rate, reasons

FILES = {
    "csv": "screening.csv",
    "xlsx": "screening.xlsx",
    "html": "report.html",
    "json": "screening.json",
}
DEFAULT_FORMATS = ("csv", "xlsx", "html")
_MOSTLY_REFERRED = 0.85


class Screening(Listing):
    """A ranked referral list. `table` has a line for every input row, most urgent first."""

    def __repr__(self) -> str:
        return f"Screening({', '.join(f'{name}={n}' for name, n in self.counts.items())})"

    def save(self, folder: PathLike, formats: str | Iterable[str] = DEFAULT_FORMATS) -> list[Path]:
        """Write the list as any of csv, xlsx, html and json, and return the paths."""
        chosen = as_formats(formats)
        paths = output_paths(folder, [FILES[name] for name in chosen], self.cohort.inputs)
        for name, path in zip(chosen, paths, strict=True):
            if name == "csv":
                write_csv(self.table, path)
            else:
                # Imported on use, so that a plain CSV does not wait for their libraries.
                import_module(f"osascreen.reports.screening_{name}").write(self, path)
        return paths


def as_formats(formats: str | Iterable[str]) -> list[str]:
    names = formats.split(",") if isinstance(formats, str) else formats
    chosen = list(dict.fromkeys(name.strip().lower() for name in names))
    for name in chosen:
        if name not in FILES:
            raise InputError(f'"{name}" is not a format. Choose from {listed(list(FILES))}.')
    return chosen


def screen(
    cohort: CohortLike,
    model: ModelLike = None,
    *,
    ahi: float | None = None,
    sensitivity: float | None = None,
    slots: int | None = None,
    max_wait: int | None = None,
    neck_by_sex: bool = False,
    images: ImageOptions | None = None,
    illustrate: bool = True,
) -> Screening:
    """Decide who should get a sleep study first.

    Without `model`, this uses the built-in one for an `ahi` of 5, 15 (the default) or 30. It was
    fitted on sleep-centre patients in Taipei: elsewhere its ranking holds, but its probabilities
    and thresholds need `calibrate`. It misses lean patients, so ask about symptoms too.

    `slots` marks who gets the next studies. `max_wait` moves whoever has waited more days than
    that to the end of the urgent tier. `illustrate` keeps crops and heat maps for the report.
    """
    if min(slots or 0, max_wait or 0) < 0:
        raise InputError("The number of slots and the maximum wait cannot be negative.")
    fitted = as_model(model, ahi).at_sensitivity(sensitivity)
    with (images or ImageOptions()).workspace() as workspace:
        patients = prepare(
            as_cohort(cohort), sources_of(fitted, workspace), neck_by_sex=neck_by_sex
        )
        illustrations = {
            source.label: source.illustrate(fitted.sources[name].members, patients.cohort.table)
            for name, source in patients.sources.items()
            if illustrate
        }
        values = patients.values_for(fitted)
    prediction = patients.predict(fitted, values)
    triage = decide(patients.facts, patients.scores, prediction, max_wait)
    doubts = cautions(patients.facts, fitted.card, values, ~np.isnan(prediction.excess))
    table = _table(
        patients,
        prediction,
        triage,
        reasons(triage, prediction, fitted, values, max_wait),
        per_row(gather([patients.problems(), doubts]), len(values)),
    )
    if slots is not None:
        table.insert(4, "slot", np.where(triage.rank <= slots, "yes", "no"))
    order = np.argsort(triage.rank, kind="stable")
    return Screening(
        table=table.take(order).reset_index(drop=True),
        order=order,
        notes=[*_notes(fitted.card, values, triage, max_wait, patients), *patients.notes()],
        cohort=patients.cohort,
        scores=patients.scores,
        model=fitted,
        values=values,
        male=patients.male,
        prediction=prediction,
        triage=triage,
        illustrations=illustrations,
    )


def _table(
    patients: Patients, prediction: Prediction, triage: Triage, why: Array, problems: Array
) -> pd.DataFrame:
    scores = patients.scores
    return pd.DataFrame(
        {
            "row": patients.cohort.table["row"],
            "id": patients.cohort["id"],
            "rank": pd.Series(triage.rank).astype("Int64"),
            "decision": triage.decision,
            "probability": prediction.probability.round(4),
            "reasons": why,
            "problems": problems,
            **{name: score.total_text() for name, score in scores.items()},
            **{f"{name}_risk": score.risk_text() for name, score in scores.items()},
        }
    )


def _notes(
    card: Card, values: pd.DataFrame, triage: Triage, max_wait: int | None, patients: Patients
) -> Sequence[str]:
    notes = [card.caveat] if card.caveat else []
    screened = triage.tier[triage.tier != Tier.NOT_SCREENED]
    referred = float(np.mean(screened != Tier.LOWER)) if len(screened) else 0
    if referred > _MOSTLY_REFERRED:
        notes.append(
            f"{referred:.0%} of the screened patients are referred, so go by the rank. To fit the "
            "thresholds to your clinic, run osascreen calibrate on past patients with an AHI."
        )
    if card.foreign_site:
        notes.append(foreign_rate(card))
    if absent := [each.label for each in card.inputs if values[each.name].isna().all()]:
        notes.append(f"The model reads {listed(absent)}, which no patient here has.")
    if max_wait is not None and (undated := int(patients.cohort["referral_date"].isna().sum())):
        notes.append(
            f"The wait is unknown on {undated:,} of the rows, which have no referral date."
        )
    return notes
