"""What the report says about how a model was trained."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from osascreen.evaluation import Study
from osascreen.risk.builtin import builtin_model
from osascreen.risk.card import Card
from osascreen.risk.learners import LABELS
from osascreen.risk.model import Model
from osascreen.risk.phrases import listed
from osascreen.training.building import Builder, Built
from osascreen.training.describing import describe, seen_before
from osascreen.training.judging import Judge
from osascreen.training.protocol import FOLDS
from osascreen.training.result import Evaluation
from osascreen.training.validating import BUILTIN


def card_notes(card: Card) -> list[str]:
    notes = []
    if card.learner == "svm":
        notes.append(
            "This model is an SVM. Its support vectors are patients' rows, so the model file is "
            "patient data: store and share it as you would the table."
        )
    if own := dict.fromkeys(f'"{each.column}"' for each in card.inputs if each.column):
        notes.append(
            f"The model reads your own {listed(list(own))}. Its figures hold only for what was "
            "recorded before the sleep study, which the table cannot show."
        )
    return notes


def study(
    builder: Builder, final: Built, model: Model, chosen: Counter[str], notes: Sequence[str]
) -> Study:
    protocol, learner = builder.protocol, model.card.learner
    if protocol.holdout is None:
        validation = (
            f"Nested {FOLDS}-fold cross-validation by patient. The learner, its settings, "
            "imputation, calibration and thresholds were chosen inside each training fold. The "
            "delivered model repeats that procedure on all patients."
        )
    else:
        validation = (
            f"One hold-out of {protocol.holdout:.0%} of the patients. Everything was chosen on the "
            "other patients, and the delivered model is the one that was tested."
        )
    if model.sources:
        validation += " Each image's score reached the fusion from a fit that left its patient out."
    point = ", ".join(f"{k} = {v:g}" for k, v in final.candidates[learner].tuned.parameters.items())
    how = "leave-one-out" if protocol.leave_one_out else "five-fold"
    judged = "AUROC" if protocol.select_by == "auroc" else "accuracy"
    built = f"{LABELS[learner]} ({point}), from a {how} grid search by {judged}."
    if len(final.candidates) > 1:
        built += " It is the simplest learner that no other clearly beat."
        if protocol.holdout is None:
            counts = [f"{LABELS[name]} in {count}" for name, count in chosen.most_common()]
            built += f" Chosen in the {FOLDS} folds: {listed(counts)}."
    imbalance = ""
    if protocol.undersample:
        imbalance = (
            f"Random undersampling to 1:{protocol.undersample}, in the training rows only. "
            "Probabilities were then recalibrated on all the training rows."
        )
    described = describe(builder.judge, "Training", model, validation, notes)
    return replace(described, model=built, imbalance=imbalance)


def with_builtin_verdict(result: Evaluation, judge: Judge) -> Evaluation:
    """Say so when recalibrating the built-in model does as well as training."""
    comparison = result.assessment.comparisons.get(BUILTIN)
    test = comparison.auroc_test if comparison else None
    if test is None or test.first is None or test.second is None:
        return result
    notes = seen_before(judge, builtin_model().card)
    if not (test.difference.low or 0) > 0:
        notes.insert(
            0,
            "The built-in model, recalibrated, is as good as far as these patients can show "
            f"(AUROC {test.second:.3f} against this model's {test.first:.3f}). "
            "osascreen calibrate gives you that simpler model.",
        )
    return replace(result, study=replace(result.study, notes=[*notes, *result.study.notes]))
