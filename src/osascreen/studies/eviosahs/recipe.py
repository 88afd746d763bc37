"""The whole experiment, from a cohort to its report."""

from collections.abc import Sequence
from pathlib import Path

from osascreen.cohort import CohortLike, as_cohort
from osascreen.evidence.models import ModelOptions
from osascreen.outputs import PathLike
from osascreen.patients import ImageOptions
from osascreen.studies.result import StudyResult
from osascreen.training.outcomes import read_truth


def study_eviosahs(
    cohort: CohortLike,
    models: ModelOptions,
    *,
    traces: PathLike,
    other_vlms: Sequence[str] = (),
    other_llms: Sequence[str] = (),
    exam: PathLike | None = None,
    ahi: float = 5,
    index: str | None = None,
    caveat: str = "",
    images: ImageOptions | None = None,
    seed: int = 0,
) -> StudyResult:
    """Run the published pipeline and each of its variants on the same patients.

    Exchanges are kept in `traces`, through which variants share their finished stages and a
    stopped study resumes. Each of the other models takes the place of one of `models` in turn.
    """
    table = as_cohort(cohort)
    truth = read_truth(table, ahi, index)
    pair = models.open()
    # Imported once `open` has reported any missing extra, with the command that installs it.
    from osascreen.evidence.traces import Traces
    from osascreen.studies.eviosahs.enrolment import enrol
    from osascreen.studies.eviosahs.records import patient_tables
    from osascreen.studies.eviosahs.report import write_up
    from osascreen.studies.eviosahs.variants import Variants

    exam_file = Path(exam) if exam else None
    variants = Variants(models, pair, other_vlms, other_llms, Traces(Path(traces)), exam_file)
    variants.check()
    with (images or ImageOptions()).workspace() as workspace:
        enrolled = enrol(table, truth, workspace, seed)
    results = variants.run(enrolled)
    said = [truth.caveat(caveat), results.published.evidence[0].caution]
    report = write_up(results, pair, " ".join(filter(None, said)))
    inputs = [*table.inputs, *filter(None, [exam_file])]
    return StudyResult(report, inputs, patient_tables(results, variants.traces))
