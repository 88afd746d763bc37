"""`report.html`: the ranked, searchable list on one self-contained page."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2.utils import htmlsafe_json_dumps

from osascreen.arrays import Array
from osascreen.cohort.fields import FIELDS
from osascreen.evidence.cards import Target
from osascreen.outputs import write_text
from osascreen.reports import screening_words as words
from osascreen.reports.listing import RANKING, Listing
from osascreen.reports.page import data_uri, render
from osascreen.reports.screening_columns import (
    entered_in_words,
    leading_columns,
    ranked,
    reworded,
    short_reasons,
)

_LISTED_OTHERS = 2


def write(listing: Listing, path: Path) -> None:
    table, card = listing.table, listing.model.card
    tiers = np.bincount(listing.triage.tier, minlength=max(words.TIERS) + 1)
    page = render(
        "screening/report.html",
        listing=listing,
        card=card,
        words=words,
        ranking=RANKING,
        notes=[note for note in listing.notes if note != card.caveat],
        tiers={int(tier): int(tiers[tier]) for tier in words.TIERS},
        slots=int((table["slot"] == "yes").sum()) if "slot" in table else None,
        troubled=int((table["problems"] != "").sum()),
        patients=htmlsafe_json_dumps(_patients(listing), separators=(",", ":"), ensure_ascii=False),
    )
    write_text(path, page)


def _patients(listing: Listing) -> dict[str, Any]:
    """What the page's script draws from, by column and in the order of the list."""
    table, order, prediction = listing.table, listing.order, listing.prediction
    others = ranked(listing, listing.cohort.others)
    leading = leading_columns(others, _LISTED_OTHERS)
    values, shares = ranked(listing, listing.values), ranked(listing, listing.contributions)
    columns: dict[str, pd.Series | Array] = {
        **{name: table[name] for name in ("row", "id", "rank", "decision", "problems")},
        "slot": table["slot"] == "yes" if "slot" in table else np.zeros(len(table), dtype=bool),
        "tier": listing.triage.tier[order],
        "minor": listing.triage.minor[order],
        "reasons": short_reasons(listing),
        "probability": table["probability"],
        "threshold": prediction.threshold[order].round(4),
        "past": prediction.excess[order] >= 0,
        "couldChange": listing.could_change[order],
    }
    return {
        "count": len(table),
        "decisions": words.DECISIONS,
        "tiers": {int(tier): label for tier, label in words.TIERS.items()},
        "columns": {name: _packed(column) for name, column in columns.items()},
        "others": [
            {"label": name, "listed": name in leading, "value": _packed(others[name])}
            for name in others.columns
        ],
        "entered": [
            {"label": words.capital(FIELDS[str(name)].label), "value": _packed(column)}
            for name, column in entered_in_words(listing.cohort, order).items()
        ],
        "inputs": [
            {
                "label": words.capital(each.label),
                "value": _packed(reworded(values[each.name], each.show)),
                "share": _packed(shares[each.name].round(2)),
            }
            for each in listing.model.card.inputs
        ],
        "scores": [
            {
                "label": score.label,
                "positiveFrom": score.positive_from,
                "total": _packed(table[name]),
                "risk": _packed(table[f"{name}_risk"]),
            }
            for name, score in listing.scores.items()
        ],
        "pictures": _pictures(listing),
        "accounts": _accounts(listing),
        "isScore": listing.model.card.is_score,
    }


def _accounts(listing: Listing) -> dict[str, Any]:
    if not listing.accounts:
        return {"byLine": {}}
    in_order = [listing.accounts[position] for position in listing.order]
    without = [None if each.evidence.cards else each.evidence.problem for each in in_order]
    return {
        "targets": {target: target.label for target in Target},
        "without": _packed(np.array(without, dtype=object)),
        "byLine": {
            line: {
                **each.evidence.as_json(),
                "tally": str(each.evidence.counts),
                "photo": each.photo and data_uri(each.photo, "image/jpeg"),
            }
            for line, each in enumerate(in_order)
            if each.evidence.cards
        },
    }


def _packed(column: pd.Series | Array) -> dict[str, list[Any]]:
    """Each distinct value once, and a code per row unless all rows agree. Unknown is -1."""
    codes, distinct = pd.factorize(column)
    return {"values": distinct.tolist(), "codes": codes.tolist() if codes.any() else []}


def _pictures(listing: Listing) -> list[dict[str, Any]]:
    line = np.argsort(listing.order)
    return [
        {
            "label": label,
            "byLine": {
                int(line[at]): [data_uri(jpeg, "image/jpeg") for jpeg in (one.crop, one.heat_map)]
                for at, one in sorted(pictures.items())
            },
        }
        for label, pictures in listing.illustrations.items()
    ]
