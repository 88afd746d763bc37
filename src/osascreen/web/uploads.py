"""Taking an uploaded file: its size, and a name that is safe to keep it under."""

import re
import shutil
from pathlib import Path

from fastapi import UploadFile

from osascreen.errors import InputError
from osascreen.web import limits

_LONGEST_NAME = 200
_UNSAFE = re.compile(r'[\x00-\x1f\x7f<>:"|?*]')


def parts_of(name: str | None) -> tuple[str, ...]:
    """The folders and the file that a path names, none of which can lead out of a folder."""
    parts = (_UNSAFE.sub("_", part).strip("' ") for part in re.split(r"[/\\]", name or ""))
    return tuple(_shortened(part) for part in parts if part.strip(". ")) or ("unnamed",)


def _shortened(part: str) -> str:
    return part.encode(errors="replace")[-_LONGEST_NAME:].decode(errors="ignore")


def require_size(upload: UploadFile, most_mb: int, remedy: str) -> None:
    if (upload.size or 0) > most_mb * limits.MB:
        name = parts_of(upload.filename)[-1]
        raise InputError(f"{name} is over the limit of {most_mb} MB. {remedy}")


def save_image(upload: UploadFile, folder: Path) -> Path:
    require_size(upload, limits.IMAGE_MB, "Save a smaller copy.")
    path = folder / parts_of(upload.filename)[-1]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            shutil.copyfileobj(upload.file, file)
    except OSError as error:
        raise InputError(f"{path.name} cannot be kept: {error.strerror}.") from error
    return path
