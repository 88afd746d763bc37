"""Independent fits, run side by side."""

from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")


def side_by_side(tasks: Sequence[Callable[[], T]], description: str) -> list[T]:
    """Each task's result, in order. They run on threads, or on the caller's joblib back end."""
    # Imported here to keep them out of the start-up time of commands that fit nothing.
    from joblib import Parallel, delayed

    from osascreen.progress import track

    # A back end of processes would otherwise pass patients' arrays through temporary files.
    pool = Parallel(n_jobs=-1, prefer="threads", return_as="generator", max_nbytes=None)
    return list(track(pool(delayed(task)() for task in tasks), description, len(tasks)))
