"""Telling DICOM from other files. A PACS names its files with a number and no extension."""

from pathlib import Path

from osascreen.cohort.image_paths import DICOM_SUFFIXES

_PREAMBLE_BYTES, _MAGIC = 128, b"DICM"


def is_dicom(content: bytes) -> bool:
    """Old exports have no preamble, and start with an early element of group 2 or group 8."""
    return content.startswith(_MAGIC, _PREAMBLE_BYTES) or content[:2] in (b"\x02\x00", b"\x08\x00")


def is_dicom_file(path: Path) -> bool:
    """Whether a file that was found in a folder may be a DICOM picture."""
    try:
        if not path.is_file() or path.name.upper() == "DICOMDIR":
            return False
        with path.open("rb") as file:
            start = file.read(_PREAMBLE_BYTES + len(_MAGIC))
    except OSError:
        # It is listed, so that the reason is reported and no X-ray is dropped in silence.
        return True
    return is_dicom(start) or path.suffix.lower() in DICOM_SUFFIXES
