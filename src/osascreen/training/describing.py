"""What the report of any of the three jobs says about the data and the model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from osascreen.arrays import Bools
from osascreen.evaluation import Study
from osascreen.plurals import counted
from osascreen.risk.card import Card
from osascreen.risk.learners import LABELS
from osascreen.risk.model import Model
from osascreen.risk.model_file import main_thresholds
from osascreen.risk.reasons import SCORE_ONLY
from osascreen.risk.thresholds import ENOUGH_CASES
from osascreen.training.judging import Judge


def describe(
    judge: Judge, title: str, model: Model, validation: str, notes: Sequence[str]
) -> Study:
    card, patients, outcome = model.card, judge.patients, judge.truth.outcome
    form = ".3f" if card.is_score else ".1%"
    limits = {sex: format(limit, form) for sex, limit in main_thresholds(model).items()}
    notes = [
        *[SCORE_ONLY] * card.is_score,
        *notes,
        *(patients.machines.notes() if patients.machines else ()),
        *judge.truth.notes,
        *patients.notes(),
    ]
    if troubled := patients.problems().index.nunique():
        notes.append(
            f"Rows with a problem, such as an impossible value or a refused image: {troubled:,}. "
            "They were kept. osascreen screen lists each one."
        )
    return Study(
        title=title,
        outcome=outcome.label,
        index="" if outcome.cutoff is None else outcome.index.upper(),
        data=", ".join(patients.cohort.names),
        model=f"{LABELS[card.learner]}, as the {card.name}.",
        predictors=[each.label for each in card.inputs],
        validation=validation,
        missing_data="A patient who lacks an input is scored by a formula fitted without it, "
        "or, where most inputs are known, with that input estimated from the others.",
        thresholds=f"{card.threshold_rule}. With every input known, men are referred from "
        f"{limits['male']} and women from {limits['female']}. Urgent fields and "
        f"symptoms refer whatever the {card.output}.",
        notes=notes,
        probability_label=card.probability_label,
        is_score=card.is_score,
        caveat=judge.truth.caveat(card.caveat),
    )


def with_caveats(model: Model, *caveats: str) -> Model:
    """Put each one that the card lacks before those that it has."""
    said = model.card.caveat
    for caveat in map(str.strip, caveats):
        if caveat not in said:
            said = f"{caveat.rstrip('.')}. {said}".strip()
    return replace(model, card=replace(model.card, caveat=said))


def source_cautions(judge: Judge, model: Model) -> list[str]:
    """What the model's sources call for as they ran today, such as a failed exam."""
    return [judge.patients.sources[name].settings().get("caution") or "" for name in model.sources]


def seen_before(judge: Judge, card: Card) -> list[str]:
    if not judge.fingerprint.is_among(card.fitted_on):
        return []
    return [
        f"The {card.name} was fitted on some or all of these same patients, so its figures "
        "are optimistic."
    ]


def short_of_cases(judge: Judge, rows: Bools, card: Card) -> list[str]:
    """Say where a sex has too few cases for a threshold of its own."""
    male, notes = judge.patients.male, []
    if card.sensitivity is None or np.isnan(male[rows]).all():
        return []
    for value, sex in ((0, "women"), (1, "men")):
        cases = int((rows & (judge.truth.y == 1) & (male == value)).sum())
        if cases < ENOUGH_CASES:
            notes.append(
                f"The main threshold for {sex} rests on {counted(cases, 'case')}. That is too few, "
                f"so it errs towards referring. More cases in {sex} needed: {ENOUGH_CASES - cases}."
            )
    return notes
