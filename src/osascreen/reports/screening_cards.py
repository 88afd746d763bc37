"""`cards.jsonl`, and what the other forms of the list say of the evidence cards."""

import json
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from osascreen.arrays import Array
from osascreen.evidence.account import Account
from osascreen.evidence.cards import Verdict
from osascreen.outputs import atomic
from osascreen.reports.listing import Listing
from osascreen.risk.decision import Triage
from osascreen.risk.model import Model
from osascreen.scores import Answers

Accounts = Mapping[int, Account]


def write(listing: Listing, path: Path) -> None:
    """A line for each row, in the order of the list."""
    who = json.loads(listing.table[["row", "id"]].to_json(orient="records"))
    with atomic(path) as temporary, temporary.open("w", encoding="utf-8", newline="\n") as file:
        for patient, position in zip(who, listing.order, strict=True):
            # Escaped to ASCII, since some readers take U+2028 in a reply for the end of a line.
            file.write(json.dumps(patient | listing.accounts[position].evidence.as_json()) + "\n")


def verdicts(accounts: Accounts) -> Answers:
    """Whether each patient's cards are positive."""
    found = np.array([account.evidence.verdict.value for account in accounts.values()])
    return Answers(found == Verdict.POSITIVE.value, found == Verdict.NEGATIVE.value)


def cautioned(reasons: Array, accounts: Accounts, triage: Triage) -> Array:
    """A decision by cards bears their caution."""
    reasons = reasons.copy()
    for position in triage.by_cards.nonzero()[0].tolist():
        if caution := accounts[position].evidence.caution:
            reasons[position] += f" {caution}"
    return reasons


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
    unsaid = [each for each in cautions if each not in model.card.caveat]
    return [f"Evidence cards: {tally}. {role}", *unsaid]
