import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score
from statsmodels.stats.contingency_tables import mcnemar as statsmodels_mcnemar

from osascreen.evaluation import compare_aurocs, mcnemar, mcnemar_by_class

pytestmark = pytest.mark.filterwarnings("error")


def test_auroc_test_equals_delongs_formula_over_all_pairs(scored):
    y, first, second = scored
    wins = [(np.sign(s[y == 1][:, None] - s[y == 0]) + 1) / 2 for s in (first, second)]
    covariance = sum(
        np.cov([w.mean(axis=axis) for w in wins]) / wins[0].shape[1 - axis] for axis in (0, 1)
    )
    error = np.sqrt(np.array([1, -1]) @ covariance @ np.array([1, -1]))
    difference = roc_auc_score(y, first) - roc_auc_score(y, second)

    test = compare_aurocs(y, first, second)
    assert test.first == pytest.approx(roc_auc_score(y, first))
    assert test.difference.value == pytest.approx(difference)
    assert (test.difference.low, test.difference.high) == pytest.approx(
        stats.norm.interval(0.95, difference, error)
    )
    assert test.p == pytest.approx(2 * stats.norm.sf(abs(difference) / error))


def test_auroc_test_agrees_with_resampling_units_that_hold_both_classes():
    generator = np.random.default_rng(0)
    y = (generator.random((120, 4)) < 0.5).astype(float)
    first = y * generator.normal(1, 1.5, (120, 1)) + generator.normal(0, 0.3, (120, 4))
    second = y + generator.normal(size=(120, 1))
    differences = [
        roc_auc_score(y[drawn].ravel(), first[drawn].ravel())
        - roc_auc_score(y[drawn].ravel(), second[drawn].ravel())
        for drawn in generator.integers(120, size=(300, 120))
    ]
    test = compare_aurocs(y.ravel(), first.ravel(), second.ravel(), np.repeat(np.arange(120), 4))
    width = test.difference.high - test.difference.low
    assert width == pytest.approx(2 * 1.96 * np.std(differences), rel=0.12)


def test_copies_in_one_unit_add_no_evidence(scored):
    y, first, second = scored
    units = np.tile(np.arange(len(y)), 3)
    for test, arguments in [
        (compare_aurocs, (y, first, second)),
        (mcnemar, (y, first > 0.5, second > 0)),
    ]:
        copies = [np.tile(each, 3) for each in arguments]
        assert test(*copies, units).p == pytest.approx(test(*arguments).p)
        assert test(*copies).p < test(*arguments).p


def test_aurocs_are_compared_on_the_patients_with_both_scores(scored):
    y, first, second = scored
    test = compare_aurocs(y, first, np.r_[np.full(60, np.nan), second[60:]])
    assert test.patients == 100
    assert test.first == pytest.approx(roc_auc_score(y[60:], first[60:]))


def test_the_same_ranking_shows_no_difference(scored):
    y, first, _ = scored
    assert compare_aurocs(y, first, 2 * first).p == 1


@pytest.mark.parametrize("outcome", [[1, 1, 1, 1], [1, 0, 0, 0], [np.nan] * 4])
def test_auroc_test_is_unknown_without_two_of_each_class(outcome):
    test = compare_aurocs(np.array(outcome), np.array([1, 2, 3, 4]), np.array([3, 1, 4, 2]))
    assert test.p is None
    assert test.difference.low is None


def test_mcnemar_agrees_with_statsmodels_overall_and_in_each_class(scored):
    y, first, second = scored[0], scored[1] > 0.5, scored[2] > 0
    tests = mcnemar_by_class(y, first, second)
    for test, rows in [(tests.overall, y >= 0), (tests.cases, y == 1), (tests.non_cases, y == 0)]:
        table = stats.contingency.crosstab((first != y)[rows], (second != y)[rows]).count
        cells = [test.both_right, test.only_first_right, test.only_second_right, test.both_wrong]
        assert cells == table.ravel().tolist()
        assert test.p == pytest.approx(statsmodels_mcnemar(table, exact=True).pvalue)
        assert test.statistic == pytest.approx(
            statsmodels_mcnemar(table, exact=False, correction=False).statistic
        )


def test_decisions_that_never_disagree_show_no_difference(scored):
    y, first, _ = scored
    test = mcnemar(y, first > 0.5, first > 0.5)
    assert (test.p, test.statistic) == (1, None)
