"""The library's own files, as responses."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

from starlette.background import BackgroundTask
from starlette.responses import FileResponse

from osascreen.errors import InputError
from osascreen.screening import CARDS_FILE, FILES, Screening
from osascreen.web.scratch import Scratch

Format = Literal["json", "fhir", "csv", "xlsx", "html", "patients", "cards"]
OutcomeFile = Literal["metrics.json", "report.html", "predictions.csv", "model.osa"]

_MEDIA_TYPES = {FILES["fhir"]: "application/fhir+json", CARDS_FILE: "application/jsonl"}


def saved(save: Callable[[Path], object], name: str, parent: Path) -> FileResponse:
    """Send the file `name` of those that `save` writes, and then remove them all."""
    scratch = Scratch(parent)
    try:
        save(scratch.path)
    except BaseException:
        scratch.discard()
        raise
    return FileResponse(
        scratch.path / name,
        filename=name,
        media_type=_MEDIA_TYPES.get(name),
        background=BackgroundTask(scratch.discard),
    )


def screening_file(screening: Screening, form: Format, parent: Path) -> FileResponse:
    if form != "cards":
        return saved(lambda folder: screening.save(folder, form), FILES[form], parent)
    if not screening.accounts:
        raise InputError("Evidence cards need front photos, and this list has none.")
    return saved(lambda folder: screening.save(folder, ()), CARDS_FILE, parent)
