"""The rule that turns a probability and the answers into a decision and a rank."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pandas as pd

from osascreen.arrays import Array, Bools, Floats, Ints
from osascreen.cohort.fields import ADULT_FROM, FIELDS, URGENT
from osascreen.errors import InputError
from osascreen.risk.model import Prediction
from osascreen.scores import Facts, Risk, Scored
from osascreen.scores.epworth import CRASH_RISK_FROM
from osascreen.scores.measure import answer, is_no, is_yes


class Tier(IntEnum):
    URGENT = 1
    SYMPTOMS = 2
    LIKELY = 3
    LOWER = 4
    NOT_SCREENED = 5


_DECISIONS = np.array(["", "refer", "refer", "refer", "lower_priority", "not_screened"], object)


@dataclass(frozen=True)
class Trigger:
    """One thing that refers a patient."""

    reason: str
    question: str
    """What to ask when it is not known."""
    answers: pd.Series


@dataclass(frozen=True)
class Triage:
    """The rule's result for each patient, and which of its lines applied."""

    tier: Ints
    rank: Floats
    minor: Bools
    overdue: Bools
    urgent: list[Trigger]
    symptoms: list[Trigger]
    positive_scores: list[Trigger]
    """These count only for patients without a probability."""
    verdicts: pd.Series | None = None
    """Whether each patient's evidence cards are positive, if the user let them decide."""

    @property
    def by_evidence(self) -> bool:
        return self.verdicts is not None

    @property
    def by_cards(self) -> Bools:
        """The patients for whom a verdict stands in place of the probability and the scores."""
        if self.verdicts is None:
            return np.zeros(len(self.tier), dtype=bool)
        return self.verdicts.notna().to_numpy()

    @property
    def decision(self) -> Array:
        return _DECISIONS[self.tier]


def decide(
    facts: Facts,
    scores: Mapping[str, Scored],
    prediction: Prediction,
    max_wait: int | None = None,
    verdicts: pd.Series | None = None,
) -> Triage:
    """Apply the first line that fits each patient. Rules only ever raise a decision.

    With `verdicts`, the cards decide tiers 3 and 4. A patient without a verdict can still be
    referred as usual, and is never given lower priority.
    """
    urgent = [Trigger(FIELDS[name].label, FIELDS[name].label, facts.flag(name)) for name in URGENT]
    symptoms = _symptoms(facts, scores, prediction.weighed_symptoms)
    unscored = np.isnan(prediction.excess)
    positive = [
        Trigger(score.label, score.label, score.positive & unscored)
        for name, score in scores.items()
        if name != "ess"
    ]
    minor, is_urgent = is_minor(facts), any_fired(urgent)
    overdue = _overdue(facts, max_wait) & ~minor & ~is_urgent
    likely = (prediction.excess >= 0) | any_fired(positive)
    lower = ~unscored | is_no(scores["stop_bang"].positive)
    if verdicts is not None:
        lower = is_no(verdicts)
        likely = is_yes(verdicts) | (likely & ~lower)
    lines = [
        (minor, Tier.NOT_SCREENED),
        (is_urgent | overdue, Tier.URGENT),
        (any_fired(symptoms), Tier.SYMPTOMS),
        (likely, Tier.LIKELY),
        (lower, Tier.LOWER),
    ]
    tier = np.select([rows for rows, _ in lines], [tier for _, tier in lines], Tier.NOT_SCREENED)

    # Rounded so that equal patients tie, and keep the order of their rows.
    lead = np.where(unscored, -np.inf, prediction.excess.round(9))
    rank = np.empty(len(tier))
    rank[np.lexsort((-lead, overdue, tier))] = np.arange(1, len(tier) + 1)
    rank[tier == Tier.NOT_SCREENED] = np.nan
    return Triage(tier, rank, minor, overdue, urgent, symptoms, positive, verdicts)


def is_minor(facts: Facts) -> Bools:
    return is_no(facts.age >= ADULT_FROM)


def _symptoms(facts: Facts, scores: Mapping[str, Scored], weighed: Bools) -> list[Trigger]:
    def high_class(score: Scored) -> Trigger:
        high, open_ = score.risk == Risk.HIGH, score.risk == Risk.UNDETERMINED
        answers = answer(high, ~high & ~open_) & ~weighed
        return Trigger(f"high {score.label} class", f"{score.label} items", answers)

    return [
        Trigger(
            f"Epworth of {CRASH_RISK_FROM} or more",
            "Epworth",
            scores["ess"].total.reaches(CRASH_RISK_FROM),
        ),
        Trigger("atypical anatomy", "atypical anatomy", facts.flag("atypical_anatomy")),
        Trigger("observed apnea", "observed apnea", facts.observed_apnea & ~weighed),
        high_class(scores["stop_bang"]),
        high_class(scores["berlin"]),
    ]


def any_fired(triggers: list[Trigger]) -> Bools:
    return np.asarray(np.any([is_yes(trigger.answers) for trigger in triggers], axis=0))


def _overdue(facts: Facts, max_wait: int | None) -> Bools:
    cohort = facts.cohort
    if max_wait is None:
        return np.zeros(len(cohort), dtype=bool)
    if "referral_date" not in cohort.table:
        raise InputError(
            'A maximum wait needs referral dates. Name their column "referral_date", '
            "or leave --max-wait out."
        )
    waited = (pd.Timestamp(cohort.as_of) - cohort["referral_date"].dt.normalize()).dt.days
    return is_yes(waited > max_wait)
