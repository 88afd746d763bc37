"""Averaging X-rays and their heat maps, once their landmarks lie on each other."""

import numpy as np
from PIL import Image

from osascreen.arrays import Array, Floats

SIDE = 336


def registered_mean(pictures: Array, landmarks: Floats) -> Floats:
    """The mean of square `pictures`, each moved by the affine map that best fits the mean shape.

    `landmarks` are in fractions of the side. A picture without them stays as it is.
    """
    known = np.asarray(~np.isnan(landmarks).any((1, 2)))
    shape = landmarks[known].mean(0) if known.any() else landmarks[0]
    origins = np.column_stack([SIDE * shape, np.ones(len(shape))])
    total = np.zeros((SIDE, SIDE))
    for picture, points, is_known in zip(pictures, landmarks, known, strict=True):
        image = Image.fromarray(picture.astype(np.float32)).resize((SIDE, SIDE))
        if is_known:
            # Pillow asks where each pixel of the result comes from.
            inverse = np.linalg.lstsq(origins, SIDE * points)[0].T.ravel().tolist()
            image = image.transform(
                image.size, Image.Transform.AFFINE, inverse, Image.Resampling.BILINEAR
            )
        total += np.asarray(image)
    return total / len(pictures)
