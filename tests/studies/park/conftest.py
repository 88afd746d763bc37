import runpy
from pathlib import Path

import numpy as np
import pytest

from osascreen.sources import Reading

SCRIPT = Path(__file__).parents[3] / "scripts" / "make_park_cohort.py"


class Recall:
    """Photos that hold no signal, under a learner that memorises those it is fitted on."""

    name, label = "recall", "recalled photo"

    def __init__(self, *, cheap=True, unusable=(), twins=()):
        self.cheap, self.unusable, self.twins = cheap, unusable, twins

    def settings(self):
        return {}

    def read(self, patients, *, controls=False):
        rows = np.arange(len(patients))
        problems = dict.fromkeys(self.unusable, "No face was found.")
        return Reading(rows, ~np.isin(rows, self.unusable), problems, self.twins)

    def fit(self, values, outcome, groups, seed):
        return {"seen": values, "logits": 10.0 * outcome - 5}

    def score(self, members, values):
        recalled = [(values[:, None] == fit["seen"]) @ fit["logits"] for fit in members]
        return np.mean(recalled, axis=0) + np.sin(values * 12.9898)


@pytest.fixture(scope="session")
def recall():
    return Recall


@pytest.fixture(scope="session")
def synthetic():
    """Makes a cohort that follows the paper's Table 1."""
    return runpy.run_path(SCRIPT)["without_photos"]
