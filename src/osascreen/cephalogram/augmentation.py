"""The paper's augmentation: rotation within 15°, and a flip and CLAHE at 50% each."""

import numpy as np
from PIL import Image
from skimage.exposure import equalize_adapthist

from osascreen.arrays import Array

MOST_DEGREES = 15


def equalised(picture: Array) -> Array:
    """CLAHE in 8 by 8 tiles. It draws no random number, so it is done once for each picture."""
    return np.asarray((255 * equalize_adapthist(picture)).round(), dtype=np.uint8)


def augmented(values: Array, rng: np.random.Generator) -> Array:
    """A random variant of each record's picture."""
    pictures = []
    for record in values:
        picture = record["equalised" if rng.random() < 0.5 else "picture"]
        image = Image.fromarray(picture[:, ::-1] if rng.random() < 0.5 else picture)
        angle = rng.uniform(-MOST_DEGREES, MOST_DEGREES)
        pictures.append(np.asarray(image.rotate(angle, Image.Resampling.BILINEAR)))
    return np.stack(pictures)
