"""A cohort with outcomes, on which models are fitted and measured."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from osascreen.arrays import Bools, Ints
from osascreen.cohort.fields import FIELDS
from osascreen.confounding import one_spelling
from osascreen.errors import InputError
from osascreen.evaluation.characteristics import PATIENT_LABELS
from osascreen.patients import Patients
from osascreen.risk.decision import is_minor
from osascreen.risk.fitting import Labelled
from osascreen.risk.inputs import field_input
from osascreen.training.fingerprint import Fingerprint
from osascreen.training.outcomes import Truth
from osascreen.training.units import find_units

# Where a clinic asks another question about snoring, only one answer to it settles this item.
# Any figure on those patients would choose them by that answer.
_SNORING_ITEMS = {
    **dict.fromkeys(["snoring", "nosas"], ("snoring", "berlin_1")),
    **dict.fromkeys(["loud_snoring", "goal"], ("loud_snoring", "berlin_2")),
    "stop_bang": ("loud_snoring", "berlin_2", "stop_bang"),
    "osa50": ("bothersome_snoring", "berlin_4"),
}


@dataclass(frozen=True)
class Judge:
    """Every array, and every `rows` argument, has an entry for each row of the cohort."""

    patients: Patients
    truth: Truth
    units: Ints
    seed: int

    @classmethod
    def of(cls, patients: Patients, truth: Truth, seed: int) -> Self:
        twins = [pair for reading in patients.readings.values() for pair in reading.twins]
        return cls(patients, truth, find_units(patients.cohort, twins), seed)

    @property
    def learnable(self) -> Bools:
        """The adults with an outcome."""
        return ~np.isnan(self.truth.y) & ~is_minor(self.patients.facts)

    @property
    def has_unstudied_controls(self) -> bool:
        """Whether some non-cases lack the index that other patients have."""
        if self.truth.outcome.cutoff is None:
            return False
        unmeasured = np.isnan(self.patients.cohort.numbers(self.truth.outcome.index))
        return bool((self.learnable & unmeasured & (self.truth.y == 0)).any())

    @cached_property
    def fingerprint(self) -> Fingerprint:
        return Fingerprint.of(self.patients)

    def was_asked(self, name: str) -> bool:
        """False for a field or score that rests on a snoring question which the table lacks."""
        items = _SNORING_ITEMS.get(name)
        return items is None or any(map(self.patients.cohort.has, items))

    def count(self, rows: Bools) -> tuple[int, int]:
        """The patients among `rows` who are cases, and those who are not."""
        cases, others = (len(np.unique(self.units[rows & (self.truth.y == y)])) for y in (1, 0))
        return cases, others

    def require(self, rows: Bools, job: str, each: int, total: int = 0) -> None:
        """Stop unless `rows` hold `each` cases, `each` non-cases and `total` patients."""
        cases, others = self.count(rows)
        if min(cases, others) < each or cases + others < total:
            in_all = f", and {total} patients in all" if total else ""
            raise InputError(
                f"{job} needs at least {each} adults with {self.truth.outcome.label} and {each} "
                f"without{in_all}. There are {cases} with and {others} without."
            )

    def labelled(self, values: pd.DataFrame, rows: Bools) -> Labelled:
        """`rows` must all have an outcome."""
        y = np.nan_to_num(self.truth.y).astype(int)
        return Labelled(values, y, self.units, self.patients.male).take(rows)

    def lines(self) -> pd.DataFrame:
        """The first columns of any `predictions.csv`."""
        cohort, outcome = self.patients.cohort, pd.Series(self.truth.y).astype("Int64")
        return pd.DataFrame({"row": cohort.table["row"], "id": cohort["id"], "outcome": outcome})

    def characteristics(self) -> pd.DataFrame:
        """What the patients are described and grouped by."""
        cohort, outcome = self.patients.cohort, self.truth.outcome
        table = self.patients.values(field_input(name) for name in PATIENT_LABELS)
        table[[name for name in PATIENT_LABELS if not self.was_asked(name)]] = np.nan
        if outcome.cutoff is not None:
            table["ahi"] = cohort[outcome.index]
        kinds = {n: "boolean" if FIELDS[n].kind == "flag" else "Float64" for n in PATIENT_LABELS}
        machines = self.patients.machines
        return table.astype(kinds).assign(
            site=one_spelling(cohort["site"]),
            machine=machines.series() if machines else one_spelling(cohort["machine"]),
        )
