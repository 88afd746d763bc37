"""`cards.jsonl`, and what the other forms of the list say of the evidence cards."""

import json
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from osascreen.evidence.account import Account
from osascreen.evidence.cards import Verdict
from osascreen.outputs import atomic
from osascreen.reports.listing import Listing
from osascreen.risk.decision import Triage
from osascreen.risk.model import Model

CARD_COLUMNS = {"verdict": "Cards' verdict", "cards": "Cards", "cards_caution": "Cards' caution"}
"""Each with its heading in the workbook."""

Accounts = Mapping[int, Account]


def write(listing: Listing, path: Path) -> None:
    """A line for each row, in the order of the list."""
    who = json.loads(listing.table[["row", "id"]].to_json(orient="records"))
    with atomic(path) as temporary, temporary.open("w", encoding="utf-8", newline="\n") as file:
        for patient, position in zip(who, listing.order, strict=True):
            # Escaped to ASCII, since some readers take U+2028 in a reply for the end of a line.
            file.write(json.dumps(patient | listing.accounts[position].evidence.as_json()) + "\n")


def verdicts(accounts: Accounts) -> pd.Series:
    """Whether each patient's cards are positive. NA where they give no verdict."""
    answers = {Verdict.POSITIVE: True, Verdict.NEGATIVE: False}
    return pd.Series([answers.get(a.evidence.verdict) for a in accounts.values()], dtype="boolean")


def with_verdicts(table: pd.DataFrame, accounts: Accounts, triage: Triage) -> pd.DataFrame:
    """Add `CARD_COLUMNS` to a table in cohort order. A decision by cards bears their caution."""
    found = [account.evidence for account in accounts.values()]
    cautions = pd.Series([each.caution or "" for each in found], table.index)
    cautioned = (table["reasons"] + " " + cautions).str.strip()
    return table.assign(
        reasons=cautioned.where(triage.by_cards, table["reasons"]),
        verdict=[each.verdict.value for each in found],
        cards=[str(each.counts) if each.cards else each.problem or "" for each in found],
        cards_caution=cautions,
    )


def notes(accounts: Accounts, triage: Triage, model: Model) -> list[str]:
    if not accounts:
        return []
    found = [account.evidence for account in accounts.values()]
    counts = Counter(each.verdict for each in found if each.cards)
    tally = ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in Verdict)
    if without := len(found) - counts.total():
        tally += f", {without:,} without cards"
    if triage.by_evidence:
        role = "Their verdict decides in place of the probability, which only orders each tier."
    elif "evidence" in model.sources:
        role = "The model weighs the cards as it learned to, and does not use their verdict."
    else:
        role = "They do not change the decision."
    cautions = dict.fromkeys(each.caution for each in found if each.caution)
    return [f"Evidence cards: {tally}. {role}", *cautions]
