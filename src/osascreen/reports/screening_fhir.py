"""`screening.fhir.json`: an R4 Bundle with a Patient, Observations and a RiskAssessment a row."""

import hashlib
import json
import re
import uuid
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from osascreen.outputs import atomic
from osascreen.printable import printable
from osascreen.reports import fhir_observations
from osascreen.reports import screening_words as words
from osascreen.reports.fhir_observations import SNOMED, Resource, concept, quantity
from osascreen.reports.listing import Listing
from osascreen.reports.screening_columns import ranked
from osascreen.risk.card import Card
from osascreen.risk.decision import Tier
from osascreen.risk.model_file import model_version

_OSA = "78275009"
_MARKDOWN = re.compile(r"([\\`*_\[\]<>#&~|])")


def write(listing: Listing, path: Path) -> None:
    with atomic(path) as temporary, temporary.open("w", encoding="utf-8", newline="\n") as file:
        file.write('{"resourceType": "Bundle", "type": "collection", "entry": [')
        for number, entry in enumerate(_entries(listing)):
            file.write(f"{',' if number else ''}\n{json.dumps(entry, ensure_ascii=False)}")
        file.write("\n]}\n")


def _entries(listing: Listing) -> Iterator[Resource]:
    card, fitted = listing.model.card, model_version(listing.model)
    shared = {
        "method": {"text": f"osascreen {version('osascreen')}, {card.name}, version {fitted}"},
        "code": {"text": "Screening for obstructive sleep apnea"},
        "occurrenceDateTime": listing.cohort.as_of.isoformat(),
    }
    sex = ranked(listing, listing.cohort["sex"].to_frame())
    lines = listing.table.join(sex).assign(tier=listing.triage.tier[listing.order])
    space = _namespace(listing, fitted)
    for line, observed in zip(_known(lines), fhir_observations.by_line(listing), strict=True):
        yield from _of_patient(uuid.uuid5(space, str(line["line"])), line, observed, card, shared)


def _of_patient(
    key: uuid.UUID,
    line: dict[str, Any],
    observed: dict[str, Resource],
    card: Card,
    shared: Resource,
) -> Iterator[Resource]:
    def entry(name: str, resource: Resource) -> Resource:
        return {"fullUrl": uuid.uuid5(key, name).urn, "resource": resource}

    patient = entry("patient", _patient(line))
    shown = [{"display": f"{name} {line[name]}"} for name in ("id", "row") if name in line]
    subject = {"subject": {"reference": patient["fullUrl"], **next(iter(shown), {})}}
    observations = {field: entry(field, each | subject) for field, each in observed.items()}
    # A sleep study's result is never an input, so it is no basis of the assessment.
    basis = [{"reference": e["fullUrl"]} for field, e in observations.items() if field != "ahi"]
    assessment = _assessment(line, card) | shared | subject | ({"basis": basis} if basis else {})
    yield from (patient, *observations.values(), entry("assessment", assessment))


def _namespace(listing: Listing, fitted: str) -> uuid.UUID:
    """The same list gives the same addresses, and another list never reuses them."""
    cells = pd.concat([listing.cohort.table, listing.cohort.others], axis=1)
    content = pd.util.hash_pandas_object(cells, index=False).to_numpy().tobytes()
    content += f"{fitted} {listing.cohort.as_of}".encode()
    return uuid.UUID(bytes=hashlib.sha256(content).digest()[:16])


def _known(lines: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """FHIR has no nulls, blank strings or control codes: what is unknown is left out."""
    wanted = ["row", "id", "sex", "rank", "tier", "decision", "probability", "reasons", "problems"]
    cells = lines[wanted].astype(object).where(lines[wanted].notna(), None).to_numpy()
    for number, values in enumerate(cells):
        clean = (printable(v).strip() if isinstance(v, str) else v for v in values)
        known = {k: v for k, v in zip(wanted, clean, strict=True) if v is not None and v != ""}
        yield known | {"line": number}


def _patient(line: dict[str, Any]) -> Resource:
    patient: Resource = {"resourceType": "Patient", "gender": line.get("sex", "unknown")}
    if "id" in line:
        patient["identifier"] = [{"value": line["id"]}]
    return patient


def _assessment(line: dict[str, Any], card: Card) -> Resource:
    tier = Tier(line["tier"])
    place = f"Rank {line['rank']} on its list." if "rank" in line else None
    notes = [place, line.get("problems"), card.caveat, "This supports triage. It is no diagnosis."]
    prediction = {"outcome": _outcome(card), "rationale": line["reasons"]}
    if "probability" in line and not card.is_score:
        # Systems read probabilityDecimal as a fraction or as a percentage; a unit settles it.
        percent = quantity(round(100 * line["probability"], 2), "%")
        prediction["probabilityRange"] = {"low": percent, "high": percent}
    return {
        "resourceType": "RiskAssessment",
        "status": "cancelled" if tier == Tier.NOT_SCREENED else "final",
        "prediction": [prediction],
        "mitigation": f"{words.DECISIONS[line['decision']]}. {words.TIERS[tier]}.",
        # A note is Markdown, and a problem quotes the user's cell.
        "note": [{"text": _MARKDOWN.sub(r"\\\1", printable(note))} for note in notes if note],
    }


def _outcome(card: Card) -> Resource:
    text = words.capital(card.outcome.label) if card.is_score else card.probability_label
    if card.foreign_site:
        text = f"{words.capital(card.outcome.label)}. {text}, not this patient's chance"
    # A clinic's own yes-or-no label need not mean sleep apnea.
    return {"text": text} if card.outcome.cutoff is None else concept(SNOMED, _OSA, text)
