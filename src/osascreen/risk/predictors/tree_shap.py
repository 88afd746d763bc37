"""Path-dependent TreeSHAP, one leaf at a time.

A leaf adds its value times one factor per input on its path. For a known input the factor is 1 if
the row lies between the path's bounds, and 0 if not. For an unknown input it is the share of the
training weight that the path's splits on that input let through.
"""

from dataclasses import dataclass

import numpy as np

from osascreen.arrays import Floats, Ints
from osascreen.risk.predictors.blocks import blocks
from osascreen.risk.predictors.nodes import Nodes, as_split
from osascreen.risk.predictors.shapley import quadrature

_ROWS_AT_ONCE = 1024


@dataclass(frozen=True)
class _Paths:
    """Arrays of (leaves, slots). A slot that a path does not need is unbounded, with share 1."""

    feature: Ints
    lower: Floats
    upper: Floats
    share: Floats


def tree_shap(nodes: Nodes, x: Floats) -> Floats:
    """SHAP values of the sum of the trees, against their cover-weighted mean."""
    paths = _paths(nodes, x.shape[1])
    points, weights = quadrature(paths.feature.shape[1])
    t = points[:, None]
    # The factors under the integral, for a row outside and inside a slot: (leaves, points, slots).
    outside = (1 - t) * paths.share[:, None]
    inside = t + outside
    log_all_outside = np.log(outside).sum(axis=2, keepdims=True)
    log_gain = np.log(inside / outside)
    # What turns the whole product at each point into a slot's value: (leaves, slots, points).
    scale = nodes.value[nodes.is_leaf, None, None] * weights
    if_outside = -scale / (1 - points)
    extra_if_inside = scale * (1 - paths.share[..., None]) / inside.mT - if_outside

    values = np.zeros(x.shape)
    for start in range(0, len(x), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        columns = np.ascontiguousarray(as_split(x[rows]).T)
        for leaves in blocks(len(paths.feature), paths.feature.shape[1] * columns.shape[1]):
            feature = paths.feature[leaves]
            seen = columns[feature]
            within = (seen > paths.lower[leaves, :, None]) & (seen <= paths.upper[leaves, :, None])
            known = within.astype(np.float64)
            products = np.exp(log_gain[leaves] @ known + log_all_outside[leaves])
            by_slot = extra_if_inside[leaves] @ products
            by_slot *= known
            by_slot += if_outside[leaves] @ products
            slot_feature = np.eye(x.shape[1])[feature.ravel()]
            values[rows] += by_slot.reshape(feature.size, columns.shape[1]).T @ slot_feature
    return values


def _paths(nodes: Nodes, n_features: int) -> _Paths:
    shape = (len(nodes.value), n_features)
    lower, upper, share = np.full(shape, -np.inf), np.full(shape, np.inf), np.ones(shape)
    for parent in nodes.levels:
        feature, threshold = nodes.feature[parent], nodes.threshold[parent]
        left, right = nodes.left[parent], nodes.right[parent]
        for child in left, right:
            lower[child], upper[child], share[child] = lower[parent], upper[parent], share[parent]
            share[child, feature] *= nodes.cover[child] / nodes.cover[parent]
        upper[left, feature] = np.minimum(upper[left, feature], threshold)
        lower[right, feature] = np.maximum(lower[right, feature], threshold)
    leaves = np.flatnonzero(nodes.is_leaf)
    used = np.isfinite(lower[leaves]) | np.isfinite(upper[leaves])
    slots = np.argsort(~used, axis=1, kind="stable")[:, : used.sum(axis=1).max()]
    chosen = leaves[:, None], slots
    return _Paths(slots, lower[chosen], upper[chosen], share[chosen])
