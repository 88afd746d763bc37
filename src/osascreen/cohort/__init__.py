"""Fields, units and limits, and reading tables into one typed Cohort with its problems."""

from osascreen.cohort.cohort import Cohort
from osascreen.cohort.reading import CohortLike, as_cohort, read_cohort

__all__ = ["Cohort", "CohortLike", "as_cohort", "read_cohort"]
