"""The card writer's part: observations whose direction is not in doubt."""

from osascreen.evidence.cards import Observation, Target, Visibility
from osascreen.evidence.exam.marks import INVALID, Check, Item, paper
from osascreen.evidence.steps import Steps

_PASS_MARK = 0.8
"""For each kind of observation, so that a writer cannot pass while it misreads every negation."""


def examine_writer(steps: Steps) -> list[Check]:
    kinds = paper("observations")
    labelled = [(kind, *entry) for kind, entries in kinds.items() for entry in entries]
    cards = steps.write_cards(
        [Observation(Target(target), text, Visibility(v)) for _, target, v, _, text in labelled]
    )
    items: dict[str, list[Item]] = {kind: [] for kind in kinds}
    for (kind, _, _, expected, text), written in zip(labelled, cards, strict=True):
        card = written.value
        question = f"{card.target.label} ({card.visibility} visibility): {text}"
        answer = INVALID if card.problem else card.direction
        items[kind].append(Item.marked(question, expected, answer, card.problem or card.summary))
    return [Check.of_share("card writer", kind, items[kind], _PASS_MARK) for kind in kinds]
