"""Fitted models as plain arrays, which score and explain patients with NumPy alone."""

from osascreen.risk.predictors.linear import Linear
from osascreen.risk.predictors.loading import load_predictor
from osascreen.risk.predictors.protocol import Predictor

__all__ = ["Linear", "Predictor", "load_predictor"]
