"""The pipeline's settings, and the paper's comparisons and ablations as values of them."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Settings:
    """The defaults are the published pipeline."""

    judge_from: Literal["cards", "observations", "photo", "nothing"] = "cards"
    """What the adjudicator sees beside the clinical fields. Earlier steps run only if needed."""
    early_fusion: bool = False
    """The card writer sees the clinical fields too."""
    single_model: bool = False
    """The vision model also writes the cards and adjudicates."""
    seven_questions: bool = True
    """Otherwise one question covers all seven regions."""
    reasoning: bool = True
    """The card writer puts the finding in its own words before it chooses a direction."""
    strength: bool = True
    """The adjudicator sees each card's strength."""
    clean_summary: bool = True
    """Otherwise the clinical fields are shown as bare values."""
    balanced: bool = True
    """The adjudicator must count the cards and compare the sides. It applies to cards only."""

    @property
    def counts_cards(self) -> bool:
        return self.balanced and self.judge_from == "cards"


PUBLISHED = Settings()

COMPARISONS = {
    "clinical only": Settings(judge_from="nothing"),
    "direct multimodal": Settings(judge_from="photo"),
    "naive two-stage": Settings(judge_from="observations"),
    "early fusion": Settings(early_fusion=True),
    "single model": Settings(single_model=True),
}

ABLATIONS = {
    "without card reasoning": Settings(reasoning=False),
    "without the clean summary": Settings(clean_summary=False),
    "without evidence strength": Settings(strength=False),
    "without balanced adjudication": Settings(balanced=False),
    "without seven questions": Settings(seven_questions=False),
}
