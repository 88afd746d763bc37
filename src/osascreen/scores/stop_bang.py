"""STOP-Bang (Chung et al., 2008), with the three classes of 2016."""

from itertools import product

import numpy as np
import pandas as pd

from osascreen.arrays import Bools, Ints
from osascreen.scores.facts import Facts
from osascreen.scores.points import Risk, Scored, Span, add_up, total_conflicts

POSITIVE_FROM = 3
HIGH_FROM = 5
SYMPTOMS = ("loud_snoring", "tired", "observed_apnea", "hypertension")
BUILD = ("male", "bmi_over_35", "neck_over_40")
ITEMS = (*SYMPTOMS, "bmi_over_35", "age_over_50", "neck_over_40", "male")


def score_stop_bang(facts: Facts, *, neck_by_sex: bool = False) -> Scored:
    """`neck_by_sex` takes the later neck item: from 43 cm for men and 41 cm for women."""
    answers: dict[str, pd.Series] = {item: facts.flag(item) for item in ITEMS}
    if neck_by_sex:
        answers["neck_over_40"] = (facts.neck_cm >= 43) | (~facts.male & (facts.neck_cm >= 41))
    symptoms, build, age, items = (
        add_up((1, answers[item]) for item in group)
        for group in (SYMPTOMS, BUILD, ["age_over_50"], ITEMS)
    )
    total, conflict = items.given(facts.cohort["stop_bang"])
    risk = _classes(symptoms, build, age, total, conflict)
    problems = total_conflicts("STOP-Bang", conflict)
    return Scored("stop_bang", "STOP-Bang", total, POSITIVE_FROM, risk, problems)


def _class(symptoms: int, build: int, age: int) -> Risk:
    total = symptoms + build + age
    if total >= HIGH_FROM or (symptoms >= 2 and build >= 1):
        return Risk.HIGH
    return Risk.INTERMEDIATE if total >= POSITIVE_FROM else Risk.LOW


def _classes(symptoms: Span, build: Span, age: Span, total: Span, conflict: Bools) -> Ints:
    """The class on which every way of filling in the unanswered items agrees."""

    def allowed(span: Span, most: int) -> list[Bools]:
        return [(span.low <= count) & (count <= span.high) for count in range(most + 1)]

    by_symptoms, by_build, by_age = allowed(symptoms, 4), allowed(build, 3), allowed(age, 1)
    by_total = allowed(total, len(ITEMS))
    possible = np.zeros((Risk.UNDETERMINED, len(conflict)), dtype=bool)
    for s, b, a in product(range(5), range(4), range(2)):
        # Where the items and a stated total disagree, any item may be the wrong one.
        fits = (by_symptoms[s] & by_build[b] & by_age[a]) | conflict
        possible[_class(s, b, a)] |= fits & by_total[s + b + a]
    return np.where(possible.sum(axis=0) == 1, possible.argmax(axis=0), Risk.UNDETERMINED)
