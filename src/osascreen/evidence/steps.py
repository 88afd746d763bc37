"""The three steps. The first two have no parameter through which clinical data could pass."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from osascreen.evidence import prompting, replies
from osascreen.evidence.backends.protocol import LanguageModel, Request
from osascreen.evidence.cards import (
    Adjudication,
    Card,
    Counts,
    Observation,
    RiskLevel,
    Target,
    Verdict,
    Visibility,
)
from osascreen.evidence.clinical import Clinical
from osascreen.evidence.photos import Photo
from osascreen.evidence.settings import PUBLISHED, Settings
from osascreen.evidence.traces import Answer, Traces

T = TypeVar("T")


@dataclass(frozen=True)
class Traced(Generic[T]):
    value: T
    key: str | None
    """Of the exchange that it came from, if there was one."""


@dataclass(frozen=True)
class Case:
    """What the adjudicator is shown of one patient."""

    clinical: Clinical
    cards: Sequence[Card] = ()
    observations: Sequence[Observation] = ()
    photo: Photo | None = None


@dataclass(frozen=True)
class Steps:
    """Each step takes many patients at once, so that a back end can share work among them."""

    vlm: LanguageModel
    llm: LanguageModel
    traces: Traces
    settings: Settings = PUBLISHED

    def observe(
        self, photos: Sequence[Photo], targets: Sequence[Target] = tuple(Target)
    ) -> list[Traced[Observation]]:
        """Step 1: for each photo in turn, an observation of each target."""
        if self.settings.seven_questions:
            requests = [prompting.observation(p, target) for p in photos for target in targets]
            answers = self.traces.ask(self.vlm, requests, "Observing")
        else:
            whole = [prompting.all_observations(photo) for photo in photos]
            answers = [
                Answer(answer.key, getattr(answer.value, target, None), answer.fault)
                for answer in self.traces.ask(self.vlm, whole, "Observing")
                for target in targets
            ]
        return list(map(_observation, list(targets) * len(photos), answers))

    def write_cards(self, observations: Sequence[Observation]) -> list[Traced[Card]]:
        """Step 2: a card for each observation."""
        requests = [prompting.card(seen, self.settings) for seen in observations]
        return self._cards(observations, requests)

    def write_fused_cards(
        self, observations: Sequence[Observation], clinical: Sequence[Clinical]
    ) -> list[Traced[Card]]:
        """Step 2 of the early-fusion comparison, with a clinical record for each observation."""
        pairs = zip(observations, clinical, strict=True)
        requests = [prompting.card_with_clinical(*pair, self.settings) for pair in pairs]
        return self._cards(observations, requests)

    def adjudicate(self, cases: Sequence[Case]) -> list[Traced[Adjudication]]:
        """Step 3: a verdict for each case."""
        requests = [
            prompting.adjudication(
                c.clinical, self.settings, cards=c.cards, observations=c.observations, photo=c.photo
            )
            for c in cases
        ]
        model = self.vlm if self.settings.judge_from == "photo" else self.llm
        answers = self.traces.ask(model, requests, "Adjudicating")
        return [Traced(_adjudication(c, a), a.key) for c, a in zip(cases, answers, strict=True)]

    def _cards(
        self, observations: Sequence[Observation], requests: Sequence[Request[prompting.CardForm]]
    ) -> list[Traced[Card]]:
        wanted = [r for r, seen in zip(requests, observations, strict=True) if not seen.problem]
        answers = iter(self.traces.ask(self.llm, wanted, "Writing cards"))
        return [
            Traced(Card.unwritten(seen, seen.problem), None)
            if seen.problem
            else _card(seen, next(answers))
            for seen in observations
        ]


def _observation(target: Target, answer: Answer[replies.Seen]) -> Traced[Observation]:
    if answer.value is None:
        problem = f"A reply of the observer was not used: {answer.fault}."
        return Traced(Observation(target, "", Visibility.UNCERTAIN, problem), answer.key)
    seen = answer.value
    return Traced(Observation(target, seen.observation, seen.visibility), answer.key)


def _card(seen: Observation, answer: Answer[prompting.CardForm]) -> Traced[Card]:
    if answer.value is None:
        problem = f"A reply of the card writer was not used: {answer.fault}."
        return Traced(Card.unwritten(seen, problem), answer.key)
    return Traced(Card(seen.target, seen.text, seen.visibility, **dict(answer.value)), answer.key)


def _adjudication(case: Case, answer: Answer[prompting.VerdictForm]) -> Adjudication:
    reply = answer.value
    if reply is None:
        return Adjudication(problem=f"The adjudicator's reply was not used: {answer.fault}.")
    verdict, level = Verdict(reply.verdict), RiskLevel(reply.risk_level)
    reported, problems = None, []
    if isinstance(reply, replies.BalancedVerdict):
        reported, counts = (
            Counts(reply.support, reply.against, reply.uncertain),
            Counts.of(case.cards),
        )
        if reported != counts:
            problems.append(f"The adjudicator counted {reported}, but the cards are {counts}.")
    if verdict is Verdict.NEGATIVE and level is RiskLevel.HIGH:
        problems.append("The adjudicator called the risk high, yet gave a negative verdict.")
    lost = any(c.problem for c in case.cards) or any(o.problem for o in case.observations)
    if lost and verdict is Verdict.NEGATIVE:
        # The lost evidence might have turned the verdict, and a missed case is the worse error.
        verdict, level = Verdict.UNKNOWN, RiskLevel.UNKNOWN
        problems.append("A negative verdict was set aside, because some evidence was lost.")
    return Adjudication(verdict, level, reply.rationale, reported, " ".join(problems) or None)
