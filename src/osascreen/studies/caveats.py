"""The words that go with every table and figure of a study."""

from osascreen.cohort import Cohort
from osascreen.training.outcomes import Truth

SYNTHETIC_ID = "synthetic"
"""A generated patient's id starts with this, so the mark survives renaming or editing the table."""
SYNTHETIC = "Synthetic data: this says nothing about real patients."


def caveat_for(cohort: Cohort, truth: Truth, given: str) -> str:
    """The user's own words, then whatever the cohort itself calls for."""
    generated = cohort["id"].str.casefold().str.startswith(SYNTHETIC_ID, na=False).any()
    said = [given.strip(), SYNTHETIC * bool(generated), truth.caveat]
    return " ".join(filter(None, said))
