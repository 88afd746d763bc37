"""Write a synthetic cohort that follows Table 1 of Park et al. (J Clin Sleep Med 2025).

python scripts/make_park_cohort.py synthetic-park.csv [--photos proxy-cohort.csv]

No patient in it is real, and every id says so. The table gives each variable alone, so within a
class they are drawn independently, except that the neck follows sex and BMI.

With --photos there is one patient for each photo in that table, whose stand-in `outcome` decides
who is a case. Nothing else about the person in the photo is used.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from osascreen.cohort import read_cohort
from osascreen.training.outcomes import SYNTHETIC_ID

PATIENTS, CASES = 748, 535
GROUP = 213
# Each pair is (non-cases, cases).
YES_OF_GROUP = {
    "male": (156, 188),
    "loud_snoring": (131, 195),
    "tired": (185, 183),
    "observed_apnea": (83, 171),
    "hypertension": (47, 89),
}
MEAN_AND_SD = {
    "age": ((39.7, 14.7), (49.4, 13.0)),
    "bmi": ((24.4, 3.6), (26.9, 4.2)),
    "neck_cm": ((37.2, 3.5), (40.0, 3.2)),
    "ahi": ((6.8, 4.4), (48.0, 26.3)),
}
YOUNGEST, CUTOFF = 20, 15
# Ours: the paper gives no correlations, and no RDI.
NECK_WITH_SEX, NECK_WITH_BMI = 0.5, 0.6
MEAN_AROUSALS_PER_HOUR = 3


def above(
    generator: np.random.Generator, floor: float, mean: float, sd: float, size: int
) -> np.ndarray:
    """Gamma draws with this mean and spread, so that none has to be clipped at the floor."""
    return floor + generator.gamma(((mean - floor) / sd) ** 2, sd**2 / (mean - floor), size)


def between(
    generator: np.random.Generator, low: float, high: float, mean: float, sd: float, size: int
) -> np.ndarray:
    """Beta draws with this mean and spread."""
    share = (mean - low) / (high - low)
    weight = share * (1 - share) * ((high - low) / sd) ** 2 - 1
    return low + (high - low) * generator.beta(share * weight, (1 - share) * weight, size)


def one_class(generator: np.random.Generator, case: int, size: int) -> pd.DataFrame:
    shares = {name: counts[case] / GROUP for name, counts in YES_OF_GROUP.items()}
    yes = {name: generator.random(size) < share for name, share in shares.items()}
    age, bmi, neck, ahi = (pair[case] for pair in MEAN_AND_SD.values())
    bmis = above(generator, 15, *bmi, size)
    male, men = yes.pop("male"), shares["male"]
    build = (
        NECK_WITH_SEX * (male - men) / np.sqrt(men * (1 - men))
        + NECK_WITH_BMI * (bmis - bmi[0]) / bmi[1]
        + np.sqrt(1 - NECK_WITH_SEX**2 - NECK_WITH_BMI**2) * generator.normal(size=size)
    )
    events = (
        above(generator, CUTOFF, *ahi, size).clip(max=200)
        if case
        else between(generator, 0, CUTOFF - 0.1, *ahi, size)
    )
    return pd.DataFrame(
        {
            "age": between(generator, YOUNGEST, 90, *age, size).round().astype(int),
            "sex": np.where(male, "male", "female"),
            "bmi": bmis.round(1),
            "neck_cm": (neck[0] + neck[1] * build).round(1),
            **{name: np.where(answers, "yes", "no") for name, answers in yes.items()},
            "ahi": events.round(1),
            "rdi": (events + generator.exponential(MEAN_AROUSALS_PER_HOUR, size)).round(1),
        }
    )


def patients(case: np.ndarray, generator: np.random.Generator) -> pd.DataFrame:
    """A patient for each entry of `case`."""
    places = [np.flatnonzero(case == value) for value in (0, 1)]
    classes = [one_class(generator, k, len(at)).set_axis(at) for k, at in enumerate(places)]
    table = pd.concat(classes).sort_index()
    table.insert(0, "id", [f"{SYNTHETIC_ID}-{number:04}" for number in table.index + 1])
    return table


def without_photos(size: int = PATIENTS, seed: int = 0) -> pd.DataFrame:
    generator = np.random.default_rng(seed)
    return patients(generator.permutation(size) < round(size * CASES / PATIENTS), generator)


def with_photos(labelled: Path, noise: float = 0.15, seed: int = 0) -> pd.DataFrame:
    """`noise` is the share of labels swapped, without which the photo alone could be perfect."""
    generator = np.random.default_rng(seed)
    photos = read_cohort(labelled).table[["profile_photo", "outcome"]].dropna()
    swapped = generator.permutation(len(photos)) < round(noise * len(photos))
    table = patients(photos["outcome"].to_numpy(dtype=bool) ^ swapped, generator)
    return table.assign(profile_photo=[str(Path(p).resolve()) for p in photos["profile_photo"]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("output", type=Path, help="the CSV file to write")
    size = parser.add_mutually_exclusive_group()
    size.add_argument("--patients", type=int, default=PATIENTS)
    size.add_argument("--photos", type=Path, help="a table with profile_photo and outcome")
    parser.add_argument("--noise", type=float, default=0.15, help="share of those labels to swap")
    parser.add_argument("--seed", type=int, default=0)
    asked = parser.parse_args()
    if asked.photos and asked.photos.resolve() == asked.output.resolve():
        parser.error("the output would overwrite the table of photos")
    if asked.photos:
        table = with_photos(asked.photos, asked.noise, asked.seed)
    else:
        table = without_photos(asked.patients, asked.seed)
    table.to_csv(asked.output, index=False, lineterminator="\n")
    print(f"Wrote {len(table):,} synthetic patients to {asked.output}")


if __name__ == "__main__":
    main()
