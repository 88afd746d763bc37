"""Fitting a clinic's own model: Park's second stage, over any sources."""

from collections.abc import Mapping, Sequence
from typing import Any

from osascreen.cohort import Cohort, CohortLike, as_cohort
from osascreen.errors import InputError
from osascreen.patients import ImageOptions, prepare
from osascreen.risk.builtin import DEFAULT_CUTOFF
from osascreen.risk.inputs import Input
from osascreen.risk.phrases import listed
from osascreen.risk.thresholds import DEFAULT_SENSITIVITY, as_sensitivity
from osascreen.sources import Source, open_source
from osascreen.training.building import Builder
from osascreen.training.delivering import deliver
from osascreen.training.judging import Judge
from osascreen.training.outcomes import read_truth
from osascreen.training.predictors import clinical_inputs, extra_inputs
from osascreen.training.protocol import LEAST_PER_CLASS, Protocol
from osascreen.training.result import Evaluation


def train(
    cohort: CohortLike,
    inputs: str | Sequence[str | Source] = "clinical",
    *,
    ahi: float = DEFAULT_CUTOFF,
    index: str | None = None,
    fields: str | Sequence[str] | None = None,
    extra: str | Sequence[str] = (),
    sensitivity: float | None = None,
    slots: int | None = None,
    protocol: Protocol | None = None,
    settings: Mapping[str, Mapping[str, Any]] | None = None,
    neck_by_sex: bool = False,
    caveat: str = "",
    images: ImageOptions | None = None,
    seed: int = 0,
) -> Evaluation:
    """Fit a model on a clinic's outcomes, and measure it on patients whom it never saw.

    `inputs` are any of `clinical`, `profile`, `cephalogram` and `evidence`. `fields` narrows the
    clinical ones, and `extra` admits other columns by name. `settings` go to each source:
    `{"profile": {"learner": "osa-net"}, "cephalogram": {"learner": "student"}}`.
    """
    table, protocol = as_cohort(cohort), protocol or Protocol()
    given = _listed_inputs(inputs)
    truth = read_truth(table, ahi, index)

    # The table is checked before any image is read.
    judge = Judge.of(prepare(table, neck_by_sex=neck_by_sex), truth, seed)
    rows = judge.learnable
    judge.require(rows, "Training", LEAST_PER_CLASS)
    wanted = None if fields is None else _names(fields)
    chosen = clinical_inputs(judge.patients, rows, wanted) if "clinical" in given else []
    chosen += extra_inputs(judge.patients, _names(extra), rows, truth.y, judge.units)
    aim = _aim(sensitivity, protocol)
    with (images or ImageOptions()).workspace() as workspace:
        sources = [
            open_source(each, (settings or {}).get(each, {}), workspace)
            if isinstance(each, str)
            else each
            for each in given
            if each != "clinical"
        ]
        if sources:
            patients = prepare(table, sources, neck_by_sex=neck_by_sex, controls=True)
            judge = Judge.of(patients, truth, seed)
        notes = _unused_clinical(table, given, chosen, sources)
        builder = Builder.of(judge, list(dict.fromkeys(chosen)), protocol, aim)
        return deliver(builder, slots, caveat, notes)


def _aim(sensitivity: float | None, protocol: Protocol) -> float | None:
    if sensitivity is None:
        return None if protocol.youden else DEFAULT_SENSITIVITY
    if protocol.youden:
        raise InputError(
            "Youden's index and a sensitivity are two ways to set a threshold. Give one."
        )
    return as_sensitivity(sensitivity)


def _listed_inputs(inputs: str | Sequence[str | Source]) -> list[str | Source]:
    given = _names(inputs) if isinstance(inputs, str) else inputs
    named = [each.lower() if isinstance(each, str) else each for each in given]
    return [each for at, each in enumerate(named) if each not in named[:at]]


def _names(names: str | Sequence[str]) -> list[str]:
    given = names.split(",") if isinstance(names, str) else names
    return [name.strip() for name in given if name.strip()]


def _unused_clinical(
    cohort: Cohort,
    given: Sequence[str | Source],
    chosen: Sequence[Input],
    sources: Sequence[Source],
) -> list[str]:
    lacking = f"No clinical field of {listed(cohort.names)} is known for half of the patients"
    if not chosen and not sources:
        raise InputError(f"{lacking}, so there is nothing to train on. See osascreen check.")
    return [f"{lacking}, so the model uses none."] if "clinical" in given and not chosen else []
