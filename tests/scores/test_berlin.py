from itertools import product

import pandas as pd
import pytest

YES_NO = ("yes", "no")
NEGATIVE = {1: "no", 2: "a", 3: "e", 4: "no", 5: "e", 6: "e", 7: "e", 8: "no", 9: "e", 10: "no"}


def berlin(answers, **fields):
    return {f"berlin_{item}": answer for item, answer in answers.items()} | fields


def known(answers):
    return [None if pd.isna(answer) else bool(answer) for answer in answers.numbers()]


def test_snoring_category_is_positive_from_two_points(scored):
    every = list(product(YES_NO, "abcd", "abcde", YES_NO, "abcde"))
    results = scored("berlin", *(berlin(NEGATIVE | dict(enumerate(a, 1)), bmi=22) for a in every))
    points = [
        (one == "yes") + (two in "cd") + (three in "ab") + (four == "yes") + 2 * (five in "ab")
        for one, two, three, four, five in every
    ]
    assert [total for total, _ in results] == [str(int(each >= 2)) for each in points]


def test_sleepiness_category_is_positive_from_two_points_and_ignores_item_9(scored):
    every = list(product("abcde", "abcde", YES_NO, "ae"))
    results = scored("berlin", *(berlin(NEGATIVE | dict(enumerate(a, 6)), bmi=22) for a in every))
    points = [(six in "ab") + (seven in "ab") + (eight == "yes") for six, seven, eight, _ in every]
    assert [total for total, _ in results] == [str(int(each >= 2)) for each in points]


def test_third_category_takes_hypertension_or_a_bmi_over_30_and_two_categories_are_high(scored):
    assert scored(
        "berlin",
        berlin(NEGATIVE, bmi=30),
        berlin(NEGATIVE, bmi=30.1),
        berlin(NEGATIVE | {10: "yes"}),
        berlin(NEGATIVE | {10: "yes", 5: "b"}),
        berlin(NEGATIVE | {5: "b"}),
    ) == [("0", "low"), ("1", "low"), ("1", "low"), ("2", "high"), ("1 to 2", "undetermined")]


def test_items_that_a_non_snorer_skips_are_not_missing(scored):
    skipped = NEGATIVE | dict.fromkeys((2, 3, 4))
    results = scored("berlin", berlin(skipped, bmi=22), berlin(skipped | {1: "yes"}, bmi=22))
    assert [total for total, _ in results] == ["0", "0 to 1"]


@pytest.mark.parametrize(
    ("field", "items", "expected"),
    [
        (
            "loud_snoring",
            (1, 2),
            {
                ("yes", "b"): False,
                ("yes", "c"): True,
                ("yes", "d"): True,
                ("no", None): False,
                ("yes", None): None,
            },
        ),
        (
            "tired",
            (6, 7),
            {("b", "e"): True, ("e", "b"): True, ("c", "c"): False, ("a", None): True}
            | {("e", None): None},
        ),
        ("observed_apnea", (5,), {("a",): True, ("d",): True, ("e",): False, (None,): None}),
        ("hypertension", (10,), {("yes",): True, ("no",): False, (None,): None}),
        ("drowsy_driving", (8,), {("yes",): True, ("no",): False, (None,): None}),
    ],
)
def test_berlin_answers_convert(facts, field, items, expected):
    patients = [berlin(dict(zip(items, answers, strict=True))) for answers in expected]
    assert known(facts(*patients).flag(field)) == list(expected.values())


def test_direct_answer_wins_over_a_converted_one(scored):
    answers = NEGATIVE | {1: "yes", 2: "d", 5: "a", 6: "a", 10: "yes"}
    body = {"sex": "F", "age": 30, "bmi": 22, "neck_cm": 33}
    denied = dict.fromkeys(("loud_snoring", "tired", "observed_apnea", "hypertension"), "no")
    results = scored("stop_bang", berlin(answers, **body), berlin(answers, **body, **denied))
    assert results == [("4", "intermediate"), ("0", "low")]


def test_dozing_at_the_wheel_counts_whatever_the_direct_answer(facts):
    assert known(facts(berlin({8: "yes"}, drowsy_driving="no")).drowsy_driving) == [True]


def test_loud_snoring_implies_snoring_but_not_the_reverse(facts):
    found = facts(
        {"loud_snoring": "yes"},
        {"bothersome_snoring": "yes"},
        {"snoring": "yes"},
        {"loud_snoring": "no"},
        {"snoring": "no"},
    )
    assert known(found.snoring) == [True, True, True, None, False]
    assert known(found.loud_snoring) == [True, None, None, False, False]
    assert known(found.bothersome_snoring) == [None, True, None, None, False]


def test_contradictory_snoring_answers_are_taken_as_yes_and_flagged(facts):
    found = facts({"snoring": "no", "loud_snoring": "yes"})
    assert known(found.snoring) == [True]
    assert "snoring answers disagree" in found.problems[0]
