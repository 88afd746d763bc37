import numpy as np
import pytest
from sklearn import metrics as sk
from statsmodels.stats.proportion import proportion_confint

from osascreen.errors import InputError
from osascreen.evaluation import METRIC_NAMES, Estimate, bootstrap, bootstrap_metrics

pytestmark = pytest.mark.filterwarnings("error")


def by_scikit_learn(y, p, referred):
    return {
        "auroc": sk.roc_auc_score(y, p),
        "auprc": sk.average_precision_score(y, p),
        "sensitivity": sk.recall_score(y, referred),
        "specificity": sk.recall_score(y, referred, pos_label=0),
        "accuracy": sk.accuracy_score(y, referred),
        "ppv": sk.precision_score(y, referred),
        "npv": sk.precision_score(y, referred, pos_label=0),
        "f1": sk.f1_score(y, referred),
        "false_negative_rate": 1 - sk.recall_score(y, referred),
        "brier": sk.brier_score_loss(y, p),
    }


def test_metrics_agree_with_scikit_learn_on_tied_scores(scored):
    y, p, other = scored
    ours = bootstrap_metrics(y, p, other > 0, is_probability=True, resamples=0)
    expected = by_scikit_learn(y, p, other > 0)
    assert {name: getattr(ours, name).value for name in METRIC_NAMES} == pytest.approx(expected)


@pytest.mark.parametrize("block_size", [100, 1200])
def test_intervals_equal_a_plain_loop_over_the_same_resamples(scored, monkeypatch, block_size):
    monkeypatch.setattr(bootstrap, "BLOCK_SIZE", block_size)
    y, p, other = scored
    units = np.arange(len(y)) % 111
    generator = np.random.default_rng(7)
    replicates = []
    for _ in range(30):
        drawn = generator.integers(111, size=111)
        rows = np.concatenate([np.flatnonzero(units == unit) for unit in drawn])
        replicates.append(by_scikit_learn(y[rows], p[rows], other[rows] > 0))

    ours = bootstrap_metrics(y, p, other > 0, units, is_probability=True, seed=7, resamples=30)
    for name in METRIC_NAMES:
        expected = np.quantile([each[name] for each in replicates], [0.025, 0.975])
        estimate = getattr(ours, name)
        assert [estimate.low, estimate.high] == pytest.approx(expected), name


def test_copies_in_one_unit_do_not_narrow_an_interval(scored):
    y, p, _ = scored
    copies = np.tile(y, 4), np.tile(p, 4), np.tile(p > 0.5, 4)
    once = bootstrap_metrics(y, p, p > 0.5)
    as_one_unit = bootstrap_metrics(*copies, np.tile(np.arange(len(y)), 4))
    as_strangers = bootstrap_metrics(*copies)
    for name in ("auroc", "sensitivity"):
        widths = [
            getattr(each, name).high - getattr(each, name).low
            for each in (once, as_one_unit, as_strangers)
        ]
        assert widths[1] == pytest.approx(widths[0])
        assert widths[2] < 0.7 * widths[0]


def test_each_metric_uses_the_rows_that_have_what_it_needs(scored):
    y, p, _ = scored
    outcome, score, referred = y.copy(), p.copy(), (p > 0.5).astype(float)
    outcome[:10], score[10:40], referred[140:] = np.nan, np.nan, np.nan
    ours = bootstrap_metrics(outcome, score, referred, is_probability=True, resamples=0)
    assert ours.auroc.value == pytest.approx(sk.roc_auc_score(y[40:], p[40:]))
    assert ours.brier.value == pytest.approx(sk.brier_score_loss(y[40:], p[40:]))
    assert ours.accuracy.value == pytest.approx(sk.accuracy_score(y[10:140], p[10:140] > 0.5))


def test_points_without_a_decision_have_only_an_auroc_and_an_auprc(scored):
    y, _, points = scored
    ours = bootstrap_metrics(y, points, resamples=20)
    assert [n for n in METRIC_NAMES if getattr(ours, n) != Estimate()] == ["auroc", "auprc"]


def test_finding_every_case_of_a_few_is_not_certainty():
    y = np.repeat([1.0, 0.0], 10)
    referred = np.repeat([1.0, 0.0], [15, 5])
    sensitivity = bootstrap_metrics(y, referred, referred).sensitivity
    expected = proportion_confint(10, 10, method="wilson")
    assert (sensitivity.low, sensitivity.high) == pytest.approx(expected)


def test_a_perfect_score_on_a_few_is_not_certainty():
    y = np.repeat([1.0, 0.0], [7, 12])
    ours = bootstrap_metrics(y, y + np.arange(19) / 100, y)
    expected = proportion_confint(7, 7, method="wilson")
    assert (ours.auroc.low, ours.auroc.high) == pytest.approx(expected)
    assert ours.auprc == ours.f1 == Estimate(1.0)


def test_no_outcome_is_refused():
    with pytest.raises(InputError, match="No patient has an outcome"):
        bootstrap_metrics(np.full(3, np.nan), np.arange(3.0))
