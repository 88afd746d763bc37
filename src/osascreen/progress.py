"""Progress for long work: a bar on a terminal, a log line elsewhere."""

import logging
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TypeVar

from rich import progress
from rich.console import Console

T = TypeVar("T")
log = logging.getLogger("osascreen")


@cache
def _console() -> Console:
    return Console(stderr=True)


def track(steps: Iterable[T], description: str, total: int) -> Iterator[T]:
    """Yield `steps`, showing how many of `total` are done."""
    if _console().is_terminal:
        yield from progress.track(steps, description, total, console=_console(), transient=True)
        return
    log.info("%s: 0 of %d", description, total)
    for done, step in enumerate(steps, 1):
        yield step
        if done * 4 // max(total, 1) > (done - 1) * 4 // max(total, 1):
            log.info("%s: %d of %d", description, done, total)
