"""Testing or calibrating the server's model on a list with outcomes."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from osascreen.cohort import Cohort
from osascreen.cohort.fields import INDICES
from osascreen.web.settings import Settings

if TYPE_CHECKING:
    from osascreen.training import Evaluation

OutcomeJob = Literal["evaluate", "calibrate"]


def count_outcomes(cohort: Cohort) -> int:
    given = [cohort.numbers(name) for name in (*INDICES, "outcome")]
    return int(np.isfinite(given).any(axis=0).sum())


def assess(job: OutcomeJob, cohort: Cohort, settings: Settings, folder: Path) -> "Evaluation":
    # Imported here, so that a server that only screens never loads training's libraries.
    from osascreen import training

    run = training.evaluate if job == "evaluate" else training.calibrate
    images = settings.images(folder)
    return run(cohort, settings.model, neck_by_sex=settings.neck_by_sex, images=images)
