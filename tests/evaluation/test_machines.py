import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from osascreen.evaluation.machines import check_machines, machine_alone
from osascreen.evaluation.sample import Sample

MACHINE = pd.Series(["A"] * 598 + ["B"] * 400)
CASE = np.arange(998) >= 498


def check(score, machine=MACHINE, case=CASE):
    patients = pd.DataFrame({"machine": machine})
    return check_machines(Sample(case, np.arange(len(case)), score, score > 0.5, patients))


def test_the_machine_alone_gives_its_known_auroc_on_kims_cohort():
    assert roc_auc_score(CASE, machine_alone(MACHINE, CASE * 1.0).score) == pytest.approx(0.9)


def test_a_score_that_reads_the_machine_is_at_chance_within_it():
    found = check((MACHINE == "B").to_numpy(float))
    assert (found.across.value, found.within) == pytest.approx((0.9, 0.5))
    assert found.associated
    assert [each.auroc.value for each in found.machines] == [0.5, None]


def test_the_gap_compares_non_cases_only():
    rng = np.random.default_rng(0)
    case, on_b = rng.random(998) < 0.4, (MACHINE == "B").to_numpy()
    score = rng.random(998) + case + 0.3 * on_b
    gaps = [each.gap.value for each in check(score, case=case).machines]
    expected = roc_auc_score(on_b[~case], score[~case])
    assert gaps == pytest.approx([1 - expected, expected])


def test_patients_without_a_score_or_a_machine_are_not_counted():
    score = np.where(np.arange(998) < 98, np.nan, 0.5)
    found = check(score, MACHINE.where(MACHINE.index < 900))
    assert [each.cases.total for each in found.machines] == [500, 302]
    assert check(np.where(MACHINE == "B", np.nan, 0.5)) is None
