"""A ranked list, a page at a time: searched, filtered and sorted, with its slots."""

import math
import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from osascreen.arrays import Bools, Ints
from osascreen.cohort.fields import FIELDS
from osascreen.reports.screening_columns import entered, leading_columns, ranked, short_reasons
from osascreen.reports.screening_words import capital
from osascreen.risk.decision import Tier
from osascreen.risk.inputs import field_input
from osascreen.screening import Screening

PAGE_LINES = 50

Show = Literal["all", "slot", "urgent", "refer", "lower_priority", "not_screened", "problems"]
Sort = Literal["rank", "id", "probability", "stop_bang"]

_LISTED_OTHERS = 2
_ACCENTS = "[\u0300-\u036f]"


@dataclass(frozen=True)
class Page:
    lines: list[dict[str, Any]]
    number: int
    pages: int
    first: int
    matching: int


class Ranked:
    def __init__(self, screening: Screening) -> None:
        self.screening = screening
        self.tier = screening.triage.tier[screening.order]
        self._rank = screening.triage.rank[screening.order]
        self._others = ranked(screening, screening.cohort.others)
        self._listed = leading_columns(self._others, _LISTED_OTHERS)
        self._reasons = short_reasons(screening)

    def shown(self, show: Show, slots: int | None = None) -> Bools:
        table = self.screening.table
        if show == "all":
            return np.ones(len(table), dtype=bool)
        if show == "slot":
            return self._rank <= (slots or 0)
        if show == "urgent":
            return np.asarray(self.tier == Tier.URGENT)
        rows = table["problems"] != "" if show == "problems" else table["decision"] == show
        return rows.to_numpy(dtype=bool)

    def page(
        self, search: str, show: Show, sort: Sort, descending: bool, number: int, slots: int | None
    ) -> Page:
        wanted = self.shown(show, slots)
        for word in re.sub(_ACCENTS, "", unicodedata.normalize("NFD", search)).lower().split():
            wanted = wanted & self._searched.str.contains(word, regex=False).to_numpy(dtype=bool)
        order = self._order(sort, descending)
        lines = order[wanted[order]]
        pages = max(1, math.ceil(len(lines) / PAGE_LINES))
        number = min(max(number, 1), pages)
        first = (number - 1) * PAGE_LINES
        shown = self._lines(lines[first : first + PAGE_LINES], self.shown("slot", slots))
        return Page(shown, number, pages, first + 1, len(lines))

    def entered(self, position: int) -> list[tuple[str, str]]:
        """What the tables say of one patient, as labels and values."""
        line = int(np.argmax(self.screening.order == position))
        said = [("Row", self.screening.cohort.table["row"].iloc[position])]
        for name, value in self._entered.iloc[line].dropna().items():
            field = FIELDS[str(name)]
            shown = field_input(field.name).show(value) if field.kind == "number" else value
            said.append((capital(field.label), shown))
        said += [(str(name), text) for name, text in self._others.iloc[line].items()]
        return [(label, str(value)) for label, value in said if pd.notna(value) and value != ""]

    @cached_property
    def _entered(self) -> pd.DataFrame:
        return entered(self.screening)

    def _order(self, sort: Sort, descending: bool) -> Ints:
        """Unknown goes last either way, and equals stay in the order of their rank."""
        listing = self.screening
        if sort == "id":
            # Padded, so that 9 comes before 10.
            ids = listing.table["id"].str.lower()
            keys = ids.str.replace(r"\d+", lambda digits: digits[0].zfill(20), regex=True)
        elif sort == "stop_bang":
            total = listing.scores[sort].total
            keys = pd.Series((10 * total.low + total.high)[listing.order])
        else:
            keys = listing.table[sort]
        return keys.sort_values(ascending=not descending, kind="stable").index.to_numpy()

    @cached_property
    def _searched(self) -> pd.Series:
        """Without case or accents, so that "munoz" finds "Muñoz"."""
        table = self.screening.table
        text = table["id"].fillna("row " + table["row"].astype("str")).fillna("")
        more = pd.Series(self._reasons, dtype="str"), table["problems"].astype("str")
        for column in (*more, *(self._others[name] for name in self._others)):
            text = text + " " + column
        return text.str.normalize("NFD").str.replace(_ACCENTS, "", regex=True).str.lower()

    def _lines(self, lines: Ints, has_slot: Bools) -> list[dict[str, Any]]:
        def values(column: pd.Series) -> list[Any]:
            return [None if pd.isna(value) else value for value in column.array.take(lines)]

        table = self.screening.table
        names = ("row", "id", "rank", "decision", "probability", "problems", "stop_bang")
        columns = {name: values(table[name]) for name in names}
        others = {name: values(self._others[name]) for name in self._listed}
        return [
            {
                **{name: column[at] for name, column in columns.items()},
                "position": int(self.screening.order[line]),
                "tier": int(self.tier[line]),
                "slot": has_slot[line],
                "reasons": self._reasons[line],
                "others": {name: column[at] for name, column in others.items() if column[at]},
            }
            for at, line in enumerate(lines)
        ]
