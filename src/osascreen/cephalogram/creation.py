"""From settings to the source."""

from collections.abc import Mapping
from typing import Any

from osascreen.cephalogram.learner import Learner
from osascreen.cephalogram.linear import LinearLearner
from osascreen.cephalogram.settings import Settings
from osascreen.cephalogram.source import CephalogramSource
from osascreen.images.cache import Cache
from osascreen.images.xray.guides import read_guides
from osascreen.images.xray.store import CephalogramStore
from osascreen.sources import Workspace


def create(settings: Mapping[str, Any], workspace: Workspace) -> CephalogramSource:
    """The X-ray source. `Settings` names what it can be told."""
    chosen = Settings.of(settings)
    cache = Cache(workspace.folder / "cephalograms")
    store = CephalogramStore(cache, read_guides(workspace.boxes), workspace.backbone)
    return CephalogramSource(store, chosen, _learner(chosen, workspace))


def _learner(settings: Settings, workspace: Workspace) -> Learner:
    if settings.learner == "linear":
        cache = Cache(workspace.folder / "features")
        return LinearLearner(cache, workspace.backbone, settings.measurements)
    # Imported here so that the linear learner starts without torch.
    from osascreen.cephalogram.network import NetworkLearner

    return NetworkLearner(settings, workspace.folder / "checkpoints")
