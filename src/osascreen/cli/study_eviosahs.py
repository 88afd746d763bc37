"""`study eviosahs`."""

from pathlib import Path

from osascreen.cli import model_options, options
from osascreen.cli.shared import cohort_from, images_from


def eviosahs(
    tables: options.Tables,
    vlm: model_options.Vlm,
    llm: model_options.Llm,
    output: options.Output = Path("osascreen-eviosahs"),
    ahi: options.Ahi = 5,
    index: options.Index = None,
    caveat: options.Caveat = "",
    seed: options.Seed = 0,
    other_vlm: model_options.OtherVlms = None,
    other_llm: model_options.OtherLlms = None,
    server: model_options.Server = None,
    llm_server: model_options.LlmServer = None,
    allow_remote: model_options.AllowRemote = False,
    concurrency: model_options.Concurrency = 8,
    timeout: model_options.Timeout = 120,
    precision: model_options.Precision = "auto",
    exam: model_options.ExamFile = None,
    columns: options.Columns = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    as_of: options.AsOf = None,
    front_photos: options.FrontPhotos = None,
    backbone: options.Backbone = None,
    boxes: options.Boxes = None,
) -> None:
    """Evidence cards from language models, beside the paper's comparisons and ablations."""
    from osascreen.evidence.models import ModelOptions
    from osascreen.reports.study_terminal import show
    from osascreen.studies.eviosahs import study_eviosahs

    result = study_eviosahs(
        cohort_from(tables, columns, encoding, sheet, as_of, front_photos=front_photos),
        ModelOptions(
            vlm or "", llm or "", server, llm_server, allow_remote, concurrency, timeout, precision
        ),
        traces=output / "traces",
        other_vlms=other_vlm or (),
        other_llms=other_llm or (),
        exam=exam,
        ahi=ahi,
        index=index,
        caveat=caveat,
        images=images_from(output, backbone, boxes),
        seed=seed,
    )
    result.save(output)
    show(result.report, output)
