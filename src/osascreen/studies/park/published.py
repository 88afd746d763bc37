"""The paper's protocol, leaks included. Its figures are optimistic, and its fits never leave here.

Each leak is marked where it happens. `report.py` tells the reader of them.
"""

from dataclasses import dataclass, replace

import pandas as pd

from osascreen.arrays import Bools, Floats
from osascreen.evaluation import Explanation
from osascreen.patients import score_rows
from osascreen.risk.fitting import Search, fit_variant
from osascreen.risk.learners import LABELS, LEARNERS
from osascreen.risk.thresholds import Thresholds
from osascreen.risk.variant import Needs, Variant, probability_of
from osascreen.scores.stop_bang import ITEMS
from osascreen.studies.park.enrolment import Enrolled
from osascreen.studies.park.run import FEATURES, FUSED, ITEMS_ALONE, PHOTO, RATIOS, Run
from osascreen.studies.performance import Contender
from osascreen.training.stacking import cross_fit

LABEL = "Paper's protocol (optimistic)"


def run_published(enrolled: Enrolled) -> Run:
    name = enrolled.source.name
    values = enrolled.items.assign(**{name: _photo_score(enrolled)})
    inputs = (*ITEMS, name)
    trials = {label: _Trial.of(enrolled, values, ratio) for label, ratio in RATIOS.items()}
    main = next(iter(trials.values()))
    variants = {learner: main.fit(learner, inputs) for learner in LEARNERS}
    learners = {key: main.decide(LABELS[key], each) for key, each in variants.items()}
    bench = enrolled.bench(main.test)
    # Leak: the learner is chosen on the test patients.
    best = max(learners, key=lambda learner: bench.auroc(learners[learner].score) or 0)
    ratios = {
        label: (
            enrolled.bench(trial.test),
            trial.decide(FUSED, variants[best] if trial is main else trial.fit(best, inputs)),
        )
        for label, trial in trials.items()
    }
    tested = variants[best].needs.select(values)[main.test]
    return Run(
        name="paper",
        label=LABEL,
        bench=bench,
        # Leak: training patients are counted.
        counted=enrolled.bench(main.train | main.test),
        choice=LABELS[best],
        fused=replace(learners[best], label=FUSED),
        photo=main.cut(PHOTO, values[name].to_numpy()),
        items=main.decide(ITEMS_ALONE, main.fit("forest", ITEMS)),
        learners=list(learners.values()),
        ratios=ratios,
        explanation=Explanation(FEATURES, tested, variants[best].contributions(tested)),
    )


def _photo_score(enrolled: Enrolled) -> Floats:
    judge, source = enrolled.judge, enrolled.source
    reading = judge.patients.readings[source.name]
    members, _ = cross_fit(source, reading, enrolled.rows, enrolled.y, judge.units, judge.seed)
    # Leak: four of the five fits that score a patient, even a test patient, learned from them.
    return probability_of(score_rows(source, members, reading))


@dataclass(frozen=True, eq=False)
class _Trial:
    """One undersampled cohort, split 80/20."""

    enrolled: Enrolled
    values: pd.DataFrame
    train: Bools
    test: Bools

    @classmethod
    def of(cls, enrolled: Enrolled, values: pd.DataFrame, ratio: int | None) -> "_Trial":
        # Leak: the test patients are undersampled too, and probabilities keep the shift.
        kept = enrolled.undersampled(ratio)
        split = enrolled.hold_out(kept)
        return cls(enrolled, values, kept & split.train, kept & split.test)

    def fit(self, learner: str, inputs: tuple[str, ...]) -> Variant:
        search = Search(leave_one_out=True, criterion="accuracy", seed=self.enrolled.judge.seed)
        data = self.enrolled.judge.labelled(self.values, self.train)
        return fit_variant(Needs(inputs, inputs, len(inputs)), learner, data, search).variant

    def decide(self, label: str, variant: Variant) -> Contender:
        margins = variant.margin(variant.needs.select(self.values))
        return self.cut(label, probability_of(variant.logit(margins)))

    def cut(self, label: str, probability: Floats) -> Contender:
        test = self.enrolled.judge.labelled(self.values, self.test)
        # Leak: Youden's threshold is chosen on the test patients.
        thresholds = Thresholds.fit(probability[self.test], test.y, test.male)
        limit = thresholds.at(self.enrolled.judge.patients.male, None)
        return Contender(label, probability, probability >= limit, limit)
