import numpy as np
import pytest

from osascreen.sources import Reading


class Memoriser:
    """A source that recalls the outcome of any picture that it was fitted on, and knows no more."""

    name, label = "memory", "memory"

    def __init__(self, pictures, *, usable=None, cheap=True, twins=()):
        self.pictures, self.cheap, self.twins, self.fits = np.asarray(pictures), cheap, twins, 0
        self.usable = np.ones(len(pictures), bool) if usable is None else usable

    def settings(self):
        return {}

    def read(self, patients, *, controls=False):
        return Reading(self.pictures, self.usable, twins=self.twins)

    def fit(self, values, outcome, groups, seed):
        self.fits += 1
        return {"seen": values, "outcome": outcome}

    def score(self, members, values):
        recalled = [
            (values[:, None] == member["seen"]) @ (10.0 * member["outcome"] - 5)
            for member in members
        ]
        return np.mean(recalled, axis=0) + np.sin(values * 12.9898)


class Informed(Memoriser):
    """A source whose pictures are their own score."""

    name, label = "signal", "signal"

    def score(self, members, values):
        return values.astype(float)


@pytest.fixture
def memoriser():
    return Memoriser


@pytest.fixture
def informed():
    return Informed
