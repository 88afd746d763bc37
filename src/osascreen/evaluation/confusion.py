"""The four counts of a decision against the outcome, and the same per 100 patients."""

from dataclasses import dataclass

from osascreen.arrays import Bools, Floats


@dataclass(frozen=True)
class PerHundred:
    """Of 100 patients. `found` and `missed` add up to the cases among them."""

    referred: float
    found: float
    missed: float
    referred_non_cases: float
    not_referred_non_cases: float


@dataclass(frozen=True)
class Confusion:
    """Counts of the rows that have both an outcome and a decision."""

    patients: int
    true_positives: int
    false_negatives: int
    false_positives: int
    true_negatives: int

    def per_hundred(self) -> PerHundred:
        """Scale the counts to 100 patients."""
        scale = 100 / self.patients
        return PerHundred(
            referred=scale * (self.true_positives + self.false_positives),
            found=scale * self.true_positives,
            missed=scale * self.false_negatives,
            referred_non_cases=scale * self.false_positives,
            not_referred_non_cases=scale * self.true_negatives,
        )


def confusion_matrix(case: Bools, referred: Floats) -> Confusion | None:
    """Count the decisions, or give `None` where none was made."""
    counts = [int((rows & (referred == said)).sum()) for rows in (case, ~case) for said in (1, 0)]
    return Confusion(sum(counts), *counts) if any(counts) else None
