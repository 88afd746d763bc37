"""Why rows are left out of a study."""

from collections.abc import Mapping

import numpy as np

from osascreen.arrays import Bools


def by_first_reason(reasons: Mapping[str, Bools]) -> dict[str, Bools]:
    """The same reasons, with each row under only the first that applies to it."""
    first = np.select(list(reasons.values()), list(reasons), "")
    return {reason: first == reason for reason in reasons}
