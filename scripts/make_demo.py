"""Write the synthetic waiting list that `osascreen demo` screens.

python scripts/make_demo.py

It has ages and no birth dates, so that its result is the same on any day.
"""

from pathlib import Path

import numpy as np
import pandas as pd

TARGET = Path(__file__).parents[1] / "src" / "osascreen" / "demo" / "synthetic-waiting-list.csv"
SEED = 7
PATIENTS = 40
SYMPTOMS = ("Loud snoring", "Tired", "Witnessed apneas", "High blood pressure")
RARE = ("Drowsy driving", "Professional driver", "Pregnant", "Down syndrome")
BODY = ("Age", "Sex", "Height (cm)", "Weight (kg)", "Neck (cm)")


def body(*values: object) -> dict[str, object]:
    return dict(zip(BODY, values, strict=True))


def blank(*headers: str) -> dict[str, object]:
    return dict.fromkeys(headers, "")


QUIET = {**dict.fromkeys(SYMPTOMS, "no"), "Epworth": 5}
# Patients, by number, who each show one thing that the rule or the reader does.
STAGED = {
    3: {**body(52, "M", 178, 108, 45), "Drowsy driving": "yes", "Tired": "yes", "Epworth": 18},
    6: {**body(31, "F", 165, 84, 36), "Pregnant": "yes", "Loud snoring": "yes"},
    9: {**body(12, "M", 150, 48, 31), **QUIET, "Loud snoring": "yes", "Epworth": ""},
    12: {**body(44, "M", 175, 88, 41), "Professional driver": "yes"},
    15: {**body(27, "F", 168, 57, 31), **QUIET, "Tired": "yes", "Epworth": 17},
    18: {**body(24, "M", 158, 60, 37), **QUIET, "Down syndrome": "yes"},
    21: {**body(58, "F", 160, 86, 38), **QUIET, "Epworth": 999},
    24: {**body(38, "F", 166, 66, ""), **QUIET, **blank("Witnessed apneas", "Epworth")},
    27: {**body(47, "", "", "", ""), **blank(*SYMPTOMS, *RARE, "Epworth")},
    30: {**body(61, "M", 172, "refused", 42), **QUIET, "Loud snoring": "yes"},
    33: {**body(29, "M", 182, 72, 36), **QUIET},
    36: {**body(35, "M", 180, 70, 36), **QUIET, "Witnessed apneas": "yes"},
}


def ordinary(generator: np.random.Generator) -> dict[str, object]:
    """One hidden severity drives the build and the symptoms, so that they go together."""
    male, severity = generator.random() < 0.55, generator.normal()
    age = int(np.clip(generator.normal(47 + 5 * severity, 11), 21, 78))
    height = round(generator.normal(176 if male else 163, 6))
    bmi = max(generator.normal(27 + 3.5 * severity, 2.5), 19)
    neck = round(generator.normal((39.5 if male else 33.5) + 0.5 * (bmi - 27), 1.2) * 2) / 2
    chances = 1 / (1 + np.exp(np.array([0.2, 0.6, 2.2, 1.2]) - severity))
    answers = np.where(generator.random(len(SYMPTOMS)) < chances, "yes", "no")
    return {
        **body(age, "M" if male else "F", height, round(bmi * (height / 100) ** 2), f"{neck:g}"),
        **dict(zip(SYMPTOMS, answers, strict=True)),
        "Epworth": int(np.clip(generator.normal(8 + 2 * severity, 3), 0, 24)),
        **dict.fromkeys(RARE, "no"),
    }


def waiting_list() -> pd.DataFrame:
    generator = np.random.default_rng(SEED)
    return pd.DataFrame(
        {
            "Patient ID": f"DEMO-{number:02}",
            "Name": f"Demo patient {number:02}",
            **ordinary(generator),
            **STAGED.get(number, {}),
        }
        for number in range(1, PATIENTS + 1)
    )


if __name__ == "__main__":
    waiting_list().to_csv(TARGET, index=False, lineterminator="\n")
