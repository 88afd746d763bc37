"""Each patient's measures and scores as FHIR Observations."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from osascreen.cohort.fields import FIELDS
from osascreen.reports.listing import Listing
from osascreen.reports.screening_columns import reworded
from osascreen.reports.screening_words import capital
from osascreen.scores import Risk, Scored

Resource = dict[str, Any]

LOINC = "http://loinc.org"
SNOMED = "http://snomed.info/sct"
_UCUM = "http://unitsofmeasure.org"
_CATEGORIES = "http://terminology.hl7.org/CodeSystem/observation-category"
_ABSENT = "http://hl7.org/fhir/StructureDefinition/data-absent-reason"

# By field: the LOINC code, the UCUM unit and the category.
_MEASURES = {
    "height_cm": ("8302-2", "cm", "vital-signs"),
    "weight_kg": ("29463-7", "kg", "vital-signs"),
    "bmi": ("39156-5", "kg/m2", "vital-signs"),
    "neck_cm": ("56074-8", "cm", "exam"),
    "ahi": ("69990-0", "/h", "procedure"),
}
# We know of no code for the other scores, so they go by name alone.
_SCORES = {"berlin": (LOINC, "62636-6"), "ess": (SNOMED, "763254009")}
# The vital-signs profile requires a time. Validators fail its rule vs-1 on a dateTime that is
# marked as absent, and apply that rule to no period.
_UNDATED = {"effectivePeriod": {"extension": [{"url": _ABSENT, "valueCode": "unknown"}]}}


def concept(system: str, code: str, text: str) -> Resource:
    return {"coding": [{"system": system, "code": code}], "text": text}


def quantity(value: float, unit: str) -> Resource:
    return {"value": value, "unit": unit, "system": _UCUM, "code": unit}


def by_line(listing: Listing) -> Iterator[dict[str, Resource]]:
    """The Observations of each line of the list, by field or score, without their subject."""
    cohort = listing.cohort
    columns = {name: _measures(name, cohort[name]) for name in _MEASURES}
    columns |= {name: _scores(score) for name, score in listing.scores.items()}
    visits = reworded(cohort["visit_date"], lambda day: {"effectiveDateTime": f"{day:%Y-%m-%d}"})
    for at in listing.order:
        yield {
            # The sleep study was not done at the visit.
            name: column[at] | (visits[at] if visits[at] and name != "ahi" else _UNDATED)
            for name, column in columns.items()
            if column[at]
        }


def _observation(code: Resource, category: str) -> Resource:
    return {
        "resourceType": "Observation",
        "status": "final",
        "category": [{"coding": [{"system": _CATEGORIES, "code": category}]}],
        "code": code,
    }


def _measures(name: str, column: pd.Series) -> list[Resource | None]:
    code, unit, category = _MEASURES[name]
    blank = _observation(concept(LOINC, code, capital(FIELDS[name].label)), category)
    return list(reworded(column.round(2), lambda n: blank | {"valueQuantity": quantity(n, unit)}))


def _scores(score: Scored) -> list[Resource | None]:
    """A score whose unanswered items leave its class open is left out."""
    name = f"{score.label} score"
    code = concept(*_SCORES[score.name], name) if score.name in _SCORES else {"text": name}
    blank = _observation(code, "survey")

    def observed(low: int, high: int, risk: int) -> Resource | None:
        if risk == Risk.UNDETERMINED and low != high:
            return None
        span = {"valueRange": {"low": {"value": low}, "high": {"value": high}}}
        said = {"interpretation": [{"text": Risk(risk).name.lower()}]}
        return blank | ({"valueInteger": low} if low == high else span) | said

    results = np.column_stack([score.total.low, score.total.high, score.risk])
    distinct, codes = np.unique(results, axis=0, return_inverse=True)
    found = [observed(*result) for result in distinct.tolist()]
    return [found[code] for code in codes]
