"""What each variant said of each analysed patient."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from osascreen.arrays import Bools
from osascreen.evidence import Adjudication, Evidence, Verdict
from osascreen.studies.eviosahs.enrolment import Enrolled

CLINICAL_ONLY = "Clinical only"


@dataclass(frozen=True, eq=False)
class Arm:
    label: str
    evidence: Sequence[Evidence]
    exam: str | None = None
    """How the models that wrote its cards stand, if any did."""

    @property
    def name(self) -> str:
        """For the columns of a CSV file."""
        return "_".join(self.label.replace(":", "").lower().split())

    def said(self, verdict: Verdict) -> Bools:
        return np.array([each.verdict is verdict for each in self.evidence])

    def referred(self, case: Bools) -> Bools:
        """The verdicts as they are scored: an unknown one is whichever is wrong."""
        return np.where(self.said(Verdict.UNKNOWN), ~case, self.said(Verdict.POSITIVE))


@dataclass(frozen=True, eq=False)
class Results:
    enrolled: Enrolled
    published: Arm
    comparisons: Sequence[Arm]
    """`CLINICAL_ONLY` is one of them."""
    ablations: Sequence[Arm]
    controls: Sequence[Arm]

    @property
    def everyone(self) -> Arm:
        referred = Evidence(Adjudication(Verdict.POSITIVE))
        return Arm("Refer everyone", [referred] * len(self.published.evidence))

    @property
    def baselines(self) -> list[Arm]:
        """What every table of performance ends with."""
        return [*(arm for arm in self.comparisons if arm.label == CLINICAL_ONLY), self.everyone]

    @property
    def methods(self) -> list[Arm]:
        others = (arm for arm in self.comparisons if arm.label != CLINICAL_ONLY)
        return [self.published, *others, *self.baselines]

    @property
    def variants(self) -> list[Arm]:
        return [self.published, *self.comparisons, *self.ablations, *self.controls]
