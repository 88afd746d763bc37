"""Single options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Output = Annotated[Path, typer.Option("-o", "--output", metavar="DIR", help="Where to write.")]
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
