"""Adding up points when some items are unanswered."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np
import pandas as pd
import pyarrow as pa

from osascreen.arrays import Array, Bools, Ints
from osascreen.cohort.problems import flag, gather
from osascreen.scores.facts import Facts
from osascreen.scores.measure import answer, is_no, is_yes


class Risk(IntEnum):
    LOW = 0
    INTERMEDIATE = 1
    HIGH = 2
    UNDETERMINED = 3


@dataclass(frozen=True)
class Span:
    """The least and the most that each patient's total can be."""

    low: Ints
    high: Ints

    def reaches(self, total: int) -> pd.Series:
        return answer(self.low >= total, self.high < total)

    def given(self, stated: pd.Series) -> tuple["Span", Bools]:
        """Narrow to a stated total. One that the items rule out widens the span to reach it."""
        total = stated.to_numpy(dtype=float)
        known = ~np.isnan(total)
        nearest = np.clip(total, self.low, self.high)
        narrowed = Span(
            np.where(known, np.minimum(total, nearest), self.low).astype(int),
            np.where(known, np.maximum(total, nearest), self.high).astype(int),
        )
        return narrowed, known & (total != nearest)


def add_up(items: Iterable[tuple[int, pd.Series]]) -> Span:
    """Sum (points, answers) pairs."""
    pairs = list(items)
    return Span(
        np.sum([points * is_yes(answers) for points, answers in pairs], axis=0),
        np.sum([points * ~is_no(answers) for points, answers in pairs], axis=0),
    )


@dataclass(frozen=True)
class Scored:
    """One score for every patient."""

    name: str
    label: str
    total: Span
    positive_from: int
    risk: Ints
    """A `Risk` for each patient."""
    problems: pd.Series = field(default_factory=lambda: gather([]))

    @property
    def positive(self) -> pd.Series:
        return self.total.reaches(self.positive_from)

    def exact(self) -> Array:
        """The total where every item was answered, and NaN elsewhere."""
        return np.where(self.total.low == self.total.high, self.total.low, np.nan)

    def total_text(self) -> pd.Series:
        """The total, or a range as "3 to 5": a spreadsheet would turn "3-5" into a date."""
        codes, spans = pd.factorize(self.total.low * 100 + self.total.high)
        ends = (divmod(span, 100) for span in spans)
        return _words([f"{a}" if a == b else f"{a} to {b}" for a, b in ends], codes)

    def risk_text(self) -> pd.Series:
        return _words([risk.name.lower() for risk in Risk], self.risk)


def _words(words: Sequence[str], codes: Ints) -> pd.Series:
    return pd.Series(pa.array(words, pa.large_string()).take(codes), dtype="str")


def two_classes(total: Span, positive_from: int) -> Ints:
    positive = total.reaches(positive_from)
    return np.select([is_yes(positive), is_no(positive)], [Risk.HIGH, Risk.LOW], Risk.UNDETERMINED)


def total_conflicts(label: str, conflict: Bools) -> pd.Series:
    return flag(conflict, f"The {label} total disagrees with its items, so it is given as a range.")


@dataclass(frozen=True)
class Item:
    label: str
    points: int
    applies: Callable[[Facts], pd.Series]


@dataclass(frozen=True)
class PointScore:
    """A score that is the sum of its items, and is high from one cut-off."""

    name: str
    label: str
    source: str
    items: Sequence[Item]
    positive_from: int

    def score(self, facts: Facts) -> Scored:
        total = add_up((item.points, item.applies(facts)) for item in self.items)
        risk = two_classes(total, self.positive_from)
        return Scored(self.name, self.label, total, self.positive_from, risk)
