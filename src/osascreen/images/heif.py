"""What pillow-heif leaves to its caller: a file cut short, and colours without an ICC profile."""

from collections.abc import Mapping

import numpy as np
from PIL import Image

from osascreen.images.files import UnusableImageError

Codes = Mapping[str, int]
"""A picture's `nclx_profile`, whose numbers are those of ITU-T H.273."""

_PQ, _HLG = 16, 18
# From linear light under the primaries BT.2020 and Display P3 to that under sRGB's.
_TO_SRGB = {
    9: ((1.6605, -0.5876, -0.0728), (-0.1246, 1.1329, -0.0083), (-0.0182, -0.1006, 1.1187)),
    12: ((1.2249, -0.2249, 0), (-0.0421, 1.0421, 0), (-0.0196, -0.0786, 1.0983)),
}


def is_cut_short(content: bytes) -> bool:
    """Phones store a picture in tiles, and libheif silently paints a missing tile green."""
    start = 0
    while len(head := content[start : start + 16]) == 16:
        # Each box starts with its length, where 1 points to a longer number and 0 is "the rest".
        size = int.from_bytes(head[:4]) or len(content) - start
        start += max(8, int.from_bytes(head[8:]) if size == 1 else size)
        if head[4:8] == b"mdat" and start > len(content):
            return True
    return False


def in_srgb(image: Image.Image, codes: Codes) -> Image.Image:
    """The RGB `image`, which `codes` describe, in the colours that every other photo has."""
    if codes.get("transfer_characteristics") in (_PQ, _HLG):
        raise UnusableImageError(
            "The picture is in HDR, whose colours cannot be read here. Export it as a JPEG."
        )
    if (matrix := _TO_SRGB.get(codes.get("color_primaries", 1))) is None:
        return image
    levels = np.linspace(0, 1, 256, dtype=np.float32)
    linear = np.where(levels > 0.04045, ((levels + 0.055) / 1.055) ** 2.4, levels / 12.92)
    light = linear[np.asarray(image)] @ np.array(matrix, np.float32).T
    nearest = np.searchsorted((linear[:-1] + linear[1:]) / 2, light)
    return Image.fromarray(nearest.astype(np.uint8))
