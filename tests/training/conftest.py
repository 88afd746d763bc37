import numpy as np
import pandas as pd
import pytest

from osascreen.sources import Reading


def synthetic_clinic(rows=300, seed=0):
    rng = np.random.default_rng(seed)
    male = rng.random(rows) < 0.6
    bmi = rng.normal(29, 5, rows).clip(17, 55).round(1)
    age = rng.integers(20, 80, rows)
    neck = (36 + 4 * male + 0.35 * (bmi - 29) + rng.normal(0, 2, rows)).round(1)
    load = 0.15 * (bmi - 29) + 0.03 * (age - 50) + 0.15 * (neck - 38) + rng.logistic(size=rows)
    return pd.DataFrame(
        {
            "id": [f"P{n:04}" for n in range(rows)],
            "age": age,
            "sex": np.where(male, "male", "female"),
            "bmi": bmi,
            "neck_cm": neck,
            "ahi": (15 * np.exp(0.4 * load)).clip(0, 140).round(1),
        }
    )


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
def clinic():
    return synthetic_clinic


@pytest.fixture
def memoriser():
    return Memoriser


@pytest.fixture
def informed():
    return Informed
