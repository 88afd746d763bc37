"""Holding a greedy decoder to a JSON schema, with llguidance."""

import llguidance
import numpy as np
from llguidance import LLMatcher, LLTokenizer

from osascreen.arrays import Bools
from osascreen.evidence.backends.protocol import OUT_OF_TOKENS, Reply

_LAYOUT: "llguidance._lib.JsonCompileOptions" = {
    # With free whitespace, a weak model writes spaces until its tokens run out.
    "whitespace_flexible": False,
    "item_separator": ", ",
    "key_separator": ": ",
}


class Draft:
    """One reply as it is being written."""

    def __init__(self, vocabulary: LLTokenizer, schema: str, max_tokens: int) -> None:
        grammar = LLMatcher.grammar_from_json_schema(schema, overrides=_LAYOUT)
        self._matcher = LLMatcher(vocabulary, grammar, log_level=0)
        self._vocabulary, self._max_tokens = vocabulary, max_tokens
        self._tokens: list[int] = []

    @property
    def finished(self) -> bool:
        return self._matcher.is_stopped() or len(self._tokens) >= self._max_tokens

    def allowed(self) -> Bools:
        """Which tokens may come next."""
        bits = np.frombuffer(self._matcher.compute_bitmask(), dtype=np.uint8)
        return np.unpackbits(bits, count=self._vocabulary.vocab_size, bitorder="little").view(bool)

    def add(self, token: int) -> None:
        self._matcher.consume_token(token)
        self._tokens.append(token)

    def add_forced(self) -> list[int]:
        """Write on for as long as the schema leaves no choice, and return those tokens."""
        forced = []
        while not self.finished and len(choices := np.flatnonzero(self.allowed())) == 1:
            forced.append(int(choices[0]))
            self.add(forced[-1])
        return forced

    def reply(self) -> Reply:
        text = self._vocabulary.decode_str(self._tokens)
        if self._matcher.is_error():
            return Reply(text, "it could not be held to the form")
        return Reply(text, None if self._matcher.is_accepting() else OUT_OF_TOKENS)
