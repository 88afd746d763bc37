"""What is asked of a language model, and what it gives back."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, Protocol, TypeVar

from osascreen.evidence.photos import Photo
from osascreen.evidence.replies import Form

F = TypeVar("F", bound=Form, covariant=True)
Message = dict[str, Any]


@dataclass(frozen=True)
class Request(Generic[F]):
    """What many requests have in common comes first, so that a model can read it once."""

    instructions: str
    question: str
    form: type[F]
    max_tokens: int
    examples: tuple[tuple[str, str], ...] = ()
    """Earlier questions with their answers."""
    photo: Photo | None = None

    @property
    def schema(self) -> str:
        return _schema(self.form)

    def messages(self, image: Message | None = None) -> list[Message]:
        """The chat, with `image` as the part that stands for the photo."""
        turns = [("system", self.instructions)]
        for question, answer in self.examples:
            turns += [("user", question), ("assistant", answer)]
        parts = [image, {"type": "text", "text": self.question}]
        last = {"role": "user", "content": parts if image and self.photo else self.question}
        return [*({"role": role, "content": text} for role, text in turns), last]


@cache
def _schema(form: type[Form]) -> str:
    return json.dumps(form.model_json_schema())


@dataclass(frozen=True)
class Reply:
    text: str
    fault: str | None = None
    """Why the text must not be used even if it looks right: "it ran past the token limit"."""


OUT_OF_TOKENS = "it ran past the token limit"


class LanguageModel(Protocol):
    """Answers greedily, in the form asked for if it can."""

    @property
    def name(self) -> str:
        """As the user gave it."""

    @property
    def identity(self) -> str:
        """Changes whenever the model's answers might."""

    @property
    def repeatable(self) -> bool:
        """Whether asking again after an unusable reply would only bring the same reply."""

    def answer(self, requests: Sequence[Request[Form]]) -> Iterator[tuple[int, Reply]]:
        """Yield each request's position and reply as soon as it is ready, in any order."""
