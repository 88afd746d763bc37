"""Writing results: atomically, and never over an input."""

import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from osascreen.errors import InputError

PathLike = str | os.PathLike[str]


def output_paths(folder: PathLike, names: Iterable[str], inputs: Iterable[Path]) -> list[Path]:
    """Return where each named output goes, having checked that none of them is an input."""
    paths = [Path(folder) / name for name in names]
    protected = {_identity(path) for path in inputs if path.exists()}
    for path in paths:
        if path.exists() and _identity(path) in protected:
            raise InputError(f"{path} is an input and would be overwritten. Choose another output.")
    return paths


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` once the block has ended without an error."""
    temporary = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield temporary
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. "
            "If it is open in another program, close it; otherwise choose another output."
        ) from error


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text atomically."""
    with atomic(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="\n")


def write_bytes(path: Path, content: bytes) -> None:
    """Write bytes atomically."""
    with atomic(path) as temporary:
        temporary.write_bytes(content)
