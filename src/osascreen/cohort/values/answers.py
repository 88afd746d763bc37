"""Answers from a fixed set: yes or no, sex, and Berlin's letters."""

from collections import Counter
from collections.abc import Mapping, Sequence
from string import ascii_lowercase

import numpy as np

from osascreen.cohort.column_map import codes_line
from osascreen.cohort.values.parsed import Cells, Doubt, Parsed
from osascreen.cohort.vocabulary import fold, fold_value, meanings

_IBERIAN = ("h", "v", "hombre", "mujer", "varon", "homem", "mulher")
_SMALL_CODES = tuple("0123456")


def parse_flags(cells: Cells) -> Parsed:
    words, seen = _words(cells)
    key = _spellings({"yes": 1, "no": 0})
    if cells.field.name.startswith("berlin_"):
        key |= {"a": 1, "b": 0, "c": np.nan}
    # A cross ticks a box in Europe, and means no beside a circle or a tick in East Asia.
    if seen.keys() & {"o", "○", "√", "✓", "✔"}:
        key["x"] = 0
    elif not any(key.get(word) == 1 for word in seen) and max(cells.header) < "\u1100":
        key["x"] = 1
    unclear = {"x", *_SMALL_CODES} - key.keys()
    recoded = not cells.rule.explained.isdisjoint(_SMALL_CODES)
    if recoded or (seen["2"] and not any(key.get(word) == 0 for word in seen)):
        # Without a 0, a 1 beside a 2 may be either answer.
        del key["0"], key["1"]
        unclear |= {"0", "1"}
    return _parse(cells, words, key, unclear, ("yes", "no"), "is not yes or no")


def parse_sex(cells: Cells) -> Parsed:
    """Return 1 for male and 0 for female."""
    words, seen = _words(cells)
    key = _spellings({"male": 1, "female": 0})
    # M is a man beside F, and a woman (mujer, mulher) beside H or V.
    iberian = sum(seen[word] for word in _IBERIAN)
    women = sum(n for word, n in seen.items() if key.get(word) == 0 and word not in _IBERIAN)
    iberian_header = fold(cells.header).startswith(("sexo", "genero"))
    if women > 3 * iberian or not (iberian or iberian_header):
        key["m"] = 1
    elif not women and (seen["h"] or seen["v"]):
        key["m"] = 0
    if seen["h"] and seen["v"]:
        del key["h"]  # Beside varón, H can be hembra.
    unclear = {"m", "h", *_SMALL_CODES, *_spellings({"yes": 1, "no": 0})} - key.keys()
    return _parse(cells, words, key, unclear, ("male", "female"), "is not read as male or female")


def parse_choices(cells: Cells) -> Parsed:
    """Return 0 for answer a, 1 for b and so on."""
    words, _ = _words(cells)
    answers = cells.field.answers
    letters = ascii_lowercase[: len(answers)]
    key = _spellings({answer: i for i, answer in enumerate(answers)})
    key |= {letter: i for i, letter in enumerate(letters)}
    # Forms print the letter before the wording: "b. 3-4 times a week".
    worded = [word for word in key if len(word) > 1]
    key |= {letters[int(key[word])] + word: key[word] for word in worded}
    fault = f"is not one of the answers a to {letters[-1]}"
    return _parse(cells, words, key, set(_SMALL_CODES), letters, fault)


def _words(cells: Cells) -> tuple[list[str], Counter[str]]:
    words = [fold_value(text) for text in cells.text]
    seen: Counter[str] = Counter()
    for word, count in zip(words, cells.counts.tolist(), strict=True):
        seen[word] += count
    return words, seen


def _spellings(values: Mapping[str, float]) -> dict[str, float]:
    return {word: values[name] for word, name in meanings("values").items() if name in values}


def _parse(
    cells: Cells,
    words: Sequence[str],
    key: Mapping[str, float],
    unclear: set[str],
    answers: Sequence[str],
    fault: str,
) -> Parsed:
    values = np.array([key.get(word, np.nan) for word in words], dtype=float)
    faults = {i: fault for i, word in enumerate(words) if word and word not in key}
    names = answers if cells.field.kind == "choice" else answers[::-1]
    read = {text: names[int(v)] for text, v in zip(cells.text, values, strict=True) if v >= 0}
    how = ", ".join(t if t == name else f"{t} = {name}" for t, name in sorted(read.items())[:6])
    which = np.array([word in unclear for word in words])
    if cells.rule.explained or not cells.are_many(which):
        return Parsed(values, faults, how)
    codes = sorted({word for word in words if word in unclear | set(_SMALL_CODES)})
    return Parsed(values, faults, how, _doubt(codes, answers))


def _doubt(codes: Sequence[str], answers: Sequence[str]) -> Doubt:
    cause = f"holds {', '.join(codes)}, and what that stands for differs between clinics"
    if len(answers) > 2 and all(code.isdigit() for code in codes):
        first = 0 if "0" in codes else 1
        codes = [str(first + step) for step in range(len(answers))]
    options = {}
    for order in (answers, answers[::-1]):
        guess = {code: order[min(i, len(order) - 1)] for i, code in enumerate(codes)}
        options[f"if {codes[0]} means {order[0]}"] = [codes_line(guess)]
    return Doubt(cause, options)
