"""Exact Shapley values of a product, without a visit to every subset of the inputs.

Let input j contribute the factor a[j] when it is known and b[j] when it is not. Its Shapley value
in the product of the factors is (Owen's multilinear extension)

    (a[j] - b[j]) * integral over t from 0 to 1 of prod(t * a[k] + (1 - t) * b[k] for k != j).

A leaf of a tree and a Gaussian kernel are both such products.
"""

import numpy as np

from osascreen.arrays import Floats


def quadrature(n_factors: int) -> tuple[Floats, Floats]:
    """Points t and weights that give that integral exactly, since it is of a polynomial."""
    points, weights = np.polynomial.legendre.leggauss(max(1, (n_factors + 1) // 2))
    return (points + 1) / 2, weights / 2
