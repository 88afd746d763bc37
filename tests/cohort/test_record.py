"""A record gives the cohort that the same answers give in a table."""

from datetime import date

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from osascreen import read_cohort
from osascreen.cohort.record import read_record

ANSWERS = st.fixed_dictionaries(
    {"id": st.just("007"), "age": st.integers(-5, 130)},
    optional={
        "sex": st.sampled_from(["male", "female"]),
        "height_cm": st.sampled_from([178, 1.78, "1,78", "5'10\"", "70 in", 17, "tall"]),
        "weight_kg": st.sampled_from([98.5, "200 lb", "14 st 2", 5]),
        "bmi": st.floats(5, 130).map(lambda bmi: round(bmi, 1)),
        "neck_cm": st.sampled_from([40, "15¾ in", "400 mm", 15.5]),
        "waist_cm": st.integers(40, 260),
        "hip_cm": st.integers(50, 260),
        "ess": st.sampled_from([0, 12.5, "16/24", 999]),
        "tired": st.booleans(),
        "berlin_5": st.sampled_from("abcde"),
        "birth_date": st.dates(date(1930, 1, 1), date(2020, 1, 1)),
    },
)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(ANSWERS)
def test_a_record_is_read_as_its_table_row_is(answers):
    # A bare 0 or 1 is all that this column would hold, which a table takes for a tick.
    answers["age"] = f"{answers['age']} years"
    record, table = read_record(answers)[0], read_cohort(pd.DataFrame([answers]))
    pd.testing.assert_frame_equal(record.table.drop(columns="row"), table.table.drop(columns="row"))
    assert len(record.messages) == len(table.messages)


def test_a_bare_number_takes_the_stated_unit_and_a_worded_one_its_own():
    units = {"neck_cm": "in", "waist_cm": "in"}
    cohort, faults = read_record({"neck_cm": "16", "waist_cm": "90 cm", "age": "x"}, units=units)
    assert cohort.table.loc[0, ["neck_cm", "waist_cm"]].tolist() == pytest.approx([40.64, 90])
    assert faults == {"age": '"x" is not a number.'}
