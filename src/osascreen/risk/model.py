"""A model: variants in order of preference, the sources that feed them, and a card."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np

from osascreen.arrays import Bools, Floats, Ints
from osascreen.risk.card import Card
from osascreen.risk.inputs import Values
from osascreen.risk.thresholds import as_sensitivity
from osascreen.risk.variant import Variant, probability_of
from osascreen.sources import Parameters

# A model that read a patient's own answer to either of these has weighed their symptoms.
_SYMPTOMS = {"observed_apnea", "stop_bang"}


@dataclass(frozen=True, eq=False)
class FittedSource:
    """A source's settings, and the fits whose mean score the model reads."""

    settings: Mapping[str, Any]
    members: Sequence[Parameters]


@dataclass(frozen=True, eq=False)
class Prediction:
    """What a model says of each patient. Numbers are NaN where no variant applies."""

    probability: Floats
    threshold: Floats
    """The probability from which this patient is referred."""
    excess: Floats
    """How far the probability is past the threshold, in logits."""
    weighed_symptoms: Bools

    @classmethod
    def empty(cls, rows: int) -> Self:
        probability, threshold, excess = np.full((3, rows), np.nan)
        return cls(probability, threshold, excess, np.zeros(rows, dtype=bool))

    def fill(self, rows: Ints | Bools, part: "Prediction") -> None:
        for each in fields(self):
            getattr(self, each.name)[rows] = getattr(part, each.name)

    def clear(self, rows: Bools) -> None:
        if count := int(np.count_nonzero(rows)):
            self.fill(rows, self.empty(count))


@dataclass(frozen=True, eq=False)
class Model:
    """Each patient is scored by the first variant whose needs they meet."""

    card: Card
    variants: Sequence[Variant]
    sources: Mapping[str, FittedSource] = field(default_factory=dict)

    def at_sensitivity(self, sensitivity: float | None) -> Self:
        """The same model with other thresholds. None keeps its own."""
        if sensitivity is None:
            return self
        return replace(self, card=replace(self.card, sensitivity=as_sensitivity(sensitivity)))

    def assign(self, values: Values) -> Iterator[tuple[Variant, Ints, Floats]]:
        """Each variant in use, with the positions of its patients and their inputs."""
        remaining = np.ones(_count(values), dtype=bool)
        for variant in self.variants:
            x = variant.needs.select(values)
            (rows,) = (remaining & variant.needs.met_by(x)).nonzero()
            if len(rows):
                yield variant, rows, x[rows]
                remaining[rows] = False
                if not remaining.any():
                    return

    def predict(self, values: Values, male: Floats) -> Prediction:
        """`male` is 1, 0 or NaN."""
        prediction = Prediction.empty(len(male))
        for variant, rows, x in self.assign(values):
            logit = variant.logit(variant.margin(x))
            limit = variant.logit(variant.thresholds.at(male[rows], self.card.sensitivity))
            symptoms = x[:, [name in _SYMPTOMS for name in variant.needs.inputs]]
            weighed = np.isfinite(symptoms).sum(axis=1) > 0
            part = Prediction(probability_of(logit), probability_of(limit), logit - limit, weighed)
            prediction.fill(rows, part)
        return prediction

    def contributions(self, values: Values) -> Floats:
        """SHAP values in logits, with a column for each of the card's inputs.

        They are 0 for an input that was not used, and NaN for a patient with no probability.
        """
        names = [each.name for each in self.card.inputs]
        shares = np.full((_count(values), len(names)), np.nan)
        for variant, rows, x in self.assign(values):
            shares[rows] = 0
            columns = [names.index(name) for name in variant.needs.inputs]
            shares[rows[:, None], columns] = variant.contributions(x)
        return shares


def _count(values: Values) -> int:
    return len(values[str(next(iter(values)))])
