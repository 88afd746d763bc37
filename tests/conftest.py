import os
import shutil
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared():
    """The folder of real test data, which lies beside the repository."""
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the real test data in ../shared/data")
    return SHARED_DATA


def synthetic_clinic(rows=300, seed=0):
    rng = np.random.default_rng(seed)
    male = rng.random(rows) < 0.6
    bmi = rng.normal(29, 5, rows).clip(17, 55).round(1)
    age = rng.integers(20, 80, rows)
    neck = (36 + 4 * male + 0.35 * (bmi - 29) + rng.normal(0, 2, rows)).round(1)
    load = 0.15 * (bmi - 29) + 0.03 * (age - 50) + 0.15 * (neck - 38) + rng.logistic(size=rows)
    return pd.DataFrame(
        {
            "id": [f"P{n:04}" for n in range(rows)],
            "age": age,
            "sex": np.where(male, "male", "female"),
            "bmi": bmi,
            "neck_cm": neck,
            "ahi": (15 * np.exp(0.4 * load)).clip(0, 140).round(1),
        }
    )


@pytest.fixture(scope="session")
def clinic():
    return synthetic_clinic


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    flags = ["--disable-gpu", "--disable-background-networking"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_if_skipped_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_if_skipped_in_ci((yield))


def _fail_if_skipped_in_ci(report):
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"A skip fails in CI. {report.longrepr}"
    return report


@pytest.fixture
def benchmark_module(monkeypatch):
    """Import a file of `benchmarks/` by name."""
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    return import_module
