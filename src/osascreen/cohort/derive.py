"""Fields that follow from others: sex, age, BMI and waist-hip ratio."""

from datetime import date

import pandas as pd

from osascreen.cohort.fields import FIELDS
from osascreen.cohort.problems import flag

_BMI_TOLERANCE = 0.1
_AGE_TOLERANCE = 2


def derive(values: pd.DataFrame, as_of: date) -> tuple[pd.DataFrame, list[pd.Series]]:
    """Fill what the table leaves empty. A value that it states is kept."""
    values = values.copy()
    problems = []

    def fill(name: str, derived: pd.Series, origin: str) -> None:
        stated = values.get(name, pd.Series(float("nan"), values.index))
        impossible = stated.isna() & derived.notna() & ~derived.between(*FIELDS[name].limits)
        label = FIELDS[name].label
        problems.append(flag(impossible, f"{origin} give an impossible {label}, so it is unknown."))
        values[name] = stated.fillna(derived.mask(impossible).round(9))

    if "male" in values or "female" in values:
        said = values.reindex(columns=["sex", "male", "female"])
        said["female"] = 1 - said["female"]
        differs = said.min(axis=1) < said.max(axis=1)
        problems.append(flag(differs, "The columns disagree on sex, so it is unknown."))
        values["sex"] = said.max(axis=1).mask(differs)
    if "birth_date" in values:
        born, seen = values["birth_date"].dt, visit_dates(values).fillna(pd.Timestamp(as_of)).dt
        early = 100 * seen.month + seen.day < 100 * born.month + born.day
        age = seen.year - born.year - early
        fill("age", age, "The dates")
        differs = visit_dates(values).notna() & ((age - values["age"]).abs() > _AGE_TOLERANCE)
        problems.append(flag(differs, "The dates do not give the stated age, which was used."))
    if "height_cm" in values and "weight_kg" in values:
        bmi = values["weight_kg"] / (values["height_cm"] / 100) ** 2
        fill("bmi", bmi, "Height and weight")
        differs = (bmi / values["bmi"] - 1).abs() > _BMI_TOLERANCE
        problems.append(
            flag(differs, "Height and weight do not give the stated BMI, which was used.")
        )
    if "waist_cm" in values and "hip_cm" in values:
        fill("whr", values["waist_cm"] / values["hip_cm"], "Waist and hip")
    return values.drop(columns=["male", "female"], errors="ignore"), problems


def visit_dates(values: pd.DataFrame) -> pd.Series:
    """The day on which each patient's age is taken, where the table has one."""
    dates = values.reindex(columns=["visit_date", "referral_date"]).astype("datetime64[s]")
    return dates["visit_date"].fillna(dates["referral_date"])
