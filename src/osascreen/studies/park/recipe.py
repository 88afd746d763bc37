"""The whole experiment, from a cohort to its report."""

from collections.abc import Mapping
from typing import Any

from osascreen.cohort import CohortLike, as_cohort
from osascreen.patients import ImageOptions
from osascreen.risk.builtin import DEFAULT_CUTOFF
from osascreen.sources import Source, open_source
from osascreen.studies.park.enrolment import check_table, enrol
from osascreen.studies.park.nested import run_nested
from osascreen.studies.park.patients import predictions
from osascreen.studies.park.published import run_published
from osascreen.studies.park.report import write_up
from osascreen.studies.result import StudyResult
from osascreen.training.outcomes import read_truth


def study_park(
    cohort: CohortLike,
    *,
    ahi: float = DEFAULT_CUTOFF,
    index: str | None = None,
    source: Source | None = None,
    settings: Mapping[str, Mapping[str, Any]] | None = None,
    caveat: str = "",
    images: ImageOptions | None = None,
    seed: int = 0,
) -> StudyResult:
    """Run the paper's optimistic protocol and a nested one on the same cohort. No model is kept.

    `settings` are as for `train`. A `source` of your own takes the place of the profile photos.
    """
    table = as_cohort(cohort)
    truth = read_truth(table, ahi, index)
    check_table(table, truth, seed, needs_photos=source is None)
    with (images or ImageOptions()).workspace() as workspace:
        source = source or open_source("profile", (settings or {}).get("profile", {}), workspace)
        enrolled = enrol(table, truth, source, seed)
        published, nested = run_published(enrolled), run_nested(enrolled)
    report = write_up(enrolled, published, nested, truth.caveat(caveat))
    by_patient = {"predictions": predictions(enrolled, published, nested)}
    return StudyResult(report, table.inputs, by_patient)
