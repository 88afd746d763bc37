"""Reading one column as a field."""

from collections.abc import Callable
from dataclasses import dataclass
from dataclasses import field as default

import numpy as np
import pandas as pd

from osascreen.cohort.column_map import Rule
from osascreen.cohort.fields import Field
from osascreen.cohort.ids import as_meant
from osascreen.cohort.values.answers import parse_choices, parse_flags, parse_sex
from osascreen.cohort.values.dates import parse_dates
from osascreen.cohort.values.numbers import parse_numbers, plain_numbers
from osascreen.cohort.values.parsed import Cells, Doubt, Parsed
from osascreen.cohort.vocabulary import fold_value, meanings
from osascreen.errors import InputError
from osascreen.printable import printable

_PARSERS: dict[str, Callable[[Cells], Parsed]] = {
    "number": parse_numbers,
    "flag": parse_flags,
    "sex": parse_sex,
    "choice": parse_choices,
    "date": parse_dates,
}
_ANSWERS = {"sex": ("male", "female"), "flag": ("yes", "no")}
_LONGEST_QUOTE = 40


@dataclass(frozen=True)
class Column:
    """How one column was understood."""

    name: str
    field: Field | None = None
    rule: Rule = default(default_factory=Rule)
    values: pd.Series = default(default_factory=pd.Series)
    faults: pd.Series = default(default_factory=pd.Series)
    """A sentence for each row whose cell could not be used."""
    how: str = ""
    doubt: Doubt | None = None
    note: str = ""
    """Why a recognised column was left unused, as the end of a sentence that begins with it."""


def read_column(cells: pd.Series, target: Field, rule: Rule) -> Column:
    name = str(cells.name)
    if rule.unit and rule.unit not in target.units:
        raise InputError(f'Column "{name}": {target.label} cannot be in {rule.unit}.')
    if target.name == "id":
        return Column(name, target, rule, as_meant(cells))
    codes, distinct = pd.factorize(cells)
    given = pd.Series(distinct, dtype="str")
    text = _apply_rule(given, rule, target)
    if target.kind in ("text", "path"):
        values = text.where(text != "").take(codes).set_axis(cells.index)
        return Column(name, target, rule, values)

    counts = np.bincount(codes, minlength=len(text))
    parsed = _PARSERS[target.kind](Cells(text, counts, name, target, rule))
    if parsed.note:
        return Column(name, note=parsed.note)
    sentences = np.full(len(text), "", dtype=object)
    spelled = given.to_numpy() if parsed.faults else sentences
    for i, fault in parsed.faults.items():
        sentences[i] = f"{quoted(spelled[i])} {fault}."
    faulty = (sentences != "")[codes]
    faults = pd.Series(sentences[codes[faulty]], cells.index[faulty], dtype="str")
    values = pd.Series(parsed.values[codes], cells.index)
    return Column(name, target, rule, values, faults, parsed.how, parsed.doubt)


def check_codes(name: str, target: Field, rule: Rule) -> None:
    """Refuse a misspelt answer in the map, which would leave a whole column unknown."""
    if target.kind not in _ANSWERS:
        return
    first, second = _ANSWERS[target.kind]
    for code, word in rule.codes.items():
        meaning = "male" if fold_value(word) == "m" else meanings("values").get(fold_value(word))
        if word and meaning not in (first, second, "unknown"):
            raise InputError(
                f'Column "{name}": the map reads {code} as "{word}". '
                f'Use "{first}", "{second}" or "unknown".'
            )


def _apply_rule(given: pd.Series, rule: Rule, target: Field) -> pd.Series:
    """Replace codes, and empty the cells that only say "unknown"."""
    candidates = given
    if not (rule.codes or rule.missing):
        # Only a word can say "unknown", and most cells of a measure are numbers.
        candidates = given[np.isnan(plain_numbers(given))] if target.kind != "path" else given
        candidates = candidates[candidates.str.len() < 20]
    replaced = {}
    for i, text in candidates.to_dict().items():
        word = fold_value(text)
        meaning = meanings("values").get(fold_value(rule.codes.get(word, text)))
        if word in rule.missing or meaning == "unknown":
            replaced[i] = ""
        elif word in rule.codes:
            replaced[i] = meaning if meaning and target.kind == "flag" else rule.codes[word]
    if not replaced:
        return given
    return pd.Series(replaced, dtype="str").reindex(given.index).fillna(given)


def quoted(cell: str) -> str:
    if cell.lstrip("-−").replace(".", "").replace(",", "").isdigit() and len(cell) < 20:
        return cell
    flat = printable(cell[:_LONGEST_QUOTE])
    return f'"{flat}..."' if len(cell) > _LONGEST_QUOTE else f'"{flat}"'
