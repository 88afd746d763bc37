"""Adapting a model's probabilities and thresholds to one clinic."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from osascreen.arrays import Bools
from osascreen.cohort import CohortLike
from osascreen.errors import InputError
from osascreen.evidence.account import EvidenceOptions
from osascreen.patients import ImageOptions, model_files
from osascreen.risk.builtin import ModelLike, as_model
from osascreen.risk.model import Model, Prediction
from osascreen.risk.phrases import listed
from osascreen.training.describing import (
    describe,
    seen_before,
    short_of_cases,
    source_cautions,
    with_caveats,
)
from osascreen.training.evaluating import apply_to
from osascreen.training.judging import Judge
from osascreen.training.measuring import measure, rival
from osascreen.training.protocol import TRAINED
from osascreen.training.result import Evaluation
from osascreen.training.splits import Split, cross_validation

LEAST_PER_CLASS, LEAST_PATIENTS = 10, 50
_FOLDS = 10


def calibrate(
    cohort: CohortLike,
    model: ModelLike = None,
    *,
    ahi: float | None = None,
    index: str | None = None,
    sensitivity: float | None = None,
    slots: int | None = None,
    neck_by_sex: bool = False,
    caveat: str = "",
    images: ImageOptions | None = None,
    evidence: EvidenceOptions | None = None,
    seed: int = 0,
) -> Evaluation:
    """Refit a model's intercept, slope and thresholds on a clinic's past patients.

    About 100 consecutive patients with a sleep study are enough. The weights of the inputs stay
    as they are. The figures come from cross-validation, and `.model` from all the patients.
    """
    original = with_caveats(as_model(model, ahi).at_sensitivity(sensitivity), caveat)
    judge, values = apply_to(cohort, original, index, neck_by_sex, images, evidence, seed)
    notes = seen_before(judge, original.card)
    if notes and original.card.name.endswith(TRAINED):
        raise InputError(
            "This model was fitted on some or all of these patients, so it would set its "
            "thresholds too high on them. Calibrate on other patients only, or train again on all."
        )
    before = judge.patients.predict(original, values)
    judge.require(judge.learnable, "Calibration", LEAST_PER_CLASS, LEAST_PATIENTS)
    usable = calibratable(original, judge, values)
    if not usable.variants:
        inputs = listed([each.label for each in original.card.inputs])
        job = f"Calibration, counting only those with the model's inputs ({inputs}),"
        rows = judge.learnable & max(
            (variant.needs.met(values) for variant in original.variants), key=np.count_nonzero
        )
        judge.require(rows, job, LEAST_PER_CLASS, LEAST_PATIENTS)

    complete = usable.variants[0].needs.met(values)
    folds = cross_validation(judge, complete, _FOLDS)
    prediction = recalibrated_out_of_fold(usable, judge, values, folds)
    adapted = _described(recalibrated(usable, judge, values, judge.learnable), judge, values)

    notes += short_of_cases(judge, judge.learnable & complete, adapted.card)
    if lost := [each.label for each in original.card.inputs if each not in adapted.card.inputs]:
        notes.append(f"Too few patients have {listed(lost)}, which the calibrated model omits.")
    elif usable.variants[0] is not original.variants[0]:
        notes.append(
            "Too few patients have every input, so the calibrated model keeps only the formulas "
            "for fewer."
        )
    validation = (
        f"{_FOLDS}-fold cross-validation by patient: each prediction comes from a calibration that "
        "left that patient out. The delivered model is calibrated on all of them."
    )
    study = replace(
        describe(judge, "Calibration", adapted, validation, notes),
        updating="The intercept, slope and thresholds were refitted; the weights were kept.",
    )
    where = f" (rate at {original.card.foreign_site})" if original.card.foreign_site else ""
    rivals = [rival(judge.patients, "uncalibrated", f"Before calibration{where}", "model", before)]
    return measure(
        judge,
        adapted,
        values,
        prediction,
        study,
        is_new=True,
        slots=slots,
        rivals=rivals,
        read=model_files(model),
    )


def calibratable(model: Model, judge: Judge, values: pd.DataFrame) -> Model:
    """Keep the variants that enough of these patients can calibrate."""

    def enough(rows: Bools) -> bool:
        counts = judge.count(judge.learnable & rows)
        return min(counts) >= LEAST_PER_CLASS and sum(counts) >= LEAST_PATIENTS

    kept = [variant for variant in model.variants if enough(variant.needs.met(values))]
    # Every formula but the main one is logistic.
    learner = model.card.learner if kept and kept[0] is model.variants[0] else "logistic"
    return replace(model, card=replace(model.card, learner=learner), variants=kept)


def recalibrated(model: Model, judge: Judge, values: pd.DataFrame, rows: Bools) -> Model:
    """Each variant learns from every patient in `rows` whom it could score."""
    variants = []
    for variant in model.variants:
        data = judge.labelled(values, rows & variant.needs.met(values))
        if data.smaller_class():
            variants.append(
                variant.recalibrated(variant.needs.select(data.values), data.y, data.male)
            )
    return replace(model, variants=variants)


def recalibrated_out_of_fold(
    model: Model, judge: Judge, values: pd.DataFrame, splits: Sequence[Split]
) -> Prediction:
    prediction, male = Prediction.empty(len(values)), judge.patients.male
    for split in splits:
        fold = recalibrated(model, judge, values, split.train)
        prediction.fill(split.test, fold.predict(values[split.test], male[split.test]))
    return prediction


def _described(model: Model, judge: Judge, values: pd.DataFrame) -> Model:
    used = {name for variant in model.variants for name in variant.needs.inputs}
    card, outcome = model.card, judge.truth.outcome
    y = judge.truth.y[judge.learnable & ~np.isnan(judge.patients.predict(model, values).excess)]
    origin = f"Its weights were fitted on {card.patients:,} patients, before this calibration."
    seen = judge.fingerprint.is_among(card.fitted_on)
    new = replace(
        card,
        name=f"calibrated {card.name.removeprefix('calibrated ')}",
        outcome=outcome,
        inputs=[each for each in card.inputs if each.name in used],
        patients=len(y),
        cases=int(y.sum()),
        foreign_site="",
        # The cohort that made it a score cannot make it a probability.
        is_score=judge.has_unstudied_controls or (card.is_score and seen),
        notes=card.notes if card.name.startswith("calibrated ") else [origin, *card.notes],
    )
    sources = {name: source for name, source in model.sources.items() if name in used}
    adapted = Model(new, model.variants, sources)
    return with_caveats(adapted, *source_cautions(judge, adapted), *judge.truth.caveats)
