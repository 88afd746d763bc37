"""One patient's result, as the page shows it and the API returns it."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from osascreen.reports.listing import Listing
from osascreen.risk.decision import Tier


@dataclass(frozen=True)
class Score:
    label: str
    total: str
    """Such as "4", or "3 to 5" where unanswered items leave a range."""
    positive_from: int
    risk: Literal["low", "intermediate", "high", "undetermined"]


@dataclass(frozen=True)
class Result:
    """Numbers are null where no model applies to the patient."""

    id: str | None
    decision: Literal["refer", "lower_priority", "not_screened"]
    tier: int | None
    probability: float | None
    probability_label: str
    threshold: float | None
    reasons: str
    problems: str
    could_change: str
    scores: dict[str, Score]
    inputs: dict[str, float | None]
    contributions: dict[str, float | None]


def line_of(listing: Listing, position: int) -> int:
    """Where the patient at a cohort position stands in the ranked table."""
    return int(np.argmax(listing.order == position))


def result_at(listing: Listing, position: int) -> Result:
    """The result for the patient at a cohort position."""
    line = listing.table.iloc[line_of(listing, position)].to_dict()
    tier = int(listing.triage.tier[position])
    return Result(
        id=None if pd.isna(line["id"]) else line["id"],
        decision=line["decision"],
        tier=None if tier == Tier.NOT_SCREENED else tier,
        probability=_number(line["probability"]),
        probability_label=listing.model.card.probability_label,
        threshold=_number(listing.prediction.threshold[position]),
        reasons=line["reasons"],
        problems=line["problems"],
        could_change=listing.could_change[position],
        scores={
            name: Score(score.label, line[name], score.positive_from, line[f"{name}_risk"])
            for name, score in listing.scores.items()
        },
        inputs=_numbers(listing.values, position),
        contributions=_numbers(listing.contributions, position),
    )


def _numbers(table: pd.DataFrame, position: int) -> dict[str, float | None]:
    return dict(zip(table.columns, map(_number, table.to_numpy()[position]), strict=True))


def _number(value: Any) -> float | None:
    return None if math.isnan(value) else round(float(value), 4)
