"""`evaluate`, `calibrate` and `train`."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from osascreen.cli import model_options, options
from osascreen.cli.shared import cards_from, cohort_from, images_from, photo_settings, xray_settings
from osascreen.errors import InputError

if TYPE_CHECKING:
    from osascreen.training import Evaluation

_PARK = "Park's protocol"


def _with_a_model(job: Literal["evaluate", "calibrate"], summary: str) -> Callable[..., None]:
    """The two commands differ only in the library function that they call."""

    def command(
        tables: options.Tables,
        output: options.Output = Path(f"osascreen-{job}"),
        model: options.ModelFile = None,
        ahi: options.BuiltinAhi = None,
        index: options.Index = None,
        sensitivity: options.Sensitivity = None,
        slots: options.Slots = None,
        neck_by_sex: options.NeckBySex = False,
        caveat: options.Caveat = "",
        seed: options.Seed = 0,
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
        from osascreen import training

        result = {"evaluate": training.evaluate, "calibrate": training.calibrate}[job](
            cohort_from(
                tables, columns, encoding, sheet, as_of, front_photos, profile_photos, cephalograms
            ),
            model,
            ahi=ahi,
            index=index,
            sensitivity=sensitivity,
            slots=slots,
            neck_by_sex=neck_by_sex,
            caveat=caveat,
            images=images_from(output, backbone, boxes),
            seed=seed,
        )
        _finish(result, output)

    command.__name__, command.__doc__ = job, summary
    return command


evaluate = _with_a_model("evaluate", "Test a fixed model on patients with outcomes.")
calibrate = _with_a_model("calibrate", "Adapt a model's probabilities and thresholds to a clinic.")


def train(
    tables: options.Tables,
    output: options.Output = Path("osascreen-train"),
    inputs: Annotated[
        str,
        typer.Option(
            metavar="LIST",
            help="What to learn from: any of clinical, profile, cephalogram and evidence.",
        ),
    ] = "clinical",
    ahi: options.Ahi = 15,
    index: options.Index = None,
    fields: Annotated[
        str | None, typer.Option(metavar="LIST", help="Use only these clinical fields.")
    ] = None,
    extra: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Admit another pre-test column. Repeat for each."),
    ] = None,
    learner: Annotated[
        str,
        typer.Option(help="auto, logistic, svm, forest or xgboost. An SVM holds patients' rows."),
    ] = "auto",
    sensitivity: options.Sensitivity = None,
    slots: options.Slots = None,
    neck_by_sex: options.NeckBySex = False,
    caveat: options.Caveat = "",
    seed: options.Seed = 0,
    holdout: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE", help="Test on one hold-out, such as 0.2.", rich_help_panel=_PARK
        ),
    ] = None,
    undersample: Annotated[
        Literal["1:1", "1:2"] | None,
        typer.Option(help="Randomly thin the larger class in training.", rich_help_panel=_PARK),
    ] = None,
    leave_one_out: Annotated[
        bool,
        typer.Option(
            "--leave-one-out", help="Search grids by leave-one-out.", rich_help_panel=_PARK
        ),
    ] = False,
    select_by: Annotated[
        Literal["auroc", "accuracy"],
        typer.Option(help="What judges a grid.", rich_help_panel=_PARK),
    ] = "auroc",
    youden: Annotated[
        bool,
        typer.Option("--youden", help="One threshold, at Youden's index.", rich_help_panel=_PARK),
    ] = False,
    columns: options.Columns = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    as_of: options.AsOf = None,
    front_photos: options.FrontPhotos = None,
    profile_photos: options.ProfilePhotos = None,
    cephalograms: options.Cephalograms = None,
    photo_learner: options.PhotoLearner = "linear",
    xray_learner: options.XrayLearner = "linear",
    no_measurements: options.NoMeasurements = False,
    epochs: options.Epochs = None,
    input_size: options.InputSize = None,
    join: options.Join = None,
    backbone: options.Backbone = None,
    boxes: options.Boxes = None,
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
    """Fit a clinic's own model, and test it on patients whom it never saw."""
    from osascreen import training

    if epochs and photo_learner == xray_learner == "linear":
        raise InputError("Only the networks have epochs: osa-net, and Kim's ResNet-50s.")
    photo_epochs, xray_epochs = (
        None if each == "linear" else epochs for each in (photo_learner, xray_learner)
    )
    settings = photo_settings(photo_learner, photo_epochs)
    settings |= xray_settings(xray_learner, xray_epochs, input_size, join, no_measurements)
    cards = cards_from(
        output, vlm, llm, server, llm_server, allow_remote, concurrency, timeout, precision, exam
    )
    settings["evidence"] = {"options": cards} if cards else {}
    _require_inputs(inputs, settings)
    ratio = int(undersample[-1]) if undersample else None
    result = training.train(
        cohort_from(
            tables, columns, encoding, sheet, as_of, front_photos, profile_photos, cephalograms
        ),
        inputs,
        ahi=ahi,
        index=index,
        fields=fields,
        extra=extra or (),
        sensitivity=sensitivity,
        slots=slots,
        protocol=training.Protocol(learner, holdout, ratio, leave_one_out, select_by, youden),
        settings=settings,
        neck_by_sex=neck_by_sex,
        caveat=caveat,
        images=images_from(output, backbone, boxes),
        seed=seed,
    )
    _finish(result, output)


def _require_inputs(inputs: str, settings: Mapping[str, Mapping[str, object]]) -> None:
    """Refuse options for a source that will not be read."""
    named = {name.strip().lower() for name in inputs.split(",")}
    for name, words in (("cephalogram", "X-ray"), ("evidence", "language-model")):
        if settings[name] and name not in named:
            raise InputError(f"The {words} options need {name} among --inputs.")


def _finish(result: "Evaluation", output: Path) -> None:
    from osascreen.reports.evaluation_terminal import show

    show(result.assessment, result.study, result.save(output))
