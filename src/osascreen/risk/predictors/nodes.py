"""Decision trees as one table of nodes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np

from osascreen.arrays import Array, Bools, Floats, Ints
from osascreen.risk.predictors.stored import read_floats, read_indices

# Far beyond any grid. It bounds the work that a damaged file can ask for.
_MAX_DEPTH = 64


@dataclass(frozen=True, eq=False)
class Nodes:
    """A row goes left when its `feature`, rounded to float32, is at most the `threshold`.

    A leaf is its own left and right child. `cover` is the training weight that reached a node.
    """

    roots: Ints
    feature: Ints
    threshold: Floats
    left: Ints
    right: Ints
    value: Floats
    cover: Floats

    @classmethod
    def of_trees(
        cls,
        *,
        feature: Sequence[Array],
        threshold: Sequence[Array],
        left: Sequence[Array],
        right: Sequence[Array],
        value: Sequence[Array],
        cover: Sequence[Array],
    ) -> Self:
        """Join trees that number their nodes from a root of 0, and give a leaf's children as -1."""
        sizes = np.array([len(tree) for tree in left])
        roots = np.cumsum(sizes) - sizes
        root, own = np.repeat(roots, sizes), np.arange(sizes.sum())
        leaf = np.concatenate(left) < 0
        return cls(
            roots=roots,
            feature=np.where(leaf, 0, np.concatenate(feature, dtype=np.intp)),
            threshold=np.concatenate(threshold, dtype=np.float64),
            left=np.where(leaf, own, np.concatenate(left) + root),
            right=np.where(leaf, own, np.concatenate(right) + root),
            value=np.concatenate(value, dtype=np.float64),
            cover=np.concatenate(cover, dtype=np.float64),
        )

    @cached_property
    def is_leaf(self) -> Bools:
        leaf: Bools = self.left == np.arange(len(self.left))
        return leaf

    @cached_property
    def levels(self) -> list[Ints]:
        """The nodes that split, at depth 0, at depth 1 and so on."""
        levels: list[Ints] = []
        reached = self.roots
        while len(splits := reached[~self.is_leaf[reached]]):
            if len(levels) == _MAX_DEPTH:
                raise ValueError(f"A tree is deeper than {_MAX_DEPTH} levels.")
            levels.append(splits)
            reached = np.concatenate([self.left[splits], self.right[splits]])
        return levels

    @cached_property
    def _children(self) -> Ints:
        return np.column_stack([self.left, self.right]).ravel()

    def leaves(self, x: Floats) -> Ints:
        """The leaf that each row reaches in each tree, shaped (rows, trees)."""
        numbers = as_split(x).ravel()
        row_start = np.arange(len(x))[:, None] * x.shape[1]
        node = np.tile(self.roots, (len(x), 1))
        for _ in self.levels:
            right = numbers.take(row_start + self.feature.take(node)) > self.threshold.take(node)
            node = self._children.take(2 * node + right)
        return node

    def cut(self, depth: int) -> Self:
        """The same trees with the nodes at `depth` made leaves, each keeping its own value."""
        splits = np.zeros(len(self.left), dtype=bool)
        for level in self.levels[:depth]:
            splits[level] = True
        kept = np.sort(np.concatenate([self.roots, self.left[splits], self.right[splits]]))
        renumbered = np.zeros(len(self.left), dtype=np.intp)
        renumbered[kept] = np.arange(len(kept))
        return type(self)(
            roots=renumbered[self.roots],
            feature=self.feature[kept],
            threshold=self.threshold[kept],
            left=renumbered[np.where(splits[kept], self.left[kept], kept)],
            right=renumbered[np.where(splits[kept], self.right[kept], kept)],
            value=self.value[kept],
            cover=self.cover[kept],
        )

    def arrays(self) -> dict[str, Array]:
        return {
            field.name: np.ascontiguousarray(getattr(self, field.name)) for field in fields(self)
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], n_features: int) -> Self:
        value = read_floats(arrays, "value", (None,))
        nodes = cls(
            roots=read_indices(arrays, "roots", (None,), len(value)),
            feature=read_indices(arrays, "feature", value.shape, n_features),
            threshold=read_floats(arrays, "threshold", value.shape),
            left=read_indices(arrays, "left", value.shape, len(value)),
            right=read_indices(arrays, "right", value.shape, len(value)),
            value=value,
            cover=read_floats(arrays, "cover", value.shape),
        )
        nodes._check()
        return nodes

    def _check(self) -> None:
        own, splits = np.arange(len(self.left)), ~self.is_leaf
        entered = np.concatenate([self.roots, self.left[splits], self.right[splits]])
        # With one way into each node, no walk from a root can loop. A loop apart from the roots
        # holds splits that no level reaches.
        if (
            not len(self.roots)
            or not np.array_equal(np.sort(entered), own)
            or (self.right != own)[self.is_leaf].any()
            or sum(map(len, self.levels)) != splits.sum()
        ):
            raise ValueError("The nodes do not form trees.")
        below = self.cover[self.left] + self.cover[self.right]
        if (self.cover <= 0).any() or not np.allclose(below[splits], self.cover[splits], rtol=1e-3):
            raise ValueError("The training weights of the nodes do not add up.")


def as_split(x: Floats) -> Floats:
    """Inputs as the trees compare them: scikit-learn and XGBoost both round to float32 first."""
    limit = np.finfo(np.float32).max
    return np.clip(x, -limit, limit).astype(np.float32).astype(np.float64)
