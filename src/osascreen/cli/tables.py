"""The tables that a command reads, and the options for reading them."""

from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from osascreen.cli.images import Folders

if TYPE_CHECKING:
    from osascreen.cohort import Cohort

_PANEL = "Reading the tables"


@dataclass(frozen=True)
class Tables:
    tables: Annotated[
        list[Path],
        typer.Argument(metavar="TABLE...", help="CSV, TSV, xlsx, xls or ods files, joined on id."),
    ]
    columns: Annotated[
        Path | None,
        typer.Option(
            metavar="MAP", help="A TOML map of what cannot be recognised.", rich_help_panel=_PANEL
        ),
    ] = None
    encoding: Annotated[
        str | None,
        typer.Option(help="The text encoding, such as cp1252 or cp949.", rich_help_panel=_PANEL),
    ] = None
    sheet: Annotated[
        str | None, typer.Option(help="The workbook's sheet, by name.", rich_help_panel=_PANEL)
    ] = None
    as_of: Annotated[
        datetime | None,
        typer.Option(
            formats=["%Y-%m-%d"],
            help="The day for waiting times, and for ages without a visit date. Today by default.",
            rich_help_panel=_PANEL,
        ),
    ] = None

    @property
    def day(self) -> date | None:
        return self.as_of.date() if self.as_of else None

    def read(self, folders: Folders) -> "Cohort":
        from osascreen.cohort import read_cohort

        return read_cohort(
            self.tables,
            columns=self.columns,
            encoding=self.encoding,
            sheet=self.sheet,
            as_of=self.day,
            **vars(folders),
        )
