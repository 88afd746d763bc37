"""From predictions on unseen patients to an Evaluation of the whole decision rule."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from osascreen.arrays import Array, Bools, Floats, Ints
from osascreen.cohort.fields import FIELDS
from osascreen.confounding import one_spelling
from osascreen.evaluation import Assessment, Explanation, Screener, Study, assess
from osascreen.evaluation.characteristics import PATIENT_LABELS
from osascreen.evaluation.comparisons import Role
from osascreen.patients import Patients
from osascreen.risk.card import Card
from osascreen.risk.decision import decide, is_minor
from osascreen.risk.inputs import field_input
from osascreen.risk.learners import LABELS
from osascreen.risk.model import Model, Prediction
from osascreen.risk.model_file import main_thresholds
from osascreen.risk.reasons import SCORE_ONLY
from osascreen.risk.thresholds import ENOUGH_CASES
from osascreen.sources import IMAGE_FIELDS
from osascreen.training.exhibiting import exhibits
from osascreen.training.outcomes import OWN_LABEL, Truth
from osascreen.training.result import Evaluation
from osascreen.training.units import cohort_digests, find_units, picture_contents, picture_digests

_MOST_EXPLAINED = 2000
# Where a clinic asks another question about snoring, only one answer to it settles this item.
# Comparing a score on those patients would choose them by that answer.
_SNORING_ITEMS = {
    "stop_bang": ("loud_snoring", "berlin_2", "stop_bang"),
    "nosas": ("snoring", "berlin_1"),
    "goal": ("loud_snoring", "berlin_2"),
    "osa50": ("bothersome_snoring", "berlin_4"),
}


@dataclass(frozen=True)
class Judge:
    """A cohort with outcomes, on which predictions are measured."""

    patients: Patients
    truth: Truth
    units: Ints
    slots: int | None
    seed: int

    @classmethod
    def of(cls, patients: Patients, truth: Truth, slots: int | None, seed: int) -> Self:
        twins = [pair for reading in patients.readings.values() for pair in reading.twins]
        return cls(patients, truth, find_units(patients.cohort, twins), slots, seed)

    @property
    def learnable(self) -> Bools:
        """The adults with an outcome."""
        return ~np.isnan(self.truth.y) & ~is_minor(self.patients.facts)

    @property
    def has_unstudied_controls(self) -> bool:
        """Whether some non-cases lack the index that other patients have."""
        if self.truth.outcome.cutoff is None:
            return False
        unmeasured = self.patients.cohort[self.truth.outcome.index].isna().to_numpy()
        return bool((self.learnable & unmeasured & (self.truth.y == 0)).any())

    @cached_property
    def _pictures(self) -> list[Array]:
        cohort, readings = self.patients.cohort, self.patients.readings
        return [
            picture_contents(cohort[field][readings[name].usable].dropna())
            for name, field in IMAGE_FIELDS.items()
            if name in readings
        ]

    @cached_property
    def _digests(self) -> list[str]:
        return cohort_digests(self.patients.cohort, None) + picture_digests(self._pictures, None)

    def rival(self, name: str, label: str, role: Role, prediction: Prediction) -> Screener:
        """Another model under the whole rule, or one source by its threshold alone."""
        referred = prediction.excess >= 0
        if name not in self.patients.sources:
            patients = self.patients
            referred = decide(patients.facts, patients.scores, prediction).decision == "refer"
        decided = np.where(np.isnan(prediction.excess), np.nan, referred)
        return Screener(name, label, prediction.probability, decided, role, is_probability=True)

    def evaluate(
        self,
        model: Model,
        values: pd.DataFrame,
        prediction: Prediction,
        study: Study,
        *,
        is_new: bool,
        predicted: Bools | None = None,
        rivals: Sequence[Screener] = (),
        by_site: Floats | None = None,
        read: Sequence[Path] = (),
    ) -> Evaluation:
        """`predicted` leaves out the training part of a hold-out."""
        patients, cohort = self.patients, self.patients.cohort
        minor = is_minor(patients.facts)
        prediction.fill(minor, Prediction.empty(int(minor.sum())))
        triage = decide(patients.facts, patients.scores, prediction)
        decision = (
            triage.decision if predicted is None else np.where(predicted, triage.decision, "")
        )
        assessment = assess(
            outcome=self.truth.y,
            units=self.units,
            probability=prediction.probability,
            decision=decision,
            rank=triage.rank,
            patients=self.characteristics(),
            comparators=[*self._published(), *rivals],
            excluded={"under 18": minor},
            by_site=by_site,
            by_machine=patients.machines is not None,
            slots=self.slots,
            seed=self.seed,
        )
        predictions = pd.DataFrame(
            {
                "row": cohort.table["row"],
                "id": cohort["id"],
                "outcome": pd.Series(self.truth.y).astype("Int64"),
                "probability": prediction.probability.round(6),
                "decision": decision,
            }
        )
        if is_new:
            model = replace(model, card=self._validated(model.card, assessment))
        explanation = self._explanation(model, values)
        inputs = [*cohort.inputs, *read]
        drawn = exhibits(
            patients, model, np.where(minor, np.nan, self.truth.y), prediction.probability
        )
        return Evaluation(model, is_new, predictions, assessment, study, explanation, inputs, drawn)

    def study(self, title: str, model: Model, validation: str, notes: Sequence[str]) -> Study:
        """The report's words about the data and the model."""
        card, outcome = model.card, self.truth.outcome
        form = ".3f" if card.is_score else ".1%"
        limits = {sex: format(limit, form) for sex, limit in main_thresholds(model).items()}
        machines = self.patients.machines
        notes = [*[SCORE_ONLY] * card.is_score, *notes, *(machines.notes() if machines else ())]
        caveats = [card.caveat, OWN_LABEL if outcome.cutoff is None else ""]
        return Study(
            title=title,
            outcome=outcome.label,
            index="" if outcome.cutoff is None else outcome.index.upper(),
            data=", ".join(self.patients.cohort.names),
            model=f"{LABELS[card.learner]}, as the {card.name}.",
            predictors=[each.label for each in card.inputs],
            validation=validation,
            missing_data="A patient who lacks an input is scored by a formula fitted without it, "
            "or, where most inputs are known, with that input estimated from the others.",
            thresholds=f"{card.threshold_rule}. With every input known, men are referred from "
            f"{limits['male']} and women from {limits['female']}. Urgent fields and "
            f"symptoms refer whatever the {card.output}.",
            notes=[*notes, *self.truth.notes, *self.patients.notes(), *self._problem_note()],
            probability_label=card.probability_label,
            is_score=card.is_score,
            caveat=caveats[0] if caveats[1] in caveats[0] else " ".join(caveats).strip(),
        )

    def seen_before(self, card: Card) -> list[str]:
        if set(card.fitted_on).isdisjoint(self._digests):
            return []
        return [
            f"The {card.name} was fitted on some or all of these same patients, so its figures "
            "are optimistic."
        ]

    def short_of_cases(self, rows: Bools, card: Card) -> list[str]:
        """Say where a sex has too few cases for a threshold of its own."""
        male, notes = self.patients.male, []
        if card.sensitivity is None or np.isnan(male[rows]).all():
            return []
        for value, sex in ((0, "women"), (1, "men")):
            cases = int((rows & (self.truth.y == 1) & (male == value)).sum())
            if cases < ENOUGH_CASES:
                notes.append(
                    f"Cases in {sex}: {cases}. That is too few to set their threshold, so it errs "
                    f"towards referring. More cases in {sex} needed: {ENOUGH_CASES - cases}."
                )
        return notes

    def characteristics(self) -> pd.DataFrame:
        cohort, outcome = self.patients.cohort, self.truth.outcome
        table = self.patients.values(field_input(name) for name in PATIENT_LABELS)
        if outcome.cutoff is not None:
            table["ahi"] = cohort[outcome.index]
        kinds = {n: "boolean" if FIELDS[n].kind == "flag" else "Float64" for n in PATIENT_LABELS}
        machines = self.patients.machines
        return table.astype(kinds).assign(
            site=one_spelling(cohort["site"]),
            machine=machines.series() if machines else one_spelling(cohort["machine"]),
        )

    def _published(self) -> list[Screener]:
        """Each score, on the patients who were asked all of its items."""
        screeners, cohort = [], self.patients.cohort
        for name, score in self.patients.scores.items():
            total = score.exact()
            if name in _SNORING_ITEMS and all(cohort[n].isna().all() for n in _SNORING_ITEMS[name]):
                total = np.full(len(total), np.nan)
            referred = np.where(np.isnan(total), np.nan, total >= score.positive_from)
            screeners.append(Screener(name, score.label, total, referred, "published"))
        return screeners

    def _problem_note(self) -> list[str]:
        rows = self.patients.problems().index.nunique()
        if not rows:
            return []
        return [
            f"Rows with a problem, such as an impossible value or a refused image: {rows:,}. "
            "They were kept. osascreen screen lists each one."
        ]

    def _explanation(self, model: Model, values: pd.DataFrame) -> Explanation:
        rows = np.flatnonzero(self.learnable)
        rows = np.sort(np.random.default_rng(self.seed).permutation(rows)[:_MOST_EXPLAINED])
        shares = model.contributions(values.iloc[rows])
        labels = ["male" if each.name == "male" else each.label for each in model.card.inputs]
        return Explanation(labels, values[shares.columns].to_numpy()[rows], shares.to_numpy())

    def _validated(self, card: Card, assessment: Assessment) -> Card:
        metrics = assessment.metrics
        figures = {
            "patients": assessment.flow.analysed,
            "auroc": metrics.auroc.value,
            "auroc_low": metrics.auroc.low,
            "auroc_high": metrics.auroc.high,
            "sensitivity": metrics.sensitivity.value,
            "specificity": metrics.specificity.value,
            "brier": metrics.brier.value,
        } | {
            f"sensitivity_{group.label.lower()}": group.sensitivity.value
            for group in assessment.subgroups.get("sex", ())
        }
        return replace(
            card,
            validation={name: round(n, 3) for name, n in figures.items() if n is not None},
            fitted_on=[
                *card.fitted_on,
                *cohort_digests(self.patients.cohort),
                *picture_digests(self._pictures),
            ],
        )
