"""Each score against its published table, on both sides of every limit."""

from itertools import product

import pytest

SYMPTOMS = ("loud_snoring", "tired", "observed_apnea", "hypertension")
NOUGHT = {
    "sex": "F",
    "age": 30,
    "bmi": 22,
    "neck_cm": 33,
    "waist_cm": 75,
    "bothersome_snoring": "no",
    **dict.fromkeys(SYMPTOMS, "no"),
}
MAN = {"sex": "M"}
QUIET = {"snoring": "no"}


@pytest.mark.parametrize(
    ("name", "field", "points", "besides"),
    [
        ("stop_bang", "bmi", {35: 0, 35.1: 1}, {}),
        ("stop_bang", "age", {50: 0, 51: 1}, {}),
        ("stop_bang", "neck_cm", {40: 0, 40.1: 1}, {}),
        ("stop_bang", "sex", {"F": 0, "M": 1}, {}),
        *(("stop_bang", symptom, {"no": 0, "yes": 1}, {}) for symptom in SYMPTOMS),
        ("nosas", "neck_cm", {40: 0, 40.1: 4}, QUIET),
        ("nosas", "bmi", {24.9: 0, 25: 3, 29.9: 3, 30: 5}, QUIET),
        ("nosas", "age", {55: 0, 56: 4}, QUIET),
        ("nosas", "sex", {"F": 0, "M": 2}, QUIET),
        ("nosas", "snoring", {"no": 0, "yes": 2}, {}),
        ("no_apnea", "neck_cm", {36.9: 0, 37: 1, 39.9: 1, 40: 3, 42.9: 3, 43: 6}, {}),
        ("no_apnea", "age", {34: 0, 35: 1, 44: 1, 45: 2, 54: 2, 55: 3}, {}),
        ("goal", "sex", {"F": 0, "M": 1}, {}),
        ("goal", "bmi", {29.9: 0, 30: 1}, {}),
        ("goal", "age", {49: 0, 50: 1}, {}),
        ("goal", "loud_snoring", {"no": 0, "yes": 1}, {}),
        ("osa50", "waist_cm", {88: 0, 88.1: 3}, {}),
        ("osa50", "waist_cm", {88.1: 0, 102: 0, 102.1: 3}, MAN),
        ("osa50", "bothersome_snoring", {"no": 0, "yes": 3}, {}),
        ("osa50", "observed_apnea", {"no": 0, "yes": 2}, {}),
        ("osa50", "age", {49: 0, 50: 2}, {}),
    ],
)
def test_item_gives_its_points_from_its_limit(scored, name, field, points, besides):
    results = scored(name, *({**NOUGHT, **besides, field: value} for value in points))
    assert [int(total) for total, _ in results] == list(points.values())


@pytest.mark.parametrize(
    ("name", "under", "at", "cutoff"),
    [
        ("nosas", {"bmi": 25, "age": 56, **QUIET}, {"neck_cm": 41, "age": 56, **QUIET}, 8),
        ("no_apnea", {"age": 45}, {"age": 55}, 3),
        ("goal", MAN, {**MAN, "age": 50}, 2),
        ("osa50", {"age": 50, "observed_apnea": "yes"}, {"age": 50, "waist_cm": 90}, 5),
        ("ess", {"ess": 10}, {"ess": 11}, 11),
    ],
)
def test_score_is_high_from_its_cutoff(scored, name, under, at, cutoff):
    results = scored(name, {**NOUGHT, **under}, {**NOUGHT, **at})
    assert results == [(str(cutoff - 1), "low"), (str(cutoff), "high")]


def test_stop_bang_classes_match_the_2016_table_for_every_set_of_answers(scored):
    items = (*SYMPTOMS, "male", "bmi_over_35", "neck_over_40", "age_over_50")
    answers = list(product([False, True], repeat=8))

    def published(yes):
        total = sum(yes)
        if total >= 5 or (sum(yes[:4]) >= 2 and any(yes[4:7])):
            return str(total), "high"
        return str(total), "intermediate" if total >= 3 else "low"

    results = scored("stop_bang", *(dict(zip(items, yes, strict=True)) for yes in answers))
    assert results == [published(yes) for yes in answers]


def test_later_neck_item_starts_at_43_for_men_and_41_for_women(scored):
    necks = [("M", 42.9), ("M", 43), ("F", 40.9), ("F", 41)]
    patients = [{**NOUGHT, "sex": sex, "neck_cm": neck} for sex, neck in necks]
    results = scored("stop_bang", *patients, neck_by_sex=True)
    assert [total for total, _ in results] == ["1", "2", "0", "1"]


def test_epworth_is_the_sum_of_its_items(scored):
    answers = [[0] * 8, [3, 2, 1, 0, 3, 1, 0, 0], [3, 2, 1, 0, 3, 1, 0, 1], [3] * 8]
    patients = [{f"ess_{i}": value for i, value in enumerate(each, 1)} for each in answers]
    assert scored("ess", *patients) == [("0", "low"), ("10", "low"), ("11", "high"), ("24", "high")]


def test_derived_bmi_at_a_limit_is_not_lost_to_rounding(scored):
    # In floating point, 64 / 1.6² is just under 25.
    patient = {**NOUGHT, **QUIET, "bmi": None, "height_cm": 160, "weight_kg": 64}
    assert scored("nosas", patient) == [("3", "low")]
