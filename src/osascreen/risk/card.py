"""A model's card: what it predicts, from what, and how well."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from osascreen.risk.inputs import Input


@dataclass(frozen=True)
class Outcome:
    """Who counts as a case."""

    index: str
    """The field: `ahi`, `rdi`, `rei`, or `outcome` for yes or no."""
    cutoff: float | None = None

    @property
    def label(self) -> str:
        if self.cutoff is None:
            return "the table's yes-or-no outcome"
        return f"{self.index.upper()} ≥ {self.cutoff:g}"


@dataclass(frozen=True)
class Card:
    """Everything about a model that is not a parameter. It holds no ids."""

    name: str
    outcome: Outcome
    inputs: Sequence[Input]
    ranges: Mapping[str, tuple[float, float]]
    """What each numeric input spanned in training, rounded outwards."""
    learner: str
    patients: int
    cases: int
    sensitivity: float | None
    """What the thresholds aim for in each sex. None stands for Youden's threshold."""
    validation: Mapping[str, float] = field(default_factory=dict)
    foreign_site: str = ""
    """Where the model was fitted, if its probabilities are not calibrated to the user's clinic."""
    notes: Sequence[str] = ()
    caveat: str = ""
    """Shown with every result, such as that the label was a stand-in."""
    fitted_on: Sequence[str] = ()
    """Digests of the cohorts that shaped the model, to notice a test on the same patients."""
    is_score: bool = False
    """Whether its controls were gathered apart from its cases, so that it gives no probability."""

    @property
    def prevalence(self) -> float:
        return self.cases / self.patients

    @property
    def output(self) -> str:
        """What to call the model's number, in a sentence."""
        return "score" if self.is_score else "probability"

    @property
    def probability_label(self) -> str:
        """A heading for the probability."""
        if self.is_score:
            return "Score (not a probability)"
        if self.foreign_site:
            return f"Rate among similar patients at {self.foreign_site}"
        return f"Probability of {self.outcome.label}"

    @property
    def threshold_rule(self) -> str:
        if self.sensitivity is None:
            return "One threshold, at Youden's index"
        return f"A threshold for each sex, at {self.sensitivity:.0%} sensitivity"
