"""One range of greys for every X-ray, whatever its bit depth and exposure."""

import numpy as np

from osascreen.arrays import Array

# Leaves out dead pixels and burnt-in letters, which would otherwise set the range.
_PERCENTILES = (0.5, 99.5)


def stretched(values: Array) -> Array:
    """8-bit greys that run from the darkest of `values` to the brightest."""
    black, white = np.percentile(values, _PERCENTILES).tolist()
    scaled = (values.astype(np.float32) - black) * (255 / max(white - black, 1e-9))
    return np.asarray(scaled.clip(0, 255).round(), dtype=np.uint8)
