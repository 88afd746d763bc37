"""The adjudicator's part: cases that any clinician would call the same way."""

from typing import Any

from osascreen.evidence.cards import (
    Card,
    Confidence,
    Counts,
    Direction,
    Strength,
    Target,
    Verdict,
    Visibility,
)
from osascreen.evidence.clinical import Clinical
from osascreen.evidence.exam.marks import INVALID, Check, Item, paper
from osascreen.evidence.steps import Case, Steps

_PASS_MARKS = {Verdict.POSITIVE: 1.0, Verdict.NEGATIVE: 0.8}
"""A screen may refer one plain non-case too many, but may miss no plain case."""
_COUNTS_PASS_MARK = 0.9
_DIRECTIONS = {direction[0]: direction for direction in Direction}


def examine_adjudicator(steps: Steps) -> list[Check]:
    questions = paper("cases")
    labelled = [
        (verdict, _case(entry, questions["summaries"]))
        for verdict in _PASS_MARKS
        for entry in questions[verdict]
    ]
    verdicts: dict[Verdict, list[Item]] = {verdict: [] for verdict in _PASS_MARKS}
    countings = []
    judgements = steps.adjudicate([case for _, case in labelled])
    for (expected, case), judgement in zip(labelled, judgements, strict=True):
        found, counts = judgement.value, str(Counts.of(case.cards))
        question = f"Cards: {counts}. {case.clinical.summary()}"
        answer = INVALID if found.verdict is Verdict.UNKNOWN else found.verdict
        said = found.rationale or found.problem or ""
        verdicts[expected].append(Item.marked(question, expected, answer, said))
        reported = str(found.reported_counts or INVALID)
        countings.append(Item.marked(f"Cards: {counts}.", counts, reported, ""))
    return [
        *(
            Check.of_share("adjudicator", f"{verdict} cases", verdicts[verdict], mark)
            for verdict, mark in _PASS_MARKS.items()
        ),
        Check.of_share("adjudicator", "counts", countings, _COUNTS_PASS_MARK),
    ]


def _case(entry: dict[str, Any], summaries: dict[str, str]) -> Case:
    fields = dict(entry)
    letters = zip(Target, fields.pop("cards"), strict=True)
    return Case(Clinical(**fields), [_card(*pair, summaries) for pair in letters])


def _card(target: Target, letter: str, summaries: dict[str, str]) -> Card:
    direction = _DIRECTIONS[letter.lower()]
    if direction is Direction.UNCERTAIN:
        visibility, strength, confidence = Visibility.UNCERTAIN, Strength.WEAK, Confidence.LOW
    else:
        strength = Strength.STRONG if letter.isupper() else Strength.MODERATE
        visibility, confidence = Visibility.HIGH, Confidence.HIGH
    summary = summaries[direction]
    return Card(target, summary, visibility, direction, strength, confidence, summary)
