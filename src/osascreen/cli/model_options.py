"""Options of the commands that run language models. They fill `evidence.models.ModelOptions`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

_PANEL = "Language models"

Vlm = Annotated[
    str | None,
    typer.Option(
        metavar="MODEL",
        help="The observer: a hub name, a folder, or its name on the server. "
        "The paper used Qwen/Qwen2.5-VL-7B-Instruct.",
        rich_help_panel=_PANEL,
    ),
]
Llm = Annotated[
    str | None,
    typer.Option(
        metavar="MODEL",
        help="The card writer and adjudicator. The paper used Qwen/Qwen2.5-7B-Instruct.",
        rich_help_panel=_PANEL,
    ),
]
Server = Annotated[
    str | None,
    typer.Option(
        metavar="URL",
        help="An OpenAI-compatible server that runs them. Its key is read from OSASCREEN_API_KEY.",
        rich_help_panel=_PANEL,
    ),
]
LlmServer = Annotated[
    str | None,
    typer.Option(
        metavar="URL", help="The server for --llm, if it has its own.", rich_help_panel=_PANEL
    ),
]
AllowRemote = Annotated[
    bool,
    typer.Option(
        "--allow-remote",
        help="Let faces and clinical data go to a server on another machine.",
        rich_help_panel=_PANEL,
    ),
]
Concurrency = Annotated[
    int,
    typer.Option(min=1, max=256, help="Requests sent to a server at once.", rich_help_panel=_PANEL),
]
Timeout = Annotated[
    float,
    typer.Option(
        min=0.1, max=86400, help="Seconds to wait for a server's reply.", rich_help_panel=_PANEL
    ),
]
Precision = Annotated[
    Literal["auto", "float32", "bfloat16"],
    typer.Option(help="For models run in this process.", rich_help_panel=_PANEL),
]
ExamFile = Annotated[
    Path | None,
    typer.Option(
        "--exam",
        metavar="FILE",
        help="These models' exam.json, in place of the result kept on this machine.",
        rich_help_panel=_PANEL,
    ),
]
OtherVlms = Annotated[
    list[str] | None,
    typer.Option(
        metavar="MODEL",
        help="Another vision model, to ask directly and to try as the observer. May be repeated.",
        rich_help_panel=_PANEL,
    ),
]
OtherLlms = Annotated[
    list[str] | None,
    typer.Option(
        metavar="MODEL",
        help="Another card writer and adjudicator to try. May be repeated.",
        rich_help_panel=_PANEL,
    ),
]
