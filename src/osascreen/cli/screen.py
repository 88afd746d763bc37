"""`screen` and `demo`."""

from importlib.resources import files
from pathlib import Path
from typing import Annotated, Literal

import typer

from osascreen.cli import model_options, options
from osascreen.cli.shared import cards_from, cohort_from, images_from

Formats = Annotated[
    str,
    typer.Option(
        "--format",
        metavar="LIST",
        help="Any of csv, xlsx, html, json, fhir, and patients (a printable page for each).",
    ),
]
MaxWait = Annotated[
    int | None,
    typer.Option(metavar="DAYS", min=0, help="Whoever has waited longer joins the urgent tier."),
]
Evidence = Annotated[
    bool,
    typer.Option(
        "--evidence",
        help="Add seven cards from each front photo: measured on it, or by --vlm and --llm.",
    ),
]
DecideBy = Annotated[
    Literal["model", "evidence"],
    typer.Option(help="With evidence, the cards' verdict takes the place of the probability."),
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
    evidence: Evidence = False,
    decide_by: DecideBy = "model",
    vlm: model_options.Vlm = None,
    llm: model_options.Llm = None,
    server: model_options.Server = None,
    llm_server: model_options.LlmServer = None,
    allow_remote: model_options.AllowRemote = False,
    concurrency: model_options.Concurrency = 8,
    timeout: model_options.Timeout = 120,
    precision: model_options.Precision = "auto",
    exam: model_options.ExamFile = None,
) -> None:
    """Rank a waiting list: who should get a sleep study first, and why."""
    from osascreen import screening
    from osascreen.reports.screening_terminal import show

    chosen = screening.as_formats(formats)
    written = cards_from(
        output, vlm, llm, server, llm_server, allow_remote, concurrency, timeout, precision, exam
    )
    cohort = cohort_from(
        tables, columns, encoding, sheet, as_of, front_photos, profile_photos, cephalograms
    )
    screening.require_room(len(cohort), chosen)
    result = screening.screen(
        cohort,
        model,
        ahi=ahi,
        sensitivity=sensitivity,
        slots=slots,
        max_wait=max_wait,
        neck_by_sex=neck_by_sex,
        images=images_from(output, backbone, boxes),
        illustrate="html" in chosen,
        evidence=written or evidence,
        decide_by=decide_by,
    )
    show(result, result.save(output, chosen))


def demo(
    output: options.Output = Path("osascreen-demo"), formats: Formats = "csv,xlsx,html"
) -> None:
    """Screen a bundled, synthetic waiting list."""
    table = Path(str(files("osascreen") / "demo" / "synthetic-waiting-list.csv"))
    screen([table], output, formats, slots=10)
    typer.echo(f"These patients are synthetic. Their table is {table}")
