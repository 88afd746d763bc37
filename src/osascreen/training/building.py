"""Building a whole model from some rows, with the simpler models that it is compared to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from osascreen.arrays import Bools
from osascreen.evaluation import compare_aurocs
from osascreen.risk.card import Card
from osascreen.risk.fitting import Candidate, Labelled, Search, core_needs, fit_variant
from osascreen.risk.inputs import Input
from osascreen.risk.learners import LEARNERS
from osascreen.risk.model import FittedSource, Model
from osascreen.risk.variant import Needs, Variant
from osascreen.training.judging import Judge
from osascreen.training.protocol import NETWORK_HOLDOUT, TRAINED, Protocol
from osascreen.training.stacking import cross_fit

LEAST_PER_VARIANT = 8
"""Patients of each class, under which a formula is not fitted."""
_WORTH_HAVING = 0.005


@dataclass(frozen=True)
class Built:
    model: Model
    values: pd.DataFrame
    """Every row's inputs. No source's score comes from a fit that saw that patient."""
    candidates: Mapping[str, Candidate]
    """The main formula by each learner."""
    alone: Mapping[str, Variant]
    """A formula for each source alone and for `clinical`, when there are several."""


@dataclass(frozen=True)
class Builder:
    """Everything that a fit needs, but for which rows to learn from."""

    judge: Judge
    card: Card
    values: pd.DataFrame
    protocol: Protocol
    comparable: Bools | None = None
    """The rows that the fusion may learn from, if not all. A source learns from every row."""

    @classmethod
    def of(
        cls, judge: Judge, fields: Sequence[Input], protocol: Protocol, sensitivity: float | None
    ) -> Self:
        """For a model of `fields` and of every source that read the patients."""
        sources = judge.patients.sources
        inputs = [*fields, *(Input(name, each.label, "source") for name, each in sources.items())]
        # The learner and the counts are filled in once there is a fit.
        card = Card(TRAINED, judge.truth.outcome, inputs, {}, "logistic", 0, 0, sensitivity)
        builder = cls(judge, card, judge.patients.values(inputs), protocol)
        if builder.cheap or protocol.holdout is not None:
            return builder
        return replace(builder, protocol=replace(protocol, holdout=NETWORK_HOLDOUT))

    @property
    def cheap(self) -> bool:
        """Whether it can be repeated in every fold."""
        return all(source.cheap for source in self.judge.patients.sources.values())

    @property
    def complete(self) -> Bools:
        """The rows that the main formula can score."""
        readings = self.judge.patients.readings
        stand_ins = {name: np.where(each.usable, 0, np.nan) for name, each in readings.items()}
        return self.needs(list(readings)).met(self.values.assign(**stand_ins))

    @property
    def clinical(self) -> tuple[str, ...]:
        return tuple(each.name for each in self.card.inputs if each.kind != "source")

    def needs(self, sources: Sequence[str], *, clinical: bool = True) -> Needs:
        """All of `sources`, and more than half of the clinical inputs."""
        fields = self.clinical if clinical else ()
        least = len(sources) + (len(fields) // 2 + 1 if fields else 0)
        return Needs((*fields, *sources), tuple(sources), least)

    def build(self, rows: Bools, *, compare: bool = False) -> Built:
        """Fit on `rows` alone. `compare` also fits each source and the clinical inputs alone."""
        judge, values, fitted = self.judge, self.values.copy(), {}
        for name, source in judge.patients.sources.items():
            members, values[name] = cross_fit(
                source, judge.patients.readings[name], rows, judge.truth.y, judge.units, judge.seed
            )
            fitted[name] = FittedSource(source.settings(), members)
        data = judge.labelled(values, rows if self.comparable is None else rows & self.comparable)

        sources = tuple(fitted)
        main, plain = self.needs(sources), Search(seed=judge.seed)
        candidates, chosen = self._choose(main, data)
        variants = {main: candidates[chosen].variant}
        for needs in self._fallbacks(sources):
            own = data.take(needs.met(data.values))
            if needs not in variants and own.smaller_class() >= LEAST_PER_VARIANT:
                variants[needs] = fit_variant(needs, "logistic", own, plain).variant
        alone = {}
        if compare and len(sources) + bool(self.clinical) > 1:
            if self.clinical:
                others, best = self._choose(self.needs([]), data)
                alone["clinical"] = others[best].variant
            single = {name: self.needs([name], clinical=False) for name in sources}
            alone |= {name: variants[needs] for name, needs in single.items() if needs in variants}
        model = Model(replace(self.card, learner=chosen), list(variants.values()), fitted)
        return Built(model, values, candidates, alone)

    def _fallbacks(self, sources: Sequence[str]) -> list[Needs]:
        """For patients who lack a source or most answers, from the fullest formula down."""
        fewer = [[name for name in sources if name != lacking] for lacking in sources]
        fewer += [[name] for name in sources]
        needs = [self.needs(kept) for kept in (*fewer, [])]
        needs += [self.needs(kept, clinical=False) for kept in (sources, *fewer)]
        return [each for each in needs if each.inputs] + core_needs(self.clinical)

    def _choose(self, needs: Needs, data: Labelled) -> tuple[dict[str, Candidate], str]:
        data, asked = data.take(needs.met(data.values)), self.protocol.learner
        # With one input there is nothing to fuse, and any learner ranks patients alike at best.
        tried = [asked] if asked != "auto" else LEARNERS if len(needs.inputs) > 1 else ["logistic"]
        search = self.protocol.search(self.judge.seed)
        candidates = {name: fit_variant(needs, name, data, search) for name in tried}
        return candidates, asked if asked != "auto" else simplest_adequate(candidates, data)


def simplest_adequate(candidates: Mapping[str, Candidate], data: Labelled) -> str:
    """The first learner that no later one clearly beats. An SVM would hold patients' rows."""
    margins = {name: each.margins for name, each in candidates.items() if name != "svm"}

    def beaten(name: str, by: str) -> bool:
        gain = compare_aurocs(
            data.y.astype(float), margins[by], margins[name], data.units
        ).difference
        return (gain.low or 0) > 0 and (gain.value or 0) >= _WORTH_HAVING

    names = list(margins)
    return next(n for i, n in enumerate(names) if not any(beaten(n, by) for by in names[i + 1 :]))
