"""`screen` and `demo`."""

from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from osascreen.cli import options
from osascreen.cli.shared import cohort_from, images_from

Formats = Annotated[
    str, typer.Option("--format", metavar="LIST", help="Any of csv, xlsx, html and json.")
]
MaxWait = Annotated[
    int | None,
    typer.Option(metavar="DAYS", min=0, help="Whoever has waited longer joins the urgent tier."),
]


def screen(
    tables: options.Tables,
    output: options.Output = Path("osascreen-screen"),
    formats: Formats = "csv,xlsx,html",
    model: options.ModelFile = None,
    ahi: options.BuiltinAhi = None,
    sensitivity: options.Sensitivity = None,
    slots: options.Slots = None,
    max_wait: MaxWait = None,
    neck_by_sex: options.NeckBySex = False,
    seed: Annotated[int, typer.Option(help="Screening draws no random numbers.", hidden=True)] = 0,
    columns: options.Columns = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    as_of: options.AsOf = None,
    front_photos: options.FrontPhotos = None,
    profile_photos: options.ProfilePhotos = None,
    cephalograms: options.Cephalograms = None,
    backbone: options.Backbone = None,
    boxes: options.Boxes = None,
) -> None:
    """Rank a waiting list: who should get a sleep study first, and why."""
    from osascreen import screening
    from osascreen.reports.screening_terminal import show

    chosen = screening.as_formats(formats)
    result = screening.screen(
        cohort_from(
            tables, columns, encoding, sheet, as_of, front_photos, profile_photos, cephalograms
        ),
        model,
        ahi=ahi,
        sensitivity=sensitivity,
        slots=slots,
        max_wait=max_wait,
        neck_by_sex=neck_by_sex,
        images=images_from(output, backbone, boxes),
        illustrate="html" in chosen,
    )
    show(result, result.save(output, chosen))


def demo(
    output: options.Output = Path("osascreen-demo"), formats: Formats = "csv,xlsx,html"
) -> None:
    """Screen a bundled, synthetic waiting list."""
    table = Path(str(files("osascreen") / "demo" / "synthetic-waiting-list.csv"))
    screen([table], output, formats, slots=10)
    typer.echo(f"These patients are synthetic. Their table is {table}")
