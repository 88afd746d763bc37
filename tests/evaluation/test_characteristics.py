import numpy as np
import pandas as pd
import pytest
from scipy import stats

from osascreen.evaluation import characteristics_table

pytestmark = pytest.mark.filterwarnings("error")


def describe(non_cases, cases, dtype, **options):
    table = pd.DataFrame({"x": pd.array([*non_cases, *cases], dtype=dtype)})
    outcome = np.repeat([0.0, 1.0], [len(non_cases), len(cases)])
    return characteristics_table(table, outcome, {"x": "X"}, **options)


def answers(yes, total):
    return [True] * yes + [False] * (total - yes)


@pytest.mark.parametrize(("non_cases", "cases", "printed"), [(185, 183, 0.778), (0, 9, 0.002)])
def test_counts_of_parks_table_1_give_its_p_values(non_cases, cases, printed):
    (line,) = describe(answers(non_cases, 213), answers(cases, 213), "boolean", always_chi2=True)
    assert (line.test, round(line.p, 3)) == ("χ²", printed)


@pytest.mark.parametrize("table", [[[0, 213], [9, 204]], [[3, 1], [1, 3]], [[2, 40], [5, 7]]])
def test_a_small_expected_count_gets_fishers_test(table):
    (line,) = describe(*(answers(yes, yes + no) for yes, no in table), "boolean")
    assert (line.test, line.p) == ("Fisher", pytest.approx(stats.fisher_exact(table).pvalue))


def test_a_roughly_normal_measure_gets_the_t_test():
    generator = np.random.default_rng(0)
    groups = generator.normal(40, 9, 90), generator.normal(43, 11, 140)
    (line,) = describe(*groups, "Float64")
    assert line.test == "t"
    assert line.p == pytest.approx(stats.ttest_ind(*groups, equal_var=False).pvalue)
    assert line.cases.sd == pytest.approx(groups[1].std(ddof=1))


def test_a_skewed_measure_with_ties_gets_the_mann_whitney_test():
    generator = np.random.default_rng(0)
    groups = generator.exponential(3, 90).round(), generator.exponential(4, 140).round()
    (line,) = describe(*groups, "Float64")
    assert (line.test, line.summary) == ("Mann-Whitney", "median")
    assert line.p == pytest.approx(stats.mannwhitneyu(*groups).pvalue)


def test_text_gets_a_line_for_each_value_and_one_test():
    lines = describe("a" * 20 + "b" * 10 + "c" * 9, "a" * 11 + "b" * 25 + "c" * 8, "str")
    assert [(line.label, line.cases.count) for line in lines] == [
        ("X: a", 11),
        ("X: b", 25),
        ("X: c", 8),
    ]
    assert lines[0].p == pytest.approx(stats.chi2_contingency([[20, 10, 9], [11, 25, 8]]).pvalue)


def test_an_unknown_answer_is_not_counted_as_no():
    (line,) = describe([True, False, None, None], [True, None], "boolean")
    assert (line.non_cases.share, line.cases.share, line.unknown) == (0.5, 1, 3)


def test_a_wholly_unknown_column_is_skipped():
    assert describe([None] * 3, [None] * 3, "Float64") == ()


@pytest.mark.parametrize(
    ("non_cases", "cases", "dtype"),
    [
        ([5, 5, 5], [5, 5, 5], "Float64"),
        ([1, 2, 3], [None], "Float64"),
        ([False] * 4, [False] * 4, "boolean"),
    ],
)
def test_nothing_to_compare_gives_no_test(non_cases, cases, dtype):
    (line,) = describe(non_cases, cases, dtype)
    assert (line.test, line.p) == (None, None)
