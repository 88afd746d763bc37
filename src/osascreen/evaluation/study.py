"""What the figures cannot say for themselves: what was tested, on whom, and how."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Study:
    """Words for the report's header and the TRIPOD+AI items."""

    title: str
    outcome: str  # Such as "AHI ≥ 15".
    index: str  # "AHI", "RDI", "REI", or empty for a yes-or-no outcome.
    data: str  # The names of the tables.
    model: str
    predictors: Sequence[str]
    validation: str  # How the predictions were kept apart from training.
    missing_data: str
    thresholds: str
    imbalance: str = ""
    updating: str = ""
    notes: Sequence[str] = ()  # Shown at the top.
    probability_label: str = "Probability"
    caveat: str = ""  # Shown at the top, and with every table and figure.
    is_score: bool = False  # Whether the model's number is no probability, and so no percentage.
