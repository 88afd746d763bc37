"""`patient-reports.html`: a printable page for each patient, to go with the referral letter."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from osascreen.cohort.fields import FIELDS, URGENT
from osascreen.outputs import write_text
from osascreen.reports import page
from osascreen.reports import screening_words as words
from osascreen.reports.listing import Listing
from osascreen.reports.screening_columns import (
    entered_in_words,
    leading_columns,
    ranked,
    short_reasons,
)
from osascreen.risk.decision import Tier
from osascreen.risk.model_file import model_version

_NAMING_COLUMNS = 3


def write(listing: Listing, path: Path) -> None:
    write_text(path, render(listing, listing.order))


def render(listing: Listing, positions: Iterable[int]) -> str:
    """A document with one page for the patient at each cohort position."""
    return page.render(
        "patients/report.html",
        patients=_patients(listing, positions),
        card=listing.model.card,
        model=dict(words.card_in_brief(listing.model.card)),
        model_version=model_version(listing.model),
        shown=partial(words.estimate, listing.model.card),
        day=listing.cohort.as_of.isoformat(),
    )


def _patients(listing: Listing, positions: Iterable[int]) -> Iterator[dict[str, Any]]:
    lines = np.argsort(listing.order)
    table = _columns(listing.table.assign(reasons=short_reasons(listing)))
    others = ranked(listing, listing.cohort.others)
    naming = _columns(others[leading_columns(others, _NAMING_COLUMNS)])
    answers = _columns(entered_in_words(listing.cohort, listing.order))
    for at in positions:
        line = lines[at]
        yield {
            **{name: column[line] for name, column in table.items()},
            "result": words.RESULTS[Tier(listing.triage.tier[at])],
            "is_minor": listing.triage.minor[at],
            "threshold": listing.prediction.threshold[at],
            "could_change": listing.could_change[at],
            "naming": {name: column[line] for name, column in naming.items() if column[line]},
            "entered": [
                (words.capital(FIELDS[name].label), column[line], name in URGENT)
                for name, column in answers.items()
                if column[line]
            ],
            "scores": [
                (score.label, table[name][line], score.positive_from, table[f"{name}_risk"][line])
                for name, score in listing.scores.items()
            ],
            "account": listing.accounts.get(at),
            "pictures": {k: v[at] for k, v in listing.illustrations.items() if at in v},
        }


def _columns(table: pd.DataFrame) -> dict[str, list[Any]]:
    """Plain lists, with None for unknown."""
    return {
        str(name): column.astype(object).where(column.notna(), None).tolist()
        for name, column in table.items()
    }
