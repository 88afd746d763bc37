import pandas as pd
import pytest

from osascreen import read_cohort
from osascreen.scores import gather_facts, score_all


@pytest.fixture
def facts():
    """The facts of patients given as dictionaries of fields, where None is unanswered."""

    def gather(*patients):
        rows = [{"id": f"p{number}", **fields} for number, fields in enumerate(patients)]
        return gather_facts(read_cohort(pd.DataFrame(rows, dtype=object)))

    return gather


@pytest.fixture
def scored(facts):
    """One score's (total, class) for each patient, as `screening.csv` words them."""

    def score(name, *patients, **options):
        result = score_all(facts(*patients), **options)[name]
        return [(result.total_text(row), result.risk_text(row)) for row in range(len(patients))]

    return score
