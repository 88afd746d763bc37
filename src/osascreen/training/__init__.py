"""The jobs that need outcomes: test a model, adapt one to a clinic, or fit a new one."""

from osascreen.training.calibrating import calibrate
from osascreen.training.evaluating import evaluate
from osascreen.training.fusing import train
from osascreen.training.protocol import Protocol
from osascreen.training.result import Evaluation

__all__ = ["Evaluation", "Protocol", "calibrate", "evaluate", "train"]
