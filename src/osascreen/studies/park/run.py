"""What either protocol gives, so that each table and figure is written once for both."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from osascreen.evaluation import Explanation
from osascreen.studies.performance import Bench, Contender

RATIOS = {"1:1": 1, "1:2": 2, "None": None}
"""Undersampling, by label. The first is the paper's choice, and is used everywhere else."""
FUSED, PHOTO, ITEMS_ALONE = "Photo and items", "Photo alone", "Items alone"
FEATURES = (
    *("Q1 loud snoring", "Q2 tired", "Q3 observed apnea", "Q4 hypertension"),
    *("Q5 BMI over 35", "Q6 age over 50", "Q7 neck over 40 cm", "Q8 male"),
    "Photo score",
)


@dataclass(frozen=True, eq=False)
class Run:
    """One protocol's predictions, and the patients on whom it reports them."""

    name: str
    """For file names."""
    label: str
    bench: Bench
    counted: Bench
    """The patients of Figure 3."""
    choice: str
    """Which learner `fused` is, in words."""
    fused: Contender
    photo: Contender
    items: Contender
    learners: Sequence[Contender]
    ratios: Mapping[str, tuple[Bench, Contender]]
    explanation: Explanation
    """Of `fused`, for the patients of `bench`."""

    @property
    def by_inputs(self) -> list[Contender]:
        return [self.fused, self.photo, self.items]
