"""The rule that turns measured cards and the clinical fields into a verdict."""

from collections.abc import Sequence

from osascreen.evidence.cards import Adjudication, Card, Counts, RiskLevel, Verdict, Visibility
from osascreen.evidence.clinical import Clinical

_MANY_FACTORS = 3
_HIGH_FROM = 3


def adjudicate(cards: Sequence[Card], clinical: Clinical) -> Adjudication:
    """The clinical fields can raise the verdict, and never lower it."""
    total, factors = sum(card.weight for card in cards), len(clinical.risk_factors)
    verdict, level, why = _ruling(cards, total, clinical)
    signed = f"{total:+d}" if total else "0"
    said = [
        f"The cards ({Counts.of(cards)}) add up to {signed}, at 1 for weak and 2 for moderate.",
        f"Known clinical risk factors: {factors}.",
        why,
    ]
    return Adjudication(verdict, level, " ".join(said))


def _ruling(
    cards: Sequence[Card], total: int, clinical: Clinical
) -> tuple[Verdict, RiskLevel, str]:
    many = len(clinical.risk_factors) >= _MANY_FACTORS
    if total > 0:
        level = RiskLevel.HIGH if many or total >= _HIGH_FROM else RiskLevel.MEDIUM
        return Verdict.POSITIVE, level, "A total above 0 is positive."
    if many:
        why = f"{_MANY_FACTORS} or more are positive, whatever the cards say."
        return Verdict.POSITIVE, RiskLevel.MEDIUM, why
    neck, *_ = cards
    if neck.visibility is Visibility.UNCERTAIN:
        return Verdict.UNKNOWN, RiskLevel.UNKNOWN, "The neck was not measured, so no verdict."
    if clinical.male is None:
        return Verdict.UNKNOWN, RiskLevel.UNKNOWN, "The sex is unknown, so no verdict."
    if total == 0:
        return Verdict.UNKNOWN, RiskLevel.UNKNOWN, "The cards lean neither way."
    why = "A total under 0 is negative. This does not rule out OSA."
    return Verdict.NEGATIVE, RiskLevel.LOW, why
