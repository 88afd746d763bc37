"""Testing the whole building procedure on patients whom it never saw."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from osascreen.arrays import Floats
from osascreen.evaluation import Screener
from osascreen.evaluation.comparisons import Role
from osascreen.progress import track
from osascreen.risk.builtin import CUTOFFS, DEFAULT_CUTOFF, builtin_model
from osascreen.risk.learners import LABELS
from osascreen.risk.model import Model, Prediction
from osascreen.training.building import Builder, Built
from osascreen.training.calibrating import calibratable, recalibrated_out_of_fold
from osascreen.training.judging import Judge
from osascreen.training.splits import Split
from osascreen.training.stacking import controls

T = TypeVar("T")
BUILTIN = "builtin_recalibrated"


@dataclass
class OutOfFold:
    """Each row's predictions from the split that tested it."""

    rows: int
    models: dict[tuple[str, str, Role], Prediction] = field(default_factory=dict)
    chosen: Counter[str] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        self.ours = Prediction.empty(self.rows)

    def rival(self, name: str, label: str, role: Role) -> Prediction:
        return self.models.setdefault((name, label, role), Prediction.empty(self.rows))


def run_all(builder: Builder, tasks: Sequence[Callable[[], T]], description: str) -> Iterator[T]:
    """Run fits side by side, unless each one already takes every core."""
    cheap = all(source.cheap for source in builder.patients.sources.values())
    if builder.protocol.leave_one_out or not cheap:
        yield from (task() for task in tasks)
        return
    with threadpool_limits(1, "blas"):
        pool = Parallel(n_jobs=-1, prefer="threads", return_as="generator")
        yield from track(pool(delayed(task)() for task in tasks), description, len(tasks))


def collect(builder: Builder, splits: Sequence[Split], fits: Sequence[Built]) -> OutOfFold:
    """Predict each split's test rows with its model, and with that model's rivals."""
    found, male = OutOfFold(len(builder.y)), builder.patients.male
    for split, built in zip(splits, fits, strict=True):
        model, values, test = built.model, built.values, split.test
        found.ours.fill(test, model.predict(values[test], male[test]))
        found.chosen[model.card.learner] += 1
        rivals: list[tuple[str, str, Role, Model]] = []
        for name, variant in built.alone.items():
            source = builder.patients.sources.get(name)
            label = f"{source.label if source else 'clinical'} alone".capitalize()
            rivals.append((name, label, "source", replace(model, variants=[variant])))
        if len(built.candidates) > 1:
            for name, each in built.candidates.items():
                rivals.append(
                    (name, LABELS[name], "learner", replace(model, variants=[each.variant]))
                )
        # Only on patients with everything, so that "clinical alone" meets the full fusion.
        full = test & model.variants[0].needs.met(values)
        for name, label, role, rival in rivals:
            found.rival(name, label, role).fill(full, rival.predict(values[full], male[full]))
    return found


def builtin_rival(
    judge: Judge, splits: Sequence[Split], sensitivity: float | None
) -> list[Screener]:
    """The built-in model, recalibrated on each split's training rows."""
    cutoff = judge.truth.outcome.cutoff or DEFAULT_CUTOFF
    model = builtin_model(min(CUTOFFS, key=lambda each: abs(each - cutoff)))
    model = replace(model, card=replace(model.card, sensitivity=sensitivity))
    values = judge.patients.values(model.card.inputs)
    model = calibratable(model, judge, values)
    if not model.variants:
        return []
    prediction = recalibrated_out_of_fold(model, judge, values, splits)
    return [judge.rival(BUILTIN, "Built-in model, recalibrated", "model", prediction)]


def control_rivals(builder: Builder, splits: Sequence[Split]) -> list[Screener]:
    """Each source refitted on evidence that should predict nothing."""
    rivals = []
    for name, source in builder.patients.sources.items():
        reading = builder.patients.readings[name]
        for number, (label, values) in enumerate(controls(source, reading, builder.seed).items()):
            scores: Floats = np.full(len(builder.y), np.nan)
            for split in splits:
                seen, unseen = split.train & reading.usable, split.test & reading.usable
                y = builder.y[seen].astype(int)
                fit = source.fit(values[seen], y, builder.units[seen], builder.seed)
                scores[unseen] = source.score([fit], values[unseen]) if unseen.any() else []
            key = f"{name}_{'shuffled' if number == 0 else label.rpartition(', ')[2]}"
            rivals.append(
                Screener(key.replace(" ", "_"), label.capitalize(), scores, None, "control")
            )
    return rivals
