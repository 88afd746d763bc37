"""Test the whole building procedure, and deliver the model that it makes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from osascreen.arrays import Bools
from osascreen.risk.fitting import input_ranges
from osascreen.risk.model import Model
from osascreen.risk.phrases import listed
from osascreen.training import account, splits
from osascreen.training.building import Builder
from osascreen.training.describing import short_of_cases, source_cautions, with_caveats
from osascreen.training.judging import Judge
from osascreen.training.machines import protect
from osascreen.training.measuring import measure, rival
from osascreen.training.protocol import FOLDS, LEAST_PER_CLASS
from osascreen.training.result import Evaluation
from osascreen.training.validating import (
    builtin_rival,
    collect,
    control_rivals,
    leave_sites_out,
    run_all,
)


def deliver(builder: Builder, slots: int | None, caveat: str, notes: Sequence[str]) -> Evaluation:
    judge, share, complete = builder.judge, builder.protocol.holdout, builder.complete
    needed = [f"a usable {source.label}" for source in judge.patients.sources.values()]
    needed += ["most of the clinical inputs"] if builder.clinical else []
    job = f"Training, counting only those with {listed(needed)},"
    judge.require(judge.learnable & complete, job, LEAST_PER_CLASS)
    protection = protect(judge, complete)
    builder, complete = replace(builder, comparable=protection.rows), complete & protection.rows

    if share is None:
        outer, taught = splits.cross_validation(judge, complete, FOLDS), judge.learnable
    else:
        outer = [splits.hold_out(judge, complete, share)]
        taught = outer[0].train
    tasks = [partial(builder.build, split.train, compare=True) for split in outer]
    tasks += [partial(builder.build, taught)] if share is None else []
    fits = run_all(builder, tasks, "Fitting and testing")
    found, final = collect(judge, outer, fits[: len(outer)]), fits[-1]
    rivals = [rival(judge.patients, *key, prediction) for key, prediction in found.models.items()]
    rivals += builtin_rival(judge, outer, builder.card.sensitivity) + control_rivals(judge, outer)
    by_site, site_notes = leave_sites_out(builder, complete)

    model = with_caveats(_described(final.model, builder, taught, protection.notes), caveat)
    shortfall = short_of_cases(judge, taught & complete, model.card)
    notes = [*notes, *model.card.notes, *shortfall, *site_notes]
    result = measure(
        judge,
        model,
        final.values,
        found.ours,
        account.study(builder, final, model, found.chosen, notes),
        is_new=True,
        slots=slots,
        predicted=None if share is None else outer[0].test,
        rivals=rivals,
        by_site=by_site,
    )
    return account.with_builtin_verdict(result, judge)


def _described(model: Model, builder: Builder, taught: Bools, notes: Sequence[str]) -> Model:
    judge = builder.judge
    card = replace(
        model.card,
        ranges=input_ranges(model.card.inputs, builder.values[taught]),
        patients=int(taught.sum()),
        cases=int(judge.truth.y[taught].sum()),
        notes=[*account.card_notes(model.card), *notes],
        is_score=_is_case_control(judge),
    )
    cautions = source_cautions(judge, model)
    return with_caveats(replace(model, card=card), *cautions, *judge.truth.caveats)


def _is_case_control(judge: Judge) -> bool:
    """X-rays of controls come from the orthodontist, unless an index shows otherwise."""
    no_index = judge.truth.outcome.cutoff is None
    return judge.has_unstudied_controls or (no_index and judge.patients.machines is not None)
