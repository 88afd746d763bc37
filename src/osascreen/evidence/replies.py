"""The forms that replies must have. Each is both the decoder's schema and the check afterwards.

A model writes the fields in the order given here, so what comes first informs what follows.
"""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from osascreen.evidence.cards import Confidence, Direction, Strength, Visibility


def _one_line(text: str) -> str:
    line = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    if not any(character.isalpha() for character in line):
        raise ValueError("holds no words")
    return line


Sentence = Annotated[str, Field(min_length=3, max_length=160), AfterValidator(_one_line)]
Paragraph = Annotated[str, Field(min_length=3, max_length=320), AfterValidator(_one_line)]
Count = Literal[0, 1, 2, 3, 4, 5, 6, 7]
Level = Literal["low", "medium", "high"]
Decision = Literal["positive", "negative"]


def _without_docstring(schema: dict[str, Any]) -> None:
    schema.pop("description", None)


class Form(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, strict=True, json_schema_extra=_without_docstring
    )


class Seen(Form):
    observation: Sentence
    visibility: Visibility


class AllSeen(Form):
    neck: Seen
    chin: Seen
    mouth: Seen
    face_neck_fat: Seen
    lower_jaw: Seen
    midface: Seen
    nose: Seen


class ReasonedCard(Form):
    summary: Sentence
    direction: Direction
    strength: Strength
    confidence: Confidence


class UnreasonedCard(Form):
    direction: Direction
    strength: Strength
    confidence: Confidence
    summary: Sentence


class BalancedVerdict(Form):
    support: Count
    against: Count
    uncertain: Count
    risk_level: Level
    rationale: Paragraph
    verdict: Decision


class PlainVerdict(Form):
    risk_level: Level
    rationale: Paragraph
    verdict: Decision
