"""Which missing answers could change each patient's decision."""

from collections.abc import Iterator, Mapping

import numpy as np

from osascreen.arrays import Array, Bools, Floats
from osascreen.risk.decision import Tier, Triage
from osascreen.risk.inputs import Input
from osascreen.risk.model import Model, Prediction
from osascreen.risk.phrases import Phrases
from osascreen.risk.reasons import open_questions

# An unknown measure is tried this many standard deviations either side of the training mean.
_SPREAD = 2.5


def could_change(
    triage: Triage, prediction: Prediction, model: Model, values: Mapping[str, Floats], male: Floats
) -> Array:
    """A list in words for each patient; empty where no missing answer could."""
    open_ = (triage.tier >= Tier.LOWER) & ~triage.minor
    by_model = (triage.tier >= Tier.LIKELY) & ~triage.minor & ~triage.by_cards
    items = {
        each.label: _could_flip(each, by_model, prediction, model, values, male)
        for each in model.card.inputs
    }
    for rows, question in open_questions(triage, open_):
        items[question] = items.get(question, False) | rows
    text = Phrases()
    text.say_which("{}", ((rows, label) for label, rows in items.items()))
    return text.texts()


def _could_flip(
    wanted: Input,
    rows: Bools,
    prediction: Prediction,
    model: Model,
    values: Mapping[str, Floats],
    male: Floats,
) -> Bools:
    rows = rows & np.isnan(values[wanted.name])
    if not rows.any():
        return rows
    theirs = {name: column[rows] for name, column in values.items()}
    before = prediction.excess[rows]
    flips = np.isnan(before)
    for value in _plausible(wanted, model):
        tried = theirs[wanted.name] = np.full(len(before), value)
        after = model.predict(theirs, tried if wanted.name == "male" else male[rows]).excess
        flips |= (after >= 0) != (before >= 0)
    rows[rows] = flips
    return rows


def _plausible(wanted: Input, model: Model) -> Iterator[float]:
    if wanted.is_yes_or_no:
        yield from (0.0, 1.0)
        return
    for variant in model.variants:
        if wanted.name in variant.needs.inputs:
            column = variant.needs.inputs.index(wanted.name)
            center, scale = variant.scaler.center[column], variant.scaler.scale[column]
            yield from (center - _SPREAD * scale, center + _SPREAD * scale)
            return
