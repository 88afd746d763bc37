"""Tells a sleep clinic who should get an overnight sleep study first."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from osascreen.errors import InputError

if TYPE_CHECKING:
    from osascreen.cohort import Cohort, read_cohort
    from osascreen.cropping import crop
    from osascreen.evidence.account import EvidenceOptions
    from osascreen.evidence.models import ModelOptions
    from osascreen.examining import exam
    from osascreen.patients import ImageOptions
    from osascreen.risk.model import Model
    from osascreen.risk.model_file import load_model
    from osascreen.screening import Screening, screen
    from osascreen.training import Evaluation, Protocol, calibrate, evaluate, train

__all__ = [
    "Cohort",
    "Evaluation",
    "EvidenceOptions",
    "ImageOptions",
    "InputError",
    "Model",
    "ModelOptions",
    "Protocol",
    "Screening",
    "calibrate",
    "crop",
    "evaluate",
    "exam",
    "load_model",
    "read_cohort",
    "screen",
    "train",
]

# Each name is imported on first use, so that screening does not load training's libraries.
_HOMES = {
    "cohort": ("Cohort", "read_cohort"),
    "cropping": ("crop",),
    "evidence.account": ("EvidenceOptions",),
    "evidence.models": ("ModelOptions",),
    "examining": ("exam",),
    "patients": ("ImageOptions",),
    "risk.model": ("Model",),
    "risk.model_file": ("load_model",),
    "screening": ("Screening", "screen"),
    "training": ("Evaluation", "Protocol", "calibrate", "evaluate", "train"),
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"osascreen.{home}"), name)
    raise AttributeError(f"module 'osascreen' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
