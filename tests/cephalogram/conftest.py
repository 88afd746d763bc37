import runpy
from pathlib import Path

import pytest

FAKES = runpy.run_path(str(Path(__file__).with_name("fakes.py")))


@pytest.fixture
def xrays():
    """Makes a cohort of synthetic X-rays from each machine's (non-cases, cases)."""
    with FAKES["synthetic_xrays"]() as cohort:
        yield cohort


@pytest.fixture
def tiny_resnet():
    with FAKES["tiny_resnet"]():
        yield
