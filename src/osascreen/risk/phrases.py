"""Building a sentence for every patient without a loop over patients."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from osascreen.arrays import Array, Bools, Ints


def listed(words: Sequence[str], last: str = "and") -> str:
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


class Phrases:
    """A text per patient, held as a code per patient and one text per code."""

    def __init__(self, rows: int) -> None:
        self._codes: Ints = np.zeros(rows, dtype=np.int64)
        self._texts = [""]

    def say(self, rows: Bools, sentence: str) -> None:
        self._append(rows.astype(np.int64), ["", sentence])

    def say_which(self, form: str, items: Iterable[tuple[Bools, str]], last: str = "and") -> None:
        """Fill `form` with the words that apply to each patient, if any do."""
        codes: Ints = np.zeros_like(self._codes)
        lists: list[tuple[str, ...]] = [()]
        for rows, word in items:
            if rows.any():
                codes, pairs = pd.factorize(2 * codes + rows)
                lists = [(*lists[pair // 2], *[word] * (pair % 2)) for pair in pairs]
        self._append(codes, [form.format(listed(words, last)) if words else "" for words in lists])

    def _append(self, codes: Ints, sentences: Sequence[str]) -> None:
        size = len(sentences)
        self._codes, pairs = pd.factorize(self._codes * size + codes)
        self._texts = [f"{self._texts[p // size]} {sentences[p % size]}".strip() for p in pairs]

    def texts(self) -> Array:
        return np.array(self._texts, dtype=object)[self._codes]
