import pytest

from osascreen.errors import InputError


def test_join_keeps_every_patient_in_the_first_table_s_order(read, values):
    cohort = read("id,age\nb,50\na,40\n,30\n", "ID;bmi\nz;20\n a ;25\n;22\n")
    assert values(cohort, "id") == ["b", "a", None, "z", None]
    assert values(cohort, "row") == [2, 3, 4, None, None]
    assert values(cohort, "bmi") == [None, 25, None, 20, 22]


def test_id_repeated_in_one_table_takes_the_other_s_row(read, values):
    assert values(read("id,age\n1,50\n1,51\n", "id,bmi\n1,30\n"), "bmi") == [30, 30]


def test_id_repeated_in_both_tables_stops_the_run(read):
    with pytest.raises(InputError, match="id 1 is repeated"):
        read("id,age\n1,50\n1,51\n", "id,bmi\n1,30\n1,31\n")


def test_table_without_ids_cannot_be_joined(read):
    with pytest.raises(InputError, match=r"b\.csv has no id column"):
        read("id,age\n1,50\n", "bmi,neck\n30,40\n")


def test_conflict_is_unknown_even_if_a_third_table_takes_a_side(read, values):
    cohort = read("id,age\n1,50\n2,\n", "id,age\n1,60\n2,40\n", "id,age\n1,50\n2,40\n")
    assert values(cohort, "age") == [None, 40]
    assert set(cohort.problems["problem"]) == {"The tables disagree on age, so it is unknown."}


def test_problem_in_a_later_table_names_its_own_row(read):
    cohort = read("id,age\n1,50\n2,40\n", "id,ess\n2,5\n1,999\n")
    assert cohort.problems["row"].tolist() == [2]
    assert cohort.problems["problem"].item().startswith('b.csv row 3, "ess": 999')


def test_ids_that_lost_their_zeros_are_not_matched_but_are_noted(read):
    cohort = read("id,age\n007,50\n8,40\n", "id,bmi\n7,30\n8.0,25\n")
    assert len(cohort) == 3
    assert "007 and 7" in cohort.notes[0]


def test_bmi_is_derived_across_tables(read, values):
    assert values(read("id,height\n1,200\n", "id,weight\n1,100\n"), "bmi") == [25]
