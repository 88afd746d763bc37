import runpy
from pathlib import Path

import pytest

FAKES = runpy.run_path(str(Path(__file__).parents[2] / "cephalogram" / "fakes.py"))


@pytest.fixture(scope="module")
def xrays():
    """Makes a cohort of synthetic X-rays, which a tiny network reads."""
    with FAKES["synthetic_xrays"]() as cohort, FAKES["tiny_resnet"]():
        yield cohort
