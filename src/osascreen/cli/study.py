"""`study`: each paper's experiment."""

import typer

from osascreen.cli.study_eviosahs import eviosahs
from osascreen.cli.study_kim import kim
from osascreen.cli.study_park import park

app = typer.Typer(no_args_is_help=True, help="Run a paper's whole experiment on a cohort.")
for command in (park, kim, eviosahs):
    app.command(no_args_is_help=True)(command)
