"""Recognising what a header says: its field, and any unit or codes that it states."""

import re
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from osascreen.cohort.fields import FIELDS
from osascreen.cohort.vocabulary import fold, fold_value, header_fields, meanings, unit_of

_LONGEST_HEADER = 200
_OPPOSITES = {"male": "female", "female": "male", "yes": "no", "no": "yes"}
_BRACKETS = re.compile(r"[(\[【]([^)\]】]*)[)\]】]")
# In "0 = no 2 = no answer", a meaning runs to the next pair.
_PAIR = re.compile(r"\b(\w[^=:]*?)\s*[=:]\s*([^=:]+?)(?=[\s/]+\w+\s*[=:]|\s*$)")
_OUT_OF = re.compile(r"/\s*(8|24)$")
_CHECK_BOX = re.compile(r".*___(.+)|.*\(choice=(.+)\)")
_RANGE = re.compile(r"\s*(0\s*(-|–|to)|/)\s*\d+\s*")


@dataclass(frozen=True)
class Recognised:
    """The fields that a header can mean, and what else it states."""

    fields: tuple[str, ...]
    loose: bool = False
    unit: str | None = None
    codes: Mapping[str, str] = field(default_factory=dict)

    def codes_for(self, cells: Collection[str]) -> Mapping[str, str]:
        """A header that explains only 1 leaves the opposite to 0 or 2, but not to both."""
        other = _OPPOSITES.get(meanings("values").get(fold(self.codes.get("1", "")), ""))
        if len(self.codes) != 1 or not other:
            return self.codes
        rest = {"0", "2"} & set(map(fold_value, cells))
        if len(rest) > 1:
            rest = {"0"} if other == "no" else set()
        return {**self.codes, **dict.fromkeys(rest, other)}


@lru_cache(maxsize=4096)
def recognise(header: str) -> Recognised | None:
    """Read "Neck (in)", "peso_kg" or "Sex (1 = male, 2 = female)"; None if unfamiliar."""
    if not header or len(header) > _LONGEST_HEADER:
        return None
    header = _OUT_OF.sub("", unicodedata.normalize("NFKC", header))
    if box := _CHECK_BOX.fullmatch(header):
        return _check_box(box[1] or box[2])
    found = _name_and_unit(fold(header))
    if found:
        return found
    found = _name_and_unit(fold(_BRACKETS.sub(" ", header)))
    if found is None:
        return None
    unit, codes = found.unit, {}
    for remark in _BRACKETS.findall(header):
        if _takes(found.fields, unit_of(remark)):
            unit = unit_of(remark)
        elif legend := _legend(remark):
            codes = legend
        elif not _changes_nothing(remark, found.fields):
            return None
    return Recognised(found.fields, found.loose, unit, codes)


def resembles(header: str) -> str | None:
    """The field that an unfamiliar header such as "Weight (g)" or "snoring___1" starts with."""
    start = re.split(r"[(\[【（,:]|___", header)[0]
    fields = header_fields().get(fold(start), ())
    return fields[0] if fields else None


def _check_box(choice: str) -> Recognised | None:
    """REDCap exports a box that nobody looked at as 0, so an empty box is not a no."""
    fields = header_fields().get(fold(choice), ())
    if not fields or FIELDS[fields[0]].kind != "flag":
        return None
    return Recognised(fields, loose=True, codes={"1": "yes", "0": "unknown"})


def _name_and_unit(word: str) -> Recognised | None:
    for loose in (False, True):
        if word in header_fields(loose=loose):
            fields = header_fields(loose=loose)[word]
            unit = FIELDS[fields[0]].unit
            states_unit = bool(unit) and word == fold(fields[0]) and fields[0].endswith(f"_{unit}")
            return Recognised(fields, loose, unit if states_unit else None)
    for cut in range(1, len(word)):
        fields = header_fields().get(word[:cut], ())
        if fields and _takes(fields, unit_of(word[cut:])):
            return Recognised(fields, unit=unit_of(word[cut:]))
        if fields and word[cut:] in ("yn", "yesno") and FIELDS[fields[0]].kind == "flag":
            return Recognised(fields)
    return None


def _takes(fields: tuple[str, ...], unit: str | None) -> bool:
    return any(unit in FIELDS[name].units for name in fields)


def _legend(remark: str) -> dict[str, str]:
    codes = {}
    for pair in (pair for part in re.split("[,;|]", remark) for pair in _PAIR.findall(part)):
        code, word = sorted(pair, key=lambda part: (not part.isdigit(), len(part)))
        if code.isdigit() or fold(word) in meanings("values"):
            codes[fold_value(code)] = word
    return codes


def _changes_nothing(remark: str, fields: tuple[str, ...]) -> bool:
    """Whether a bracket only lists the answers, gives the range or translates the header."""
    if FIELDS[fields[0]].kind == "date":
        return bool(re.fullmatch(r"[dmyajt]{4,8}", fold(remark)))
    words = [fold(word) for word in re.split(r"[/,]| or ", remark)]
    return (
        bool(_RANGE.fullmatch(remark))
        or (len(words) > 1 and all(w in meanings("values") or w in ("m", "2") for w in words))
        or fold(remark) in ("total", "score", "points")
        or not set(fields).isdisjoint(header_fields().get(fold(remark), ()))
    )
