"""Arguments and options that several commands share."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

import typer

_READING = "Reading the tables"
_IMAGES = "Images"

Tables = Annotated[
    list[Path],
    typer.Argument(metavar="TABLE...", help="CSV, TSV, xlsx, xls or ods files, joined on id."),
]
Output = Annotated[Path, typer.Option("-o", "--output", metavar="DIR", help="Where to write.")]
Columns = Annotated[
    Path | None,
    typer.Option(
        metavar="MAP", help="A TOML map of what cannot be recognised.", rich_help_panel=_READING
    ),
]
Encoding = Annotated[
    str | None,
    typer.Option(help="The text encoding, such as cp1252 or cp949.", rich_help_panel=_READING),
]
Sheet = Annotated[
    str | None, typer.Option(help="The workbook's sheet, by name.", rich_help_panel=_READING)
]
AsOf = Annotated[
    datetime | None,
    typer.Option(
        formats=["%Y-%m-%d"],
        help="The day for waiting times, and for ages without a visit date. Today by default.",
        rich_help_panel=_READING,
    ),
]
FrontPhotos = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Front photos named by id.", rich_help_panel=_IMAGES),
]
ProfilePhotos = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Profile photos named by id.", rich_help_panel=_IMAGES),
]
Cephalograms = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Lateral X-rays named by id.", rich_help_panel=_IMAGES),
]
Backbone = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        help="A folder with dinov2-small, in place of the hub.",
        rich_help_panel=_IMAGES,
    ),
]
Boxes = Annotated[
    Path | None,
    typer.Option(
        metavar="CSV",
        help="A crops.csv whose boxes override ours; for X-rays, also a landmarks.csv.",
        rich_help_panel=_IMAGES,
    ),
]
ModelFile = Annotated[
    Path | None,
    typer.Option("--model", metavar="FILE", help="A model.osa, in place of the built-in model."),
]
BuiltinAhi = Annotated[
    int | None,
    typer.Option("--ahi", help="The built-in model's AHI: 5, 15 or 30.", show_default="15"),
]
Ahi = Annotated[float, typer.Option(help="A patient is a case from this many events an hour.")]
Index = Annotated[
    str | None,
    typer.Option(metavar="ahi|rdi|rei", help="The outcome's column, where a table has several."),
]
Sensitivity = Annotated[
    float | None,
    typer.Option(
        help="The share of cases to find in each sex, from 0.5 to 0.99.", show_default="0.9"
    ),
]
Slots = Annotated[
    int | None, typer.Option(metavar="N", min=0, help="Mark who gets the next N sleep studies.")
]
NeckBySex = Annotated[
    bool,
    typer.Option(
        "--neck-by-sex", help="STOP-Bang's later neck item: 43 cm for men, 41 cm for women."
    ),
]
Seed = Annotated[int, typer.Option(min=0, max=2**31 - 1, help="Seeds the folds and the bootstrap.")]
Caveat = Annotated[
    str, typer.Option(help='Words to show with every figure, such as "Synthetic data".')
]
PhotoLearner = Annotated[
    Literal["linear", "osa-net"],
    typer.Option(help="A head on frozen features, or Park's network.", rich_help_panel=_IMAGES),
]
Epochs = Annotated[
    int | None,
    typer.Option(
        min=1,
        help="The most epochs of a network.",
        show_default="100 for osa-net, 30 for ResNet-50",
        rich_help_panel=_IMAGES,
    ),
]
XrayLearner = Annotated[
    Literal["linear", "baseline", "teacher", "student"],
    typer.Option(
        help="A head on frozen features, or one of Kim's ResNet-50s. The baseline and the "
        "student can learn the X-ray machine.",
        rich_help_panel=_IMAGES,
    ),
]
NoMeasurements = Annotated[
    bool,
    typer.Option(
        "--no-measurements",
        help="Keep the X-ray's angles from the linear learner.",
        rich_help_panel=_IMAGES,
    ),
]
InputSize = Annotated[
    int | None,
    typer.Option(
        metavar="PIXELS",
        min=32,
        max=512,
        help="The side of ResNet-50's input.",
        show_default="224",
        rich_help_panel=_IMAGES,
    ),
]
Join = Annotated[
    str | None,
    typer.Option(
        metavar="LIST",
        help="Any of sex, age and bmi, for ResNet-50 to read after pooling.",
        rich_help_panel=_IMAGES,
    ),
]
