"""Evidence cards from a front photo, after EviOSAHS.

Only the records are imported here, so that cards from landmarks need no language-model package.
The pipeline is in `osascreen.evidence.pipeline`.
"""

from collections.abc import Mapping
from typing import Any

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
from osascreen.sources import Source, Workspace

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
    "create",
]


def create(settings: Mapping[str, Any], workspace: Workspace) -> Source:
    """The evidence source. `{"options": EvidenceOptions(...)}` names language models for it."""
    from osascreen.evidence.source import open_cards

    return open_cards(settings, workspace)
