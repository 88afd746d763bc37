"""From the files and folders that the user names to a list of images."""

import os
from collections.abc import Iterable
from pathlib import Path

from osascreen.cohort.image_paths import IMAGE_SUFFIXES
from osascreen.cropping.results import CROPS, TABLE
from osascreen.errors import InputError
from osascreen.images.xray.signature import is_dicom_file
from osascreen.outputs import PathLike


def on_disk(name: str) -> Path:
    return Path(name if os.path.lexists(name) else name.replace("\\", "/"))


def image_names(given: Iterable[PathLike], *, dicom: bool) -> list[str]:
    """Files as they were given, and the images in folders, with or without DICOM files."""
    names = []
    for name in (os.fspath(item) for item in given):
        path = on_disk(name)
        names += _images_in(path, dicom) if _is_folder(path) else [name]
    if not names:
        raise InputError("No image was given.")
    if not any(map(os.path.exists, map(on_disk, names))):
        raise InputError(f"{names[0]} was not found. Give image files, or folders of them.")
    return names


def _is_folder(path: Path) -> bool:
    try:
        return path.is_dir()
    except OSError:
        return False


def _images_in(folder: Path, dicom: bool) -> list[str]:
    """Every image below `folder`, except hidden files and the crops of an earlier run."""

    def wanted(file: Path) -> bool:
        ours = file.parent.name == CROPS and (file.parent.parent / TABLE).exists()
        hidden = any(part.startswith(".") for part in file.relative_to(folder).parts)
        if hidden or (ours and file.parent != folder):
            return False
        return file.suffix.lower() in IMAGE_SUFFIXES or (dicom and is_dicom_file(file))

    if names := [str(file) for file in sorted(filter(wanted, folder.rglob("*")))]:
        return names
    formats = ("DICOM, " if dicom else "") + "JPEG, PNG, TIFF, WebP, BMP or HEIC"
    raise InputError(f"{folder} holds no {formats} file.")
