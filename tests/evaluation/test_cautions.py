import numpy as np
import pytest

from osascreen.evaluation import Screener, assess


def warned(result, words):
    return [text for text in result.warnings if words in text]


def studied(cohort, referred, lower):
    """Keep the outcomes of only a share of the patients under each decision."""
    share = np.where(cohort["decision"] == "refer", referred, lower)
    kept = np.random.default_rng(3).random(len(share)) < share
    return cohort | {"outcome": np.where(kept, cohort["outcome"], np.nan)}


def test_a_sound_evaluation_has_no_warning(rows):
    assert assess(**rows(600, columns={"male": np.arange(600) % 2 == 0})).warnings == ()


def test_studying_mostly_referred_patients_warns_and_is_corrected_for(rows):
    cohort = rows(6000)
    truth, biased = assess(**cohort), assess(**studied(cohort, 0.9, 0.25))
    assert "sensitivity shown is probably too high" in warned(biased, "Verification bias")[0]
    assert biased.metrics.sensitivity.value > truth.metrics.sensitivity.value + 0.04
    corrected = biased.verification.corrected_sensitivity
    assert corrected == pytest.approx(truth.metrics.sensitivity.value, abs=0.02)


def test_studying_only_referred_patients_warns_without_a_correction(rows):
    result = assess(**studied(rows(), 1, 0))
    assert warned(result, "against 0% of lower-priority patients")
    assert result.verification.corrected_sensitivity is None


def test_studying_mostly_lower_priority_patients_warns_the_other_way(rows):
    assert warned(assess(**studied(rows(), 0.4, 1)), "sensitivity shown is probably too low")


@pytest.mark.parametrize(("n", "referred", "lower"), [(600, 0.5, 0.5), (20_000, 0.99, 0.96)])
def test_equal_or_nearly_equal_shares_do_not_warn(rows, n, referred, lower):
    assert not warned(assess(**studied(rows(n, resamples=10), referred, lower)), "Verification")


def test_excluded_rows_do_not_count_towards_verification_bias(rows):
    cohort = studied(rows(), 1, 0.3)
    result = assess(**cohort, excluded={"under 18": np.isnan(cohort["outcome"])})
    assert not warned(result, "Verification")


def test_cases_that_were_not_screened_are_named_and_counted_as_missed(rows):
    cohort = rows()
    missed = (cohort["outcome"] == 1) & (cohort["decision"] != "refer")
    honest = assess(**cohort).metrics.sensitivity.value
    cohort["decision"][missed] = "not_screened"
    (text,) = warned(assess(**cohort), "could not be screened")
    assert f"including {missed.sum()} cases" in text
    assert f"sensitivity is {honest:.1%}, not 100.0%" in text


def test_only_a_control_that_beats_chance_warns(rows):
    cohort = rows()
    noise = np.random.default_rng(0).normal(size=300)
    controls = [
        Screener("shuffled", "photos shuffled", noise, None, "control"),
        Screener("background", "background alone", noise + cohort["outcome"], None, "control"),
        Screener("photo", "photo alone", noise + cohort["outcome"], None, "source"),
    ]
    (text,) = warned(assess(**cohort, comparators=controls), "The control")
    assert "background alone" in text


def test_shuffled_outcomes_warn_that_the_model_is_no_better_than_chance(rows):
    cohort = rows()
    np.random.default_rng(0).shuffle(cohort["outcome"])
    assert warned(assess(**cohort), "better than chance")


def test_probabilities_that_are_too_high_warn(rows):
    cohort = rows()
    assert warned(assess(**cohort | {"probability": cohort["probability"] ** 0.3}), "run too high")


def test_a_group_whose_cases_are_missed_is_named(rows):
    cohort = rows(columns={"male": np.arange(300) >= 40})
    cohort["decision"][:40] = "lower_priority"
    (text,) = warned(assess(**cohort), "some groups")
    assert "Female" in text
    assert "Male" not in text


def test_few_cases_warn(rows):
    assert warned(assess(**rows(40)), "every figure is rough")


@pytest.mark.parametrize("women", [1, 2])
def test_one_missed_case_is_not_a_missed_group(rows, women):
    outcome, male = np.arange(300) < 150, np.arange(300) >= women
    cohort = rows(outcome=outcome.astype(float), columns={"male": male})
    cohort["decision"][:] = np.where(outcome & male, "refer", "lower_priority")
    assert bool(warned(assess(**cohort), "some groups")) == (women == 2)
