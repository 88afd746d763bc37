"""The nine clinical fields that an adjudicator may see, and their summary in fixed words."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields

import pandas as pd

from osascreen.cohort import Cohort
from osascreen.cohort.fields import FIELDS
from osascreen.scores.facts import gather_facts

_BMI_LIMITS = (18.5, 25, 30, 40)
_BMI_CLASSES = ("underweight", "healthy weight", "overweight", "obesity", "severe obesity")
_RAISED_WHR = {True: 0.90, False: 0.85}
"""The WHO's limits, by whether the patient is male."""
_CONDITIONS = ("hypertension", "diabetes", "heart_disease", "hyperlipidemia")


@dataclass(frozen=True)
class Clinical:
    """Numbers and yes-or-no answers only, so no outcome or free text can ride into a prompt."""

    age: float | None = None
    male: bool | None = None
    bmi: float | None = None
    neck_cm: float | None = None
    whr: float | None = None
    hypertension: bool | None = None
    diabetes: bool | None = None
    heart_disease: bool | None = None
    hyperlipidemia: bool | None = None

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if not isinstance(value, int | float | None):
                raise TypeError(f"{name} must be a number, a bool or None, not {type(value)}.")

    @property
    def risk_factors(self) -> list[str]:
        return [words for words, raises in self._findings() if raises]

    @property
    def other_findings(self) -> list[str]:
        return [words for words, raises in self._findings() if not raises]

    @property
    def unavailable(self) -> list[str]:
        names = (name for name, value in asdict(self).items() if value is None)
        return ["sex" if name == "male" else FIELDS[name].label for name in names]

    def summary(self) -> str:
        """Three lines that keep what is not known apart from what is normal."""
        groups = {
            "Risk factors": self.risk_factors,
            "Other findings": self.other_findings,
            "Unavailable": self.unavailable,
        }
        return "\n".join(f"{name}: {'; '.join(items) or 'none'}." for name, items in groups.items())

    def raw(self) -> str:
        """The known values as a table holds them, with no classes and no mark for the unknown."""
        known = {name: value for name, value in asdict(self).items() if value is not None}
        return ", ".join(f"{name}={value:.4g}" for name, value in known.items())

    def _findings(self) -> Iterator[tuple[str, bool]]:
        """Each known field in words, and whether it raises the risk. Limits are STOP-Bang's."""
        if self.age is not None:
            yield _against_limit(f"age {self.age:.3g}", self.age, 50)
        if self.male is not None:
            yield "male" if self.male else "female", self.male
        if self.bmi is not None:
            bmi = round(self.bmi, 1)
            yield f"BMI {bmi:g} ({_BMI_CLASSES[bisect_right(_BMI_LIMITS, bmi)]})", bmi >= 25
        if self.neck_cm is not None:
            yield _against_limit(f"neck {self.neck_cm:.3g} cm", self.neck_cm, 40)
        if self.whr is not None:
            yield self._waist(round(self.whr, 2))
        for name in _CONDITIONS:
            if (present := getattr(self, name)) is not None:
                yield ("" if present else "no ") + FIELDS[name].label, present

    def _waist(self, whr: float) -> tuple[str, bool]:
        sexes = _RAISED_WHR if self.male is None else [self.male]
        raised = [whr >= _RAISED_WHR[male] for male in sexes]
        word = "raised" if all(raised) else "raised if female" if any(raised) else "normal"
        return f"waist-hip ratio {whr:.2f} ({word})", all(raised)


def _against_limit(words: str, value: float, limit: int) -> tuple[str, bool]:
    return (f"{words} (over {limit})", True) if value > limit else (words, False)


def clinical_records(cohort: Cohort) -> list[Clinical]:
    """One record for each row of `cohort`."""
    facts = gather_facts(cohort)
    implied = {
        name: pd.Series(facts.flag(name).numbers(), dtype="boolean")
        for name in ("male", "hypertension")
    }
    names = [field.name for field in fields(Clinical)]
    columns = [(implied[name] if name in implied else cohort[name]).tolist() for name in names]
    return [
        Clinical(*(None if pd.isna(value) else value for value in row))
        for row in zip(*columns, strict=True)
    ]
