"""`exam`."""

from pathlib import Path
from typing import Annotated

import typer

from osascreen.cli import model_options, options


def exam(
    vlm: model_options.Vlm,
    llm: model_options.Llm,
    photos: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[PHOTO]...", help="Front photos, or folders of them. A pass needs 20 people."
        ),
    ] = None,
    output: options.Output = Path("osascreen-exam"),
    server: model_options.Server = None,
    llm_server: model_options.LlmServer = None,
    allow_remote: model_options.AllowRemote = False,
    concurrency: model_options.Concurrency = 8,
    timeout: model_options.Timeout = 120,
    precision: model_options.Precision = "auto",
    boxes: options.Boxes = None,
    backbone: options.Backbone = None,
) -> None:
    """Test whether a pair of language models is fit to write evidence cards."""
    from rich.console import Console
    from rich.table import Table

    from osascreen import examining
    from osascreen.evidence.models import ModelOptions

    models = ModelOptions(
        vlm or "", llm or "", server, llm_server, allow_remote, concurrency, timeout, precision
    )
    result = examining.exam(
        models, photos or (), traces=output / "traces", boxes=boxes, backbone=backbone
    )
    *_, report = result.save(output)

    from osascreen.reports.exam import headline, mark

    table = Table("Role", "Check", "Result", "Mark", box=None)
    for check in result.checks:
        table.add_row(check.role, check.name, check.result, mark(check))
    Console().print(table)
    typer.echo(f"{headline(result.standing)} See {report}")
    if result.refused:
        typer.echo(f"Photos refused: {len(result.refused)}. The report gives why.", err=True)
