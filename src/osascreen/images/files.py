"""Reading an image file's bytes, and naming them by their content."""

import hashlib
from pathlib import Path

MOST_MEGABYTES = 200


class UnusableImageError(Exception):
    """One image cannot be used. The message is a problem for its row, and the run goes on."""


def read_file(path: Path) -> bytes:
    """The content of the image file at `path`."""
    try:
        if path.is_dir():
            raise UnusableImageError("This is a folder. Name one image file.")
        if not path.is_file():
            raise UnusableImageError("The file was not found. Check its name and folder.")
        megabytes = path.stat().st_size / 1e6
        if megabytes > MOST_MEGABYTES:
            raise UnusableImageError(
                f"The file is too large: {megabytes:.0f} MB, and the limit is {MOST_MEGABYTES}. "
                "Save a smaller copy."
            )
        return path.read_bytes()
    except OSError as error:
        raise UnusableImageError(f"The file cannot be opened: {error.strerror}.") from error


def digest(*parts: bytes | str) -> str:
    """A name that changes whenever any of `parts` does."""
    whole = hashlib.sha256()
    for part in parts:
        whole.update(hashlib.sha256(part.encode() if isinstance(part, str) else part).digest())
    return whole.hexdigest()[:32]
