"""The same model as `train` builds it: nothing is learned from, or chosen on, a tested patient."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from osascreen.arrays import Bools
from osascreen.evaluation import Explanation
from osascreen.risk.fitting import fit_variant
from osascreen.risk.learners import LABELS, LEARNERS
from osascreen.risk.model import Prediction
from osascreen.risk.phrases import listed
from osascreen.studies.park.enrolment import ITEM_INPUTS, Enrolled
from osascreen.studies.park.run import FEATURES, FUSED, ITEMS_ALONE, PHOTO, RATIOS, Run
from osascreen.studies.performance import Contender
from osascreen.training.building import Builder, Built
from osascreen.training.protocol import FOLDS, Protocol
from osascreen.training.splits import Split, cross_validation
from osascreen.training.validating import collect, run_all

LABEL = "Nested estimate"
_PROTOCOL = Protocol(undersample=1, select_by="accuracy", youden=True)


def run_nested(enrolled: Enrolled) -> Run:
    builder, outer = Builder.of(enrolled.judge, ITEM_INPUTS, _PROTOCOL, None), _splits(enrolled)
    tasks = [partial(builder.build, split.train, compare=True) for split in outer]
    fits = run_all(builder, tasks, LABEL)
    found = collect(enrolled.judge, outer, fits)
    rivals = {name: prediction for (name, _, _), prediction in found.models.items()}
    bench = enrolled.bench(np.any([split.test for split in outer], axis=0))
    ratios = {
        label: found.ours
        if ratio == _PROTOCOL.undersample
        else _at_ratio(enrolled, ratio, outer, fits)
        for label, ratio in RATIOS.items()
    }
    chosen = [f"{LABELS[name]} in {count}" for name, count in found.chosen.most_common()]
    return Run(
        name="nested",
        label=LABEL,
        bench=bench,
        counted=bench,
        choice=f"{listed(chosen)} of {len(outer)} folds"
        if len(outer) > 1
        else LABELS[fits[0].model.card.learner],
        fused=Contender.of(FUSED, found.ours),
        photo=Contender.of(PHOTO, rivals[enrolled.source.name]),
        items=Contender.of(ITEMS_ALONE, rivals["clinical"]),
        learners=[Contender.of(LABELS[name], rivals[name]) for name in LEARNERS],
        ratios={label: (bench, Contender.of(FUSED, each)) for label, each in ratios.items()},
        explanation=_explanation(bench.rows, outer, fits),
    )


def _splits(enrolled: Enrolled) -> list[Split]:
    """A network is too slow for every fold. Its one hold-out includes the paper's test patients."""
    if enrolled.source.cheap:
        return cross_validation(enrolled.judge, enrolled.rows, FOLDS, among=enrolled.rows)
    return [enrolled.hold_out(enrolled.undersampled(_PROTOCOL.undersample))]


def _at_ratio(
    enrolled: Enrolled, ratio: int | None, outer: Sequence[Split], fits: Sequence[Built]
) -> Prediction:
    """Each fold's chosen learner, refitted on the same photo scores at another ratio."""
    prediction, male = Prediction.empty(len(enrolled.y)), enrolled.judge.patients.male
    search = replace(_PROTOCOL, undersample=ratio).search(enrolled.judge.seed)
    for split, built in zip(outer, fits, strict=True):
        model, data = built.model, enrolled.judge.labelled(built.values, split.train)
        refit = fit_variant(model.variants[0].needs, model.card.learner, data, search)
        model = replace(model, variants=[refit.variant])
        prediction.fill(split.test, model.predict(built.values[split.test], male[split.test]))
    return prediction


def _explanation(tested: Bools, outer: Sequence[Split], fits: Sequence[Built]) -> Explanation:
    """Each patient is explained by the model that never saw them."""
    parts = [
        (built.model, built.values[split.test & tested])
        for split, built in zip(outer, fits, strict=True)
    ]
    return Explanation(
        FEATURES,
        np.concatenate([values for _, values in parts]),
        np.concatenate([model.contributions(values) for model, values in parts]),
    )
