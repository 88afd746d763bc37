"""The learners and the settings that each one tries."""

from collections.abc import Mapping
from itertools import product

LEARNERS = ("logistic", "svm", "forest", "xgboost")
"""From the simplest to the most complex."""

LABELS: Mapping[str, str] = {
    "logistic": "Logistic regression",
    "svm": "Support vector machine",
    "forest": "Random forest",
    "xgboost": "XGBoost",
}

GRIDS: Mapping[str, Mapping[str, tuple[float, ...]]] = {
    "logistic": {"C": (0.01, 0.1, 1.0, 10.0)},
    "svm": {"C": (0.1, 1.0, 10.0), "gamma": (0.01, 0.1)},
    "forest": {"max_depth": (3, 6), "n_estimators": (100, 200), "min_samples_leaf": (3,)},
    "xgboost": {
        "max_depth": (1, 3),
        "n_estimators": (25, 50, 100),
        "learning_rate": (0.1,),
        "max_bin": (64,),
    },
}
"""Named as scikit-learn's and XGBoost's estimators name them, with the simplest values first."""


def grid_points(learner: str) -> list[dict[str, float]]:
    """Every combination in the learner's grid, the simplest first."""
    grid = GRIDS[learner]
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
