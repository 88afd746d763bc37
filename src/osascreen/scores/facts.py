"""What a cohort says about each patient, directly or by implication."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from osascreen.cohort import Cohort
from osascreen.cohort.fields import FIELDS, TICKS
from osascreen.cohort.problems import flag, gather
from osascreen.scores.measure import Measure, answer, is_no, is_yes

_TICK_LIMITS = {"bmi": 35, "age": 50, "neck_cm": 40}


@dataclass(frozen=True)
class Facts:
    """Yes-or-no columns use three-valued logic, so `&`, `|` and `~` keep unknown unknown."""

    cohort: Cohort
    age: Measure
    bmi: Measure
    neck_cm: Measure
    waist_cm: Measure
    male: pd.Series
    snoring: pd.Series
    loud_snoring: pd.Series
    bothersome_snoring: pd.Series
    tired: pd.Series
    observed_apnea: pd.Series
    hypertension: pd.Series
    drowsy_driving: pd.Series
    problems: pd.Series

    def flag(self, name: str) -> pd.Series:
        """Any yes-or-no field, with what other answers imply about it."""
        for measure, tick in TICKS.items():
            if name == tick:
                over: pd.Series = getattr(self, measure) > _TICK_LIMITS[measure]
                return over
        implied: pd.Series | None = getattr(self, name, None)
        return self.cohort[name] if implied is None else implied

    def berlin(self, item: int, letters: str) -> pd.Series:
        return berlin_answer(self.cohort, item, letters)


def berlin_answer(cohort: Cohort, item: int, letters: str) -> pd.Series:
    """Whether the answer to a Berlin item is one of `letters`."""
    given = cohort[f"berlin_{item}"].to_numpy(dtype=float)
    chosen = np.isin(given, [ord(letter) - ord("a") for letter in letters])
    return answer(chosen, ~chosen & ~np.isnan(given))


def gather_facts(cohort: Cohort) -> Facts:
    """Fill unanswered questions from Berlin's items. A direct answer wins over a converted one."""
    problems = []
    measures = {}
    for name, tick in TICKS.items():
        exact, limit = Measure.exact(cohort[name]), _TICK_LIMITS[name]
        measures[name] = exact.narrowed(cohort[tick], limit)
        problems.append(
            flag(
                is_yes((exact > limit) ^ cohort[tick]),
                f'The tick for "{FIELDS[tick].label}" disagrees with the measure, which was used.',
            )
        )

    snoring, loud, bothersome = (
        cohort[n] for n in ("snoring", "loud_snoring", "bothersome_snoring")
    )
    denied = is_no(snoring.fillna(cohort["berlin_1"]))
    snoring, loud, bothersome = _implied(snoring, loud, bothersome)
    snoring = snoring.fillna(cohort["berlin_1"])
    snoring, loud, bothersome = _implied(
        snoring,
        loud.fillna(snoring & berlin_answer(cohort, 2, "cd")),
        bothersome.fillna(cohort["berlin_4"]),
    )
    problems.append(
        flag(denied & is_yes(snoring), "The snoring answers disagree, so snoring is taken as yes.")
    )
    tired = berlin_answer(cohort, 6, "ab") | berlin_answer(cohort, 7, "ab")
    sex = cohort["sex"]
    return Facts(
        cohort=cohort,
        **measures,
        waist_cm=Measure.exact(cohort["waist_cm"]),
        male=answer(is_yes(sex == "male"), is_yes(sex == "female")),
        snoring=snoring,
        loud_snoring=loud,
        bothersome_snoring=bothersome,
        tired=cohort["tired"].fillna(tired),
        observed_apnea=cohort["observed_apnea"].fillna(berlin_answer(cohort, 5, "abcd")),
        hypertension=cohort["hypertension"].fillna(cohort["berlin_10"]),
        # A yes to either question is a crash risk, whatever the other says.
        drowsy_driving=cohort["drowsy_driving"]
        .fillna(cohort["berlin_8"])
        .mask(is_yes(cohort["berlin_8"]), True),
        problems=gather(problems),
    )


def _implied(
    snoring: pd.Series, loud: pd.Series, bothersome: pd.Series
) -> tuple[pd.Series, pd.Series, pd.Series]:
    """Loud or bothersome snoring is snoring, and whoever does not snore does neither."""
    snoring = snoring.mask(is_yes(loud) | is_yes(bothersome), True)
    return snoring, loud.mask(is_no(snoring), False), bothersome.mask(is_no(snoring), False)
