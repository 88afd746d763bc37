"""A model: variants in order of preference, the sources that feed them, and a card."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from osascreen.arrays import Bools, Floats, Ints
from osascreen.risk.card import Card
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

    def assign(self, values: pd.DataFrame) -> Iterator[tuple[Variant, Ints, Floats]]:
        """Each variant in use, with the positions of its patients and their inputs."""
        remaining = np.arange(len(values))
        for variant in self.variants:
            if not len(remaining):
                return
            met = variant.needs.met(values)
            if met.any():
                yield variant, remaining[met], variant.needs.select(values)[met]
                remaining, values = remaining[~met], values[~met]

    def predict(self, values: pd.DataFrame, male: Floats) -> Prediction:
        """`values` has a column for each input; `male` is 1, 0 or NaN."""
        prediction = Prediction.empty(len(values))
        for variant, rows, x in self.assign(values):
            logit = variant.logit(variant.margin(x))
            limit = variant.logit(variant.thresholds.at(male[rows], self.card.sensitivity))
            symptoms = x[:, [name in _SYMPTOMS for name in variant.needs.inputs]]
            weighed = np.isfinite(symptoms).sum(axis=1) > 0
            part = Prediction(probability_of(logit), probability_of(limit), logit - limit, weighed)
            prediction.fill(rows, part)
        return prediction

    def contributions(self, values: pd.DataFrame) -> pd.DataFrame:
        """SHAP values in logits: 0 for an input that was not used, NaN with no probability."""
        names = [each.name for each in self.card.inputs]
        shares = np.full((len(values), len(names)), np.nan)
        for variant, rows, x in self.assign(values):
            shares[rows] = 0
            columns = np.array([names.index(name) for name in variant.needs.inputs])
            shares[np.ix_(rows, columns)] = variant.contributions(x)
        return pd.DataFrame(shares, values.index, names)
