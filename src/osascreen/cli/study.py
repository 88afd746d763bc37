"""`study`: each paper's experiment."""

import typer

app = typer.Typer(no_args_is_help=True, help="Run a paper's whole experiment on a cohort.")
