"""Evidence cards from a front photo, after EviOSAHS.

Only the records are imported here, so that cards from landmarks need no language-model package.
The pipeline is in `osascreen.evidence.pipeline`.
"""

from osascreen.evidence.cards import (
    Adjudication,
    Card,
    Confidence,
    Counts,
    Direction,
    Evidence,
    Observation,
    RiskLevel,
    Strength,
    Target,
    Verdict,
    Visibility,
)

__all__ = [
    "Adjudication",
    "Card",
    "Confidence",
    "Counts",
    "Direction",
    "Evidence",
    "Observation",
    "RiskLevel",
    "Strength",
    "Target",
    "Verdict",
    "Visibility",
]
