"""Working on the image of each row of a cohort, where a bad file is a problem and no error."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import pandas as pd

from osascreen.cohort.cohort import field_column
from osascreen.cohort.fields import FIELDS
from osascreen.images.files import UnusableImageError
from osascreen.images.parallel import each_image

Result = TypeVar("Result")


def each_row(
    work: Callable[[int, Path], Result], patients: pd.DataFrame, field: str, description: str
) -> tuple[dict[int, Result], dict[int, str]]:
    """What `work` makes of each image in `field`, and why it refused the rest, by row position."""
    listed = field_column(patients, field)
    paths = {row: Path(path) for row, path in enumerate(listed) if pd.notna(path)}

    def attempt(row: int) -> Result | UnusableImageError:
        try:
            return work(row, paths[row])
        except UnusableImageError as error:
            return error

    results, problems = {}, {}
    for result, row in zip(each_image(attempt, paths, description), paths, strict=True):
        if isinstance(result, UnusableImageError):
            problems[row] = f'The {FIELDS[field].label} "{paths[row].name}" was not used. {result}'
        else:
            results[row] = result
    return results, problems
