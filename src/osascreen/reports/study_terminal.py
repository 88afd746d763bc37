"""A study's main figures, for the terminal."""

from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from osascreen.reports.study_contents import Report


def show(report: Report, folder: Path) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    console.print(report.title, style="bold")
    console.print(report.subtitle)
    console.print(report.lead)
    table = Table(
        box=box.SIMPLE_HEAD, caption=report.caveat, caption_justify="left", pad_edge=False
    )
    columns = report.summary.shown
    for column in columns:
        table.add_column(column.heading, justify="left" if column.kind == "text" else "right")
    for heading, rows in report.summary.groups().items():
        if heading:
            table.add_row(heading, style="bold")
        for row in rows:
            table.add_row(*(column.text(row) for column in columns))
    console.print(table)
    for note in report.notes:
        console.print(f"• {note}")
    console.print(f"Wrote {folder / 'report.html'}, and its tables and figures.", soft_wrap=True)
