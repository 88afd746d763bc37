"""What every form of the screening report says about the list and the model."""

from collections.abc import Iterator, Mapping

import numpy as np

from osascreen.plurals import counted
from osascreen.reports.listing import Listing
from osascreen.risk.card import Card
from osascreen.risk.decision import Tier, any_fired
from osascreen.risk.phrases import listed

DECISIONS = {"refer": "Refer", "lower_priority": "Lower priority", "not_screened": "Not screened"}
TIERS = {
    Tier.URGENT: "Urgent",
    Tier.SYMPTOMS: "Symptoms or anatomy",
    Tier.LIKELY: "Screen positive",
    Tier.LOWER: "Does not rule out OSA",
    Tier.NOT_SCREENED: "Needs review",
}
RESULTS = {
    Tier.URGENT: "Refer for a sleep study, urgently",
    Tier.SYMPTOMS: "Refer for a sleep study",
    Tier.LIKELY: "Refer for a sleep study",
    Tier.LOWER: "Lower priority for a sleep study",
    Tier.NOT_SCREENED: "Not screened: a clinician should review",
}
NOT_RULED_OUT = "Lower priority does not rule out OSA."

_FIGURES = {
    "auroc": "AUROC {:.3f}",
    "sensitivity": "sensitivity {:.0%}",
    "sensitivity_male": "sensitivity {:.0%} in men",
    "sensitivity_female": "sensitivity {:.0%} in women",
    "sensitivity_lean": "sensitivity {:.0%} in lean patients",
    "specificity": "specificity {:.0%}",
    "mean_prediction": "mean prediction {:.0%}",
    "prevalence": "{:.0%} affected",
}


def capital(words: str) -> str:
    """Unlike `str.capitalize`, this leaves "BMI" alone."""
    return words[:1].upper() + words[1:]


def percent(share: float) -> str:
    """Never 0% or 100%, which would read as certainty."""
    return "over 99%" if share > 0.99 else "under 1%" if share < 0.01 else f"{share:.1%}"


def estimate(card: Card, value: float) -> str:
    """A model's number or threshold. A score must not look like a chance."""
    return f"{value:.2f}" if card.is_score else percent(value)


def unscreened(listing: Listing) -> str:
    """How many rows have no rank, or nothing. An urgent child must not be lost at the bottom."""
    rows = listing.triage.tier == Tier.NOT_SCREENED
    if not rows.any():
        return ""
    urgent = int((rows & any_fired(listing.triage.urgent)).sum())
    warning = f", {urgent:,} with an urgent answer" if urgent else ""
    return f"{counted(int(rows.sum()), 'row')} not screened{warning}."


def card_in_brief(card: Card) -> list[tuple[str, str]]:
    """The model's card, as headings and sentences."""
    spans = [
        f"{each.label} {card.ranges[each.name][0]:g} to {card.ranges[each.name][1]:g}"
        for each in card.inputs
        if each.name in card.ranges
    ]
    site = f" at {card.foreign_site}" if card.foreign_site else ""
    lines = [
        ("Model", f"{capital(card.name)} ({card.learner})"),
        ("Caveat", card.caveat),
        ("Predicts", capital(card.outcome.label)),
        ("From", capital(listed([each.label for each in card.inputs]))),
        ("Fitted on", f"{card.patients:,} patients{site}, {card.prevalence:.0%} of them affected"),
        ("Ranges seen", capital(", ".join(spans))),
        ("Referral", card.threshold_rule),
        *_validations(card.validation),
        *(("Note", note) for note in card.notes),
    ]
    return [(heading, text) for heading, text in lines if text]


def _validations(figures: Mapping[str, float]) -> Iterator[tuple[str, str]]:
    """A line for each test of the model. The names of one test's figures share a prefix."""
    prefixes = [name.removesuffix("auroc") for name in figures if name.endswith("auroc")]
    for prefix in prefixes:
        said = [
            form.format(figures[prefix + name])
            for name, form in _FIGURES.items()
            if np.isfinite(figures.get(prefix + name, np.nan))
        ]
        # An AUROC alone under a longer prefix belongs to a score that the model was compared with.
        if len(said) > 1 or len(prefixes) == 1 or not prefix:
            place = capital(prefix.replace("_", " ").strip())
            yield (f"Tested: {place}" if place else "Tested"), "; ".join(said)
