import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from osascreen.images.ridge import fit_ridge, held_out_errors


@pytest.mark.parametrize("features", [8, 60])
def test_closed_form_equals_refitting_without_each_group(features):
    rng = np.random.default_rng(0)
    x, y, groups = rng.normal(size=(30, features)), rng.normal(size=30), rng.integers(20, size=30)
    x, y, penalties = x - x.mean(0), y - y.mean(), np.array([0.5, 50])
    errors, duals = held_out_errors(x, y, groups, penalties)
    for column, penalty in enumerate(penalties):
        refitted = cross_val_predict(Ridge(penalty), x, y, groups=groups, cv=LeaveOneGroupOut())
        np.testing.assert_allclose(errors[:, column], y - refitted, atol=1e-8)
        np.testing.assert_allclose(duals[:, column] @ x, Ridge(penalty).fit(x, y).coef_, atol=1e-8)


def test_output_is_a_calibrated_logit_on_new_patients():
    rng = np.random.default_rng(0)
    outcome = (rng.random(5400) < 0.7).astype(int)
    x = rng.normal(size=(5400, 200)) + 0.12 * outcome[:, None]
    fit = fit_ridge(x[:400], outcome[:400], np.arange(400))
    probability = expit((x[400:] - fit["mean"]) @ fit["weights"] + fit["intercept"])
    for part in np.array_split(np.argsort(probability), 4):
        assert outcome[400:][part].mean() == pytest.approx(probability[part].mean(), abs=0.08)


@pytest.mark.parametrize("outcome", [[1, 1, 1, 1], [0, 0, 0, 1], [0, 1]])
def test_tiny_or_one_sided_cohort_gives_finite_parameters(outcome):
    x = np.random.default_rng(0).normal(size=(len(outcome), 10))
    x[:, 0] = 1
    fit = fit_ridge(x, np.array(outcome), np.arange(len(outcome)))
    assert all(np.isfinite(array).all() for array in fit.values())
