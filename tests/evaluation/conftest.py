import numpy as np
import pandas as pd
import pytest

NUMBERS = ["age", "bmi", "neck_cm", "waist_cm", "hip_cm", "whr", "ess", "stop_bang", "ahi"]
ANSWERS = ["male", "snoring", "loud_snoring", "tired", "observed_apnea", "hypertension"]
ANSWERS += ["diabetes", "heart_disease", "hyperlipidemia"]
TYPES = (
    dict.fromkeys(NUMBERS, "Float64")
    | dict.fromkeys(ANSWERS, "boolean")
    | dict.fromkeys(["site", "machine"], "str")
)


@pytest.fixture
def rows():
    """Make the arguments of `assess` for a synthetic, calibrated cohort, with any replaced."""

    def make(n=300, *, columns=None, **replaced):
        generator = np.random.default_rng(1)
        probability = generator.beta(1.2, 1.2, n)
        known = columns or {}
        return {
            "outcome": (generator.random(n) < probability).astype(float),
            "units": np.arange(n),
            "probability": probability,
            "decision": np.where(probability > 0.3, "refer", "lower_priority").astype(object),
            "rank": (-probability).argsort().argsort() + 1.0,
            "patients": pd.DataFrame(
                {name: pd.array(known.get(name, [None] * n), kind) for name, kind in TYPES.items()}
            ),
            "resamples": 200,
        } | replaced

    return make


@pytest.fixture
def scored():
    """An outcome and two correlated scores, both with many ties."""
    generator = np.random.default_rng(2)
    outcome = (generator.random(160) < 0.6).astype(float)
    signal = outcome + generator.normal(size=160)
    return outcome, (1 / (1 + np.exp(-signal))).round(1), (signal + generator.normal(size=160)) // 1
