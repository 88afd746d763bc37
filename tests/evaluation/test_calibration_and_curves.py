import numpy as np
import pytest
import statsmodels.api as sm
from scipy import special, stats
from sklearn import metrics as sk

from osascreen.evaluation import Estimate, precision_recall_curve, roc_curve, score_density
from osascreen.evaluation.calibration import check_calibration
from osascreen.evaluation.curves import MOST_POINTS, decision_curve

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("shift", [0.5, 8])
def test_slope_and_intercept_agree_with_statsmodels(rows, shift):
    cohort = rows()
    y, units = cohort["outcome"], np.arange(300) // 2
    logits = 0.5 * special.logit(cohort["probability"]) + shift
    ours = check_calibration(y == 1, special.expit(logits), units)
    robust = {"cov_type": "cluster", "cov_kwds": {"groups": units, "use_correction": False}}
    for estimate, design, offset, start in [
        (ours.slope, sm.add_constant(logits), None, [0, 0]),
        (ours.intercept, np.ones((300, 1)), logits, [-shift]),
    ]:
        fit = sm.GLM(y, design, sm.families.Binomial(), offset=offset).fit(start, **robust)
        expected = [fit.params[-1], *fit.conf_int()[-1]]
        assert [estimate.value, estimate.low, estimate.high] == pytest.approx(expected, rel=1e-5)
    assert sum(each.observed.total for each in ours.bins) == 300


@pytest.mark.parametrize("probability", [[0, 0.2, 0.8, 1], [0.5] * 4])
def test_slope_is_unknown_where_it_has_no_finite_fit(probability):
    ours = check_calibration(np.arange(4) > 1, np.array(probability), np.arange(4))
    assert ours.slope == Estimate()
    assert ours.intercept.value == pytest.approx(0, abs=1e-6)


def test_curves_agree_with_scikit_learn(scored):
    y, p, _ = scored
    x, sensitivity, _ = sk.roc_curve(y, p, drop_intermediate=False)
    roc = roc_curve(y, p)
    np.testing.assert_allclose([roc.x, roc.y], [x, sensitivity], atol=1e-5)
    precision, recall, _ = sk.precision_recall_curve(y, p)
    ours = precision_recall_curve(y, p)
    np.testing.assert_allclose(
        [ours.x[1:], ours.y[1:]], [recall[-2::-1], precision[-2::-1]], atol=1e-5
    )


def test_a_thinned_curve_keeps_its_ends_and_its_area(rows):
    cohort = rows(20_000)
    y, p = cohort["outcome"], cohort["probability"]
    roc = roc_curve(y, p)
    assert len(roc.x) <= MOST_POINTS
    assert (roc.x[0], roc.y[0], roc.x[-1], roc.y[-1]) == (0, 0, 1, 1)
    assert np.trapezoid(roc.y, roc.x) == pytest.approx(sk.roc_auc_score(y, p), abs=1e-3)


def test_net_benefit_follows_its_definition(scored):
    y, p, _ = scored
    decisions = {"everyone": np.ones(160), "partial": np.r_[np.nan, np.ones(159)]}
    curve = decision_curve(y == 1, p, decisions)
    at = curve.thresholds.index(0.4)
    for ours, referred in [(curve.probability, p >= 0.4), (curve.decisions["everyone"], p >= 0)]:
        expected = np.mean(referred * y) - np.mean(referred * (1 - y)) * 0.4 / 0.6
        assert ours[at] == pytest.approx(expected, abs=1e-5)
    assert "partial" not in curve.decisions


def test_density_agrees_with_scipy_away_from_the_ends():
    y = np.repeat([1.0, 0.0], 400)
    p = np.random.default_rng(0).normal(0.45 + 0.1 * y, 0.1)
    density = score_density(y, p, is_probability=True)
    expected = stats.gaussian_kde(p[:400], 0.9 * 400**-0.2)(density.x)
    np.testing.assert_allclose(density.cases, expected, atol=0.05)


def test_a_score_in_points_is_counted_and_not_smoothed():
    density = score_density(np.array([1, 1, 0, 0, 0, 0]), np.array([4, 5, 2, 2, 2, 4]))
    assert (density.discrete, density.x) == (True, (2, 3, 4, 5))
    assert (density.cases, density.non_cases) == ((0, 0, 0.5, 0.5), (0.75, 0, 0.25, 0))
