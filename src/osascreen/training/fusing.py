"""Fitting a clinic's own model: Park's second stage, over any sources."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from osascreen.arrays import Bools, Floats
from osascreen.cohort import Cohort, CohortLike, as_cohort
from osascreen.confounding import one_spelling
from osascreen.errors import InputError
from osascreen.patients import ImageOptions, prepare
from osascreen.risk.builtin import DEFAULT_CUTOFF
from osascreen.risk.card import Card
from osascreen.risk.fitting import input_ranges
from osascreen.risk.inputs import Input
from osascreen.risk.phrases import listed
from osascreen.risk.thresholds import DEFAULT_SENSITIVITY, as_sensitivity
from osascreen.sources import Source, open_source
from osascreen.training import account, splits
from osascreen.training.building import LEAST_PER_VARIANT, Builder
from osascreen.training.evaluating import with_caveat
from osascreen.training.judging import Judge
from osascreen.training.machines import protect
from osascreen.training.outcomes import OWN_LABEL, read_truth, require_dated_ages, require_patients
from osascreen.training.predictors import clinical_inputs, extra_inputs
from osascreen.training.protocol import FOLDS, NETWORK_HOLDOUT, TRAINED, Protocol
from osascreen.training.result import Evaluation
from osascreen.training.validating import builtin_rival, collect, control_rivals, run_all

LEAST_PER_CLASS = 20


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
    require_dated_ages(table)
    truth = read_truth(table, ahi, index)

    # The table is checked before any image is read.
    judge = Judge.of(prepare(table, neck_by_sex=neck_by_sex), truth, slots, seed)
    rows = judge.learnable
    require_patients(truth, judge.units, rows, "Training", LEAST_PER_CLASS)
    wanted = None if fields is None else _names(fields)
    chosen = clinical_inputs(judge.patients, rows, wanted) if "clinical" in given else []
    chosen += extra_inputs(judge.patients, _names(extra), rows, truth.y, judge.units)
    card = Card(
        name=TRAINED,
        outcome=truth.outcome,
        inputs=list(dict.fromkeys(chosen)),
        ranges={},
        learner="logistic",
        patients=0,
        cases=0,
        sensitivity=_aim(sensitivity, protocol),
    )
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
            judge = Judge.of(patients, truth, slots, seed)
        notes = _unused_clinical(table, given, chosen, sources)
        return _fit(judge, _builder(judge, card, protocol), caveat, notes)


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


def _builder(judge: Judge, card: Card, protocol: Protocol) -> Builder:
    patients = judge.patients
    scores = [Input(name, source.label, "source") for name, source in patients.sources.items()]
    card = replace(card, inputs=[*card.inputs, *scores])
    if protocol.holdout is None and not all(each.cheap for each in patients.sources.values()):
        protocol = replace(protocol, holdout=NETWORK_HOLDOUT)
    values = patients.values(card.inputs)
    return Builder(patients, card, values, judge.truth.y, judge.units, protocol, judge.seed)


def _complete(builder: Builder) -> Bools:
    """The rows that the main formula can score."""
    readings = builder.patients.readings
    stand_ins = {name: np.where(each.usable, 0, np.nan) for name, each in readings.items()}
    return builder.needs(list(readings)).met(builder.values.assign(**stand_ins))


def _fit(judge: Judge, builder: Builder, caveat: str, notes: Sequence[str]) -> Evaluation:
    y, units, learnable, share = builder.y, builder.units, judge.learnable, builder.protocol.holdout
    complete = _complete(builder)
    needed = [f"a usable {source.label}" for source in builder.patients.sources.values()]
    needed += ["most of the clinical inputs"] if builder.clinical else []
    job = f"Training, counting only those with {listed(needed)},"
    require_patients(judge.truth, units, learnable & complete, job, LEAST_PER_CLASS)
    protection = protect(judge, complete)
    builder, complete = replace(builder, comparable=protection.rows), complete & protection.rows

    if share is None:
        outer = splits.cross_validation(y, learnable, complete, units, FOLDS, builder.seed)
    else:
        outer = [splits.hold_out(y, learnable, complete, units, share, builder.seed)]
    tasks = [partial(builder.build, split.train, compare=True) for split in outer]
    tasks += [partial(builder.build, learnable)] if share is None else []
    fits = list(run_all(builder, tasks, "Fitting and testing"))
    found = collect(builder, outer, fits[: len(outer)])
    rivals = [judge.rival(*key, prediction) for key, prediction in found.models.items()]
    rivals += builtin_rival(judge, outer, builder.card.sensitivity) + control_rivals(builder, outer)

    final, taught = fits[-1], learnable if share is None else outer[0].train
    card = replace(
        final.model.card,
        ranges=input_ranges(builder.card.inputs, builder.values[taught]),
        patients=int(taught.sum()),
        cases=int(y[taught].sum()),
        notes=[*account.card_notes(final.model), *protection.notes],
        is_score=_is_case_control(judge),
    )
    model = replace(final.model, card=card)
    cautions = [each.settings.get("caution") or "" for each in model.sources.values()]
    for words in (*cautions, OWN_LABEL * (card.outcome.cutoff is None), caveat):
        model = with_caveat(model, words)
    notes = [*notes, *card.notes, *judge.short_of_cases(taught & complete, card)]
    by_site, site_notes = _leave_sites_out(judge, builder, complete)
    result = judge.evaluate(
        model,
        final.values,
        found.ours,
        account.study(judge, builder, final, model, found.chosen, [*notes, *site_notes]),
        is_new=True,
        predicted=None if share is None else outer[0].test,
        rivals=rivals,
        by_site=by_site,
    )
    return account.with_builtin_verdict(result, judge)


def _is_case_control(judge: Judge) -> bool:
    """X-rays of controls come from the orthodontist, unless an index shows otherwise."""
    no_index = judge.truth.outcome.cutoff is None
    return judge.has_unstudied_controls or (no_index and judge.patients.machines is not None)


def _leave_sites_out(
    judge: Judge, builder: Builder, complete: Bools
) -> tuple[Floats | None, list[str]]:
    y, units, patients = builder.y, builder.units, builder.patients
    every = splits.by_site(one_spelling(patients.cohort["site"]), judge.learnable, units)
    if not every:
        return None, []
    if not all(source.cheap for source in patients.sources.values()):
        return None, [
            "Sites were not left out in turn: that would train the network again for each."
        ]
    possible = [
        split
        for split in every
        if all(
            len(np.unique(units[split.train & complete & (y == value)])) >= LEAST_PER_VARIANT
            for value in (0, 1)
        )
    ]
    tasks = [partial(builder.build, split.train) for split in possible]
    found = collect(builder, possible, list(run_all(builder, tasks, "Leaving out each site")))
    note = "A site was not left out where the others hold too few cases or non-cases to learn from."
    return found.ours.probability if possible else None, [note] * (len(possible) < len(every))
