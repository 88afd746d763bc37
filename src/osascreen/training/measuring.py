"""From predictions on unseen patients to an Evaluation of the whole decision rule."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from osascreen.arrays import Bools, Floats
from osascreen.evaluation import Assessment, Explanation, Screener, Study, assess
from osascreen.evaluation.comparisons import Role
from osascreen.patients import Patients
from osascreen.risk.card import Card
from osascreen.risk.decision import decide, is_minor
from osascreen.risk.model import Model, Prediction
from osascreen.training.exhibiting import exhibits
from osascreen.training.judging import Judge
from osascreen.training.result import Evaluation

_MOST_EXPLAINED = 2000


def measure(
    judge: Judge,
    model: Model,
    values: pd.DataFrame,
    prediction: Prediction,
    study: Study,
    *,
    is_new: bool,
    slots: int | None,
    predicted: Bools | None = None,
    rivals: Sequence[Screener] = (),
    by_site: Floats | None = None,
    read: Sequence[Path] = (),
) -> Evaluation:
    """`predicted` leaves out the training part of a hold-out."""
    patients, y = judge.patients, judge.truth.y
    minor = is_minor(patients.facts)
    prediction.clear(minor)
    triage = decide(patients.facts, patients.scores, prediction)
    decision = triage.decision if predicted is None else np.where(predicted, triage.decision, "")
    assessment = assess(
        outcome=y,
        units=judge.units,
        probability=prediction.probability,
        decision=decision,
        rank=triage.rank,
        patients=judge.characteristics(),
        comparators=[*_published(judge), *rivals],
        excluded={"under 18": minor},
        by_site=by_site,
        by_machine=patients.machines is not None,
        slots=slots,
        seed=judge.seed,
    )
    if is_new:
        model = replace(model, card=_validated(model.card, judge, assessment))
    return Evaluation(
        model=model,
        is_new=is_new,
        predictions=judge.lines().assign(
            probability=prediction.probability.round(6), decision=decision
        ),
        assessment=assessment,
        study=study,
        explanation=_explanation(judge, model, values),
        inputs=[*patients.cohort.inputs, *read],
        exhibits=exhibits(patients, model, np.where(minor, np.nan, y), prediction.probability),
    )


def rival(
    patients: Patients, name: str, label: str, role: Role, prediction: Prediction
) -> Screener:
    """Another model under the whole rule, or one source by its threshold alone."""
    referred = prediction.excess >= 0
    if name not in patients.sources:
        referred = decide(patients.facts, patients.scores, prediction).decision == "refer"
    decided = np.where(np.isnan(prediction.excess), np.nan, referred)
    return Screener(name, label, prediction.probability, decided, role, is_probability=True)


def _published(judge: Judge) -> list[Screener]:
    """Each score, on the patients who were asked all of its items."""
    screeners = []
    for name, score in judge.patients.scores.items():
        total = np.where(judge.was_asked(name), score.exact(), np.nan)
        referred = np.where(np.isnan(total), np.nan, total >= score.positive_from)
        screeners.append(Screener(name, score.label, total, referred, "published"))
    return screeners


def _explanation(judge: Judge, model: Model, values: pd.DataFrame) -> Explanation:
    rows = np.flatnonzero(judge.learnable)
    rows = np.sort(np.random.default_rng(judge.seed).permutation(rows)[:_MOST_EXPLAINED])
    shares = model.contributions(values.iloc[rows])
    names = [each.name for each in model.card.inputs]
    labels = ["male" if each.name == "male" else each.label for each in model.card.inputs]
    return Explanation(labels, values[names].to_numpy()[rows], shares)


def _validated(card: Card, judge: Judge, assessment: Assessment) -> Card:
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
        fitted_on=[*card.fitted_on, *judge.fingerprint.kept()],
    )
