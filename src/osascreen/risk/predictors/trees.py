"""A sum of decision trees: a random forest or a boosted ensemble."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from osascreen.arrays import Array, Floats
from osascreen.risk.predictors.blocks import blocks
from osascreen.risk.predictors.nodes import Nodes
from osascreen.risk.predictors.stored import read_floats
from osascreen.risk.predictors.tree_shap import tree_shap


@dataclass(frozen=True, eq=False)
class Trees:
    """The margin is the intercept plus `scale` times the sum of the leaves that a row reaches."""

    kind: ClassVar[str] = "trees"

    nodes: Nodes
    scale: float
    intercept: float

    def margin(self, x: Floats) -> Floats:
        sums = np.empty(len(x))
        for rows in blocks(len(x), len(self.nodes.roots)):
            sums[rows] = self.nodes.value.take(self.nodes.leaves(x[rows])).sum(axis=1)
        return self.intercept + self.scale * sums

    def contributions(self, x: Floats) -> Floats:
        """Exact TreeSHAP values, against the trees' mean over their training patients."""
        return self.scale * tree_shap(self.nodes, x)

    def arrays(self) -> dict[str, Array]:
        return self.nodes.arrays() | {
            "scale": np.array([self.scale], dtype=np.float64),
            "intercept": np.array([self.intercept], dtype=np.float64),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], n_features: int) -> Self:
        return cls(
            Nodes.from_arrays(arrays, n_features),
            read_floats(arrays, "scale", (1,)).item(),
            read_floats(arrays, "intercept", (1,)).item(),
        )
