"""Requests, from the files in `prompts/`. Each function's arguments are all that its model sees."""

import json
import tomllib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from osascreen.evidence import replies
from osascreen.evidence.backends.protocol import Request
from osascreen.evidence.cards import Card, Counts, Observation, Target, Visibility
from osascreen.evidence.clinical import Clinical
from osascreen.evidence.photos import Photo
from osascreen.evidence.settings import Settings
from osascreen.images.files import digest

CardForm = replies.ReasonedCard | replies.UnreasonedCard
VerdictForm = replies.BalancedVerdict | replies.PlainVerdict

# Each leaves room for its form's longest text at under three characters a token. A rationale
# gets more, since it quotes figures, and each digit is a token.
_OBSERVATION_TOKENS, _CARD_TOKENS, _VERDICT_TOKENS, _WIDTH_TOKENS = 80, 96, 256, 24
_FOLDER = files("osascreen.evidence") / "prompts"


def observation(photo: Photo, target: Target) -> Request[replies.Seen]:
    """Step 1: one question about the photo."""
    question = _data("targets")[target]["question"]
    return Request(_fill("observe"), question, replies.Seen, _OBSERVATION_TOKENS, photo=photo)


def all_observations(photo: Photo) -> Request[replies.AllSeen]:
    """Step 1 in a single pass."""
    question = _fill("observe-all", targets=_data("targets"))
    tokens = len(Target) * _OBSERVATION_TOKENS
    return Request(_fill("observe"), question, replies.AllSeen, tokens, photo=photo)


def card(seen: Observation, settings: Settings) -> Request[CardForm]:
    """Step 2: what one observation means."""
    form: type[CardForm] = replies.ReasonedCard if settings.reasoning else replies.UnreasonedCard
    instructions, examples = _card_preamble(form)
    return Request(instructions, _card_question(seen), form, _CARD_TOKENS, examples)


def card_with_clinical(
    seen: Observation, clinical: Clinical, settings: Settings
) -> Request[CardForm]:
    """Step 2 under early fusion, which is the one way for clinical fields to reach a card."""
    plain = card(seen, settings)
    question = _fill("card-fused", clinical=_shown(clinical, settings), question=plain.question)
    return Request(plain.instructions, question, plain.form, plain.max_tokens, plain.examples)


def adjudication(
    clinical: Clinical,
    settings: Settings,
    *,
    cards: Sequence[Card] = (),
    observations: Sequence[Observation] = (),
    photo: Photo | None = None,
) -> Request[VerdictForm]:
    """Step 3: the verdict, from the clinical fields and whichever evidence is given."""
    question = _fill(
        "adjudicate-question",
        settings=settings,
        cards=cards,
        counts=Counts.of(cards),
        observations=observations,
        clinical=_shown(clinical, settings),
    )
    form: type[VerdictForm] = (
        replies.BalancedVerdict if settings.counts_cards else replies.PlainVerdict
    )
    instructions = _fill("adjudicate", settings=settings)
    return Request(instructions, question, form, _VERDICT_TOKENS, photo=photo)


def width(photo: Photo, measure: str) -> Request[replies.Width]:
    """For the exam: a closed question whose answer can be set against a measurement."""
    question = _fill("width", measure=measure)
    return Request(_fill("observe"), question, replies.Width, _WIDTH_TOKENS, photo=photo)


@cache
def version() -> str:
    """Changes with any prompt."""
    names = sorted(file.name for file in _FOLDER.iterdir() if file.is_file())
    return digest(*((_FOLDER / name).read_text(encoding="utf-8") for name in names))


def _shown(clinical: Clinical, settings: Settings) -> str:
    return clinical.summary() if settings.clean_summary else clinical.raw()


@cache
def _card_preamble(form: type[CardForm]) -> tuple[str, tuple[tuple[str, str], ...]]:
    examples = []
    for example in _data("card-examples")["example"]:
        target, visibility = Target(example["target"]), Visibility(example["visibility"])
        question = _card_question(Observation(target, example["observation"], visibility))
        examples.append((question, json.dumps({name: example[name] for name in form.model_fields})))
    return _fill("card", fields=list(form.model_fields)), tuple(examples)


def _card_question(seen: Observation) -> str:
    return _fill("card-question", seen=seen, sign=_data("targets")[seen.target]["sign"])


@cache
def _data(name: str) -> dict[str, Any]:
    return tomllib.loads((_FOLDER / f"{name}.toml").read_text(encoding="utf-8"))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("osascreen.evidence", "prompts"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    # One model's words go into the next one's prompt, where <image> or [INST] would be a command.
    environment.filters["inert"] = lambda text: text.translate(str.maketrans("<>[]", "‹›()"))
    return environment


def _fill(name: str, **values: object) -> str:
    return _environment().get_template(f"{name}.txt").render(**values).strip()
