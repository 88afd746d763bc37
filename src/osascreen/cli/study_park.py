"""`study park`."""

from pathlib import Path

from osascreen.cli import options
from osascreen.cli.shared import cohort_from, images_from, photo_settings


def park(
    tables: options.Tables,
    output: options.Output = Path("osascreen-park"),
    ahi: options.Ahi = 15,
    index: options.Index = None,
    caveat: options.Caveat = "",
    seed: options.Seed = 0,
    columns: options.Columns = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    as_of: options.AsOf = None,
    profile_photos: options.ProfilePhotos = None,
    photo_learner: options.PhotoLearner = "linear",
    epochs: options.Epochs = None,
    backbone: options.Backbone = None,
    boxes: options.Boxes = None,
) -> None:
    """A profile photo with the STOP-Bang items: the paper's protocol beside a nested estimate."""
    from osascreen.reports.study_terminal import show
    from osascreen.studies.park import study_park

    result = study_park(
        cohort_from(tables, columns, encoding, sheet, as_of, profile_photos=profile_photos),
        ahi=ahi,
        index=index,
        settings=photo_settings(photo_learner, epochs),
        caveat=caveat,
        images=images_from(output, backbone, boxes),
        seed=seed,
    )
    result.save(output)
    show(result.report, output)
