"""The four learners of Park et al. and their grid search."""

from osascreen.risk.learners.logistic import fit_logistic

__all__ = ["fit_logistic"]
