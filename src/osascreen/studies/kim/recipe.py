"""The whole experiment, from a cohort to its report."""

from osascreen import extras
from osascreen.cohort import CohortLike, as_cohort
from osascreen.patients import ImageOptions
from osascreen.studies.kim.enrolment import check_table, enrol
from osascreen.studies.kim.result import KimResult
from osascreen.training.outcomes import read_truth

PAPER_CUTOFF = 5


def study_kim(
    cohort: CohortLike,
    *,
    ahi: float = PAPER_CUTOFF,
    index: str | None = None,
    epochs: int | None = None,
    size: int | None = None,
    caveat: str = "",
    images: ImageOptions | None = None,
    seed: int = 0,
) -> KimResult:
    """Train and test the paper's networks on one 67/17/17 split. No model is kept.

    That is six ResNet-50s, and eight more where sex, age and BMI are known. `epochs` caps each
    one's training, and `size` is the side of its input in pixels.
    """
    extras.require("images")
    # Imported here because they need that extra.
    from osascreen.cephalogram import create
    from osascreen.cephalogram.settings import Settings
    from osascreen.studies.kim.experiments import run
    from osascreen.studies.kim.report import write_up
    from osascreen.studies.kim.tables import predictions

    given = {name: n for name, n in (("epochs", epochs), ("size", size)) if n is not None}
    settings, table = Settings.of({"learner": "student", **given}), as_cohort(cohort)
    truth = read_truth(table, ahi, index)
    check_table(table, truth, seed)
    with (images or ImageOptions()).workspace() as workspace:
        default = create({}, workspace)
        enrolled = enrol(table, truth, default, seed)
        found = run(enrolled, default, given, workspace)
    # Numbered, since an id need not be a safe or a unique file name.
    names = {row: f"grad-cam/{count}.jpg" for count, row in enumerate(found.heat_maps, 1)}
    return KimResult(
        write_up(enrolled, found, settings, truth.caveat(caveat)),
        table.inputs,
        {"predictions": predictions(enrolled, found, names)},
        heat_maps={names[row]: jpeg for row, jpeg in found.heat_maps.items()},
    )
