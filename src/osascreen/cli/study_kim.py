"""`study kim`."""

from pathlib import Path

from osascreen.cli import options
from osascreen.cli.shared import cohort_from, images_from


def kim(
    tables: options.Tables,
    output: options.Output = Path("osascreen-kim"),
    cephalograms: options.Cephalograms = None,
    epochs: options.Epochs = None,
    input_size: options.InputSize = None,
    backbone: options.Backbone = None,
    boxes: options.Boxes = None,
    ahi: options.Ahi = 5,
    index: options.Index = None,
    caveat: options.Caveat = "",
    seed: options.Seed = 0,
    columns: options.Columns = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    as_of: options.AsOf = None,
) -> None:
    """Lateral X-rays: a ResNet-50 baseline, teacher and student, beside the machine alone."""
    from osascreen.reports.study_terminal import show
    from osascreen.studies.kim import study_kim

    cohort = cohort_from(tables, columns, encoding, sheet, as_of, cephalograms=cephalograms)
    images = images_from(output, backbone, boxes)
    result = study_kim(
        cohort,
        ahi=ahi,
        index=index,
        epochs=epochs,
        size=input_size,
        caveat=caveat,
        images=images,
        seed=seed,
    )
    result.save(output)
    show(result.report, output)
