"""From the options that commands share to the library's arguments."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from osascreen.errors import InputError

if TYPE_CHECKING:
    from osascreen.cohort import Cohort
    from osascreen.evidence.account import EvidenceOptions
    from osascreen.evidence.models import Precision
    from osascreen.patients import ImageOptions


def cohort_from(
    tables: list[Path],
    columns: Path | None,
    encoding: str | None,
    sheet: str | None,
    as_of: datetime | None,
    front_photos: Path | None = None,
    profile_photos: Path | None = None,
    cephalograms: Path | None = None,
) -> "Cohort":
    from osascreen.cohort import read_cohort

    return read_cohort(
        tables,
        columns=columns,
        encoding=encoding,
        sheet=sheet,
        as_of=as_of.date() if as_of else None,
        front_photos=front_photos,
        profile_photos=profile_photos,
        cephalograms=cephalograms,
    )


def images_from(output: Path, backbone: Path | None, boxes: Path | None) -> "ImageOptions":
    from osascreen.patients import ImageOptions

    return ImageOptions(output / "cache", backbone, boxes)


def photo_settings(learner: str, epochs: int | None) -> dict[str, dict[str, object]]:
    return {"profile": {"learner": learner} | ({"epochs": epochs} if epochs else {})}


def xray_settings(
    learner: str, epochs: int | None, size: int | None, join: str | None, no_measurements: bool
) -> dict[str, dict[str, object]]:
    """Only what the user gave, so that the source can refuse what its learner does not have."""
    given: dict[str, object] = {"epochs": epochs, "size": size, "joined": join}
    given |= {"measurements": False} if no_measurements else {}
    given |= {"learner": learner} if learner != "linear" else {}
    return {"cephalogram": {name: value for name, value in given.items() if value is not None}}


def cards_from(
    output: Path,
    vlm: str | None,
    llm: str | None,
    server: str | None,
    llm_server: str | None,
    allow_remote: bool,
    concurrency: int,
    timeout: float,
    precision: "Precision",
    exam: Path | None,
) -> "EvidenceOptions | None":
    """The options for cards from language models, if the user gave any of them."""
    from osascreen.evidence.account import EvidenceOptions
    from osascreen.evidence.models import ModelOptions

    if all(given is None for given in (vlm, llm, server, llm_server, exam)):
        return None
    if not (vlm and llm):
        raise InputError("Name both models: --vlm for the photos and --llm for the cards.")
    models = ModelOptions(
        vlm, llm, server, llm_server, allow_remote, concurrency, timeout, precision
    )
    return EvidenceOptions(models, exam, output / "traces")
