import pandas as pd
import pytest

from osascreen.sources import Workspace


@pytest.fixture(scope="session")
def volunteers(shared):
    """The proxy cohort, whose outcome is a stand-in (male) and says nothing about OSA."""
    table = pd.read_csv(shared / "faces" / "proxy-cohort.csv")
    table["profile_photo"] = [str(shared / "faces" / name) for name in table["profile_photo"]]
    table["outcome"] = (table["outcome"] == "yes").astype(int)
    return table.set_axis(table.index + 2)


@pytest.fixture(scope="session")
def workspace(tmp_path_factory):
    """Shared by the tests, so that each photo is cropped once."""
    return Workspace(tmp_path_factory.mktemp("cache"))
