"""The main job: from a waiting list to a ranked referral list."""

from collections.abc import Iterable, Sequence
from importlib import import_module
from pathlib import Path
from typing import Literal

import numpy as np

from osascreen.cohort import CohortLike, as_cohort
from osascreen.cohort.notes import unread_note
from osascreen.cohort.problems import gather, per_row
from osascreen.errors import InputError
from osascreen.evidence.account import EvidenceOptions
from osascreen.outputs import PathLike, output_paths, together
from osascreen.patients import ImageOptions, Patients, model_files, prepare
from osascreen.reports import screening_cards
from osascreen.reports.csv_file import write_csv
from osascreen.reports.listing import Listing
from osascreen.risk.builtin import ModelLike, as_model
from osascreen.risk.card import Card
from osascreen.risk.decision import Tier, Triage, decide
from osascreen.risk.inputs import Values
from osascreen.risk.phrases import listed
from osascreen.risk.reasons import SCORE_ONLY, cautions, foreign_rate, reasons
from osascreen.screening_evidence import Cards, open_sources

FILES = {
    "csv": "screening.csv",
    "xlsx": "screening.xlsx",
    "html": "report.html",
    "json": "screening.json",
    "fhir": "screening.fhir.json",
    "patients": "patient-reports.html",
}
DEFAULT_FORMATS = ("csv", "xlsx", "html")
CARDS_FILE = "cards.jsonl"
MOST_WORKBOOK_ROWS = 1_048_575
"""What a sheet holds under its header."""
_MOSTLY_REFERRED = 0.85


class Screening(Listing):
    """A ranked referral list. `table` has a line for every input row, most urgent first."""

    def __repr__(self) -> str:
        return f"Screening({', '.join(f'{name}={n}' for name, n in self.counts.items())})"

    def save(self, folder: PathLike, formats: str | Iterable[str] = DEFAULT_FORMATS) -> list[Path]:
        """Write the list in any of the formats in `FILES`, and return the paths.

        Evidence cards, if there are any, also go to `cards.jsonl`.
        """
        files = {name: FILES[name] for name in as_formats(formats)}
        require_room(len(self.cohort), files)
        if self.accounts:
            files["cards"] = CARDS_FILE
        paths = output_paths(folder, files.values(), [*self.cohort.inputs, *self.other_inputs])
        with together(folder):
            for name, path in zip(files, paths, strict=True):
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


def require_room(rows: int, formats: Iterable[str]) -> None:
    if "xlsx" in formats and rows > MOST_WORKBOOK_ROWS:
        raise InputError(
            f"A workbook holds {MOST_WORKBOOK_ROWS:,} rows, and this list has {rows:,}. "
            "Leave xlsx out, as in --format csv,html."
        )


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
    evidence: bool | EvidenceOptions = False,
    decide_by: Literal["model", "evidence"] = "model",
) -> Screening:
    """Decide who should get a sleep study first.

    Without `model`, this uses the built-in one for an `ahi` of 5, 15 (the default) or 30. It was
    fitted on sleep-centre patients in Taipei: elsewhere its ranking holds, but its probabilities
    and thresholds need `calibrate`. It misses lean patients, so ask about symptoms too.

    `slots` marks who gets the next studies. `max_wait` moves whoever has waited more days than
    that to the end of the urgent tier. `illustrate` keeps crops and heat maps for the report.

    `evidence` adds seven cards from each front photo: measured on it, or written by the language
    models in `EvidenceOptions`. They change no decision unless `decide_by` is "evidence".
    """
    if min(slots or 0, max_wait or 0) < 0:
        raise InputError("The number of slots and the maximum wait cannot be negative.")
    fitted = as_model(model, ahi).at_sensitivity(sensitivity)
    listed_cohort, images = as_cohort(cohort), images or ImageOptions()
    options = EvidenceOptions() if evidence is True else evidence or None
    with images.workspace() as workspace:
        sources, writer = open_sources(fitted, options, listed_cohort, workspace)
        _check_decider(decide_by, has_cards=writer is not None)
        patients = prepare(listed_cohort, sources, neck_by_sex=neck_by_sex)
        illustrations = {
            source.label: source.illustrate(fitted.sources[name].members, patients.cohort.table)
            for name, source in patients.sources.items()
            if illustrate
        }
        cards = Cards.write(writer, patients, workspace)
        values = patients.values_for(fitted)
    prediction = patients.predict(fitted, values)
    verdicts = screening_cards.verdicts(cards.accounts) if decide_by == "evidence" else None
    triage = decide(patients.facts, patients.scores, prediction, max_wait, verdicts)
    doubts = cautions(patients.facts, fitted.card, values, ~np.isnan(prediction.excess))
    why = reasons(triage, prediction, fitted, values, max_wait)
    found = gather([patients.problems(), doubts, cards.problems])
    read = [*model_files(model), images.boxes, options.exam if options else None]
    return Screening(
        order=triage.rank.argsort(kind="stable"),
        notes=[
            *screening_cards.notes(cards.accounts, triage, fitted),
            *cards.notes,
            *_notes(fitted.card, values, triage, max_wait, patients),
            *patients.notes(cards.fields),
        ],
        cohort=patients.cohort,
        scores=patients.scores,
        model=fitted,
        values=values,
        male=patients.male,
        prediction=prediction,
        triage=triage,
        reasons=screening_cards.cautioned(why, cards.accounts, triage),
        problems=per_row(found, len(listed_cohort)),
        illustrations=illustrations,
        accounts=cards.accounts,
        slots=slots,
        other_inputs=[Path(path).absolute() for path in read if path],
    )


def _check_decider(decide_by: str, *, has_cards: bool) -> None:
    if decide_by not in ("model", "evidence"):
        raise InputError(f'The decision is by "model" or by "evidence", not by "{decide_by}".')
    if decide_by == "evidence" and not has_cards:
        raise InputError("--decide-by evidence needs cards. Add --evidence.")


def _notes(
    card: Card, values: Values, triage: Triage, max_wait: int | None, patients: Patients
) -> Sequence[str]:
    notes = [card.caveat] if card.caveat else []
    screened = int(np.count_nonzero(triage.tier < Tier.NOT_SCREENED))
    referred = np.count_nonzero(triage.tier < Tier.LOWER) / max(screened, 1)
    if referred > _MOSTLY_REFERRED:
        remedy = "train --inputs clinical,evidence" if triage.by_evidence else "calibrate"
        notes.append(
            f"{referred:.0%} of the screened patients are referred, so go by the rank. To fit the "
            f"thresholds to your clinic, run osascreen {remedy} on past patients with an AHI."
        )
    if card.is_score:
        notes.append(SCORE_ONLY)
    if card.foreign_site:
        notes.append(foreign_rate(card))
    if absent := [each.label for each in card.inputs if np.isnan(values[each.name]).all()]:
        notes.append(f"The model reads {listed(absent)}, which no patient here has.")
    notes += unread_note(patients.cohort, [each.column for each in card.inputs])
    if max_wait is not None and (undated := int(patients.cohort["referral_date"].isna().sum())):
        notes.append(
            f"The wait is unknown on {undated:,} of the rows, which have no referral date."
        )
    return notes
