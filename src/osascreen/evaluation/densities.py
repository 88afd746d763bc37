"""How a score is spread in cases and in non-cases."""

from dataclasses import dataclass

import numpy as np

from osascreen.arrays import Floats
from osascreen.evaluation.curves import rounded

GRID_POINTS = 100
MOST_WHOLE_VALUES = 30


@dataclass(frozen=True)
class Density:
    """Kernel densities at `x`; or, for a `discrete` score in points, each class's shares."""

    discrete: bool
    x: tuple[float, ...]
    cases: tuple[float, ...]
    non_cases: tuple[float, ...]


def score_density(outcome: Floats, score: Floats, is_probability: bool = False) -> Density | None:
    """The spread of a score by class; `None` unless both classes have one."""
    outcome, score = np.asarray(outcome, dtype=float), np.asarray(score, dtype=float)
    groups = [score[np.isfinite(score) & (outcome == value)] for value in (1, 0)]
    if not all(map(len, groups)):
        return None
    values = np.concatenate(groups)
    low, high = (0.0, 1.0) if is_probability else (float(values.min()), float(values.max()))
    whole = not is_probability and high - low < MOST_WHOLE_VALUES and not (values % 1).any()
    if whole or low == high:
        x = low + np.arange(high - low + 1)
        shares = (np.bincount((g - low).astype(int), minlength=len(x)) / len(g) for g in groups)
        return Density(True, rounded(x), *map(rounded, shares))
    edges = np.linspace(low, high, GRID_POINTS + 1)
    centres = (edges[1:] + edges[:-1]) / 2
    return Density(False, rounded(centres), *(rounded(_smooth(g, edges, centres)) for g in groups))


def _smooth(values: Floats, edges: Floats, centres: Floats) -> Floats:
    """A binned Gaussian density with Silverman's bandwidth, reflected at the ends of the range."""
    step = edges[1] - edges[0]
    bandwidth = max(0.9 * values.std() * len(values) ** -0.2, step)
    mirrors = np.stack([centres, 2 * edges[0] - centres, 2 * edges[-1] - centres])
    kernel = np.exp(-0.5 * ((mirrors[:, None, :] - centres[:, None]) / bandwidth) ** 2).sum(axis=0)
    density: Floats = (kernel * np.histogram(values, edges)[0]).sum(axis=1)
    density /= density.sum() * step
    return density
