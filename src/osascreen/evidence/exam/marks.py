"""What an exam records: each question with its answer, and each check with its pass mark."""

import math
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any, Literal

Role = Literal["observer", "card writer", "adjudicator"]


@dataclass(frozen=True)
class Item:
    question: str
    expected: str
    answer: str
    """`INVALID` where the reply could not be used."""
    said: str
    """The model's own words, or why they could not be used."""
    right: bool | None
    """None where only the trend over all the items is judged."""

    @classmethod
    def marked(cls, question: str, expected: str, answer: str, said: str) -> "Item":
        return cls(question, expected, answer, said, answer == expected)


INVALID = "invalid"


@dataclass(frozen=True)
class Check:
    role: Role
    name: str
    score: float | None
    """The share of right answers, or a rank correlation."""
    result: str
    needed: str
    passed: bool | None
    """None if the check could not be made."""
    items: tuple[Item, ...] = ()

    @classmethod
    def of_share(cls, role: Role, name: str, items: Sequence[Item], share: float) -> "Check":
        """Passed when at least `share` of the items are right."""
        right, needed = sum(bool(item.right) for item in items), math.ceil(share * len(items))
        result, score = f"{right} of {len(items)}", right / len(items)
        return cls(role, name, score, result, str(needed), right >= needed, tuple(items))


def paper(name: str) -> dict[str, Any]:
    """The questions in the TOML file called `name`."""
    return tomllib.loads((files(__package__) / f"{name}.toml").read_text(encoding="utf-8"))
