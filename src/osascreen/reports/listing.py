"""The ranked referral list, with all that the reports say about each patient."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pandas as pd

from osascreen.arrays import Array, Floats
from osascreen.cohort import Cohort
from osascreen.evidence.account import Account
from osascreen.risk.decision import Triage
from osascreen.risk.model import Model, Prediction
from osascreen.risk.what_if import could_change
from osascreen.scores import Scored
from osascreen.sources import Illustration

RANKING = (
    "Within a tier, patients are ranked by how far they are past the threshold for their sex, not "
    "by the bare probability, which would push affected women down the list."
)


@dataclass(frozen=True, repr=False, eq=False)
class Listing:
    """Everything but `table` is in the order of the cohort's rows."""

    table: pd.DataFrame
    """The columns of `screening.csv`, most urgent first."""
    order: Array
    """The cohort position of each line of `table`."""
    notes: Sequence[str]
    """What the user should know about the list as a whole."""
    cohort: Cohort
    scores: Mapping[str, Scored]
    model: Model
    values: pd.DataFrame
    """The model's inputs."""
    male: Floats
    prediction: Prediction
    triage: Triage
    illustrations: Mapping[str, Mapping[int, Illustration]]
    """By the source's label, then by cohort position."""
    accounts: Mapping[int, Account] = field(default_factory=dict)
    """Every row's evidence cards and photo, by cohort position. Empty if none were asked for."""
    other_inputs: Sequence[Path] = ()
    """Files read beside the cohort's, such as the model. No output may replace one."""

    @cached_property
    def contributions(self) -> pd.DataFrame:
        """What each input added to the logit, against the model's average patient."""
        shares = self.model.contributions(self.values)
        shares.loc[self.triage.minor] = float("nan")
        return shares

    @cached_property
    def could_change(self) -> Array:
        """The missing answers that could change each decision, in words."""
        return could_change(self.triage, self.prediction, self.model, self.values, self.male)

    @property
    def counts(self) -> dict[str, int]:
        """How many patients have each decision."""
        found = self.table["decision"].value_counts()
        return {
            name: int(found.get(name, 0)) for name in ("refer", "lower_priority", "not_screened")
        }
