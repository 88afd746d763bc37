"""Keeping what `crop` found in each image, so that an interrupted run resumes."""

import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import numpy as np

from osascreen.arrays import Array
from osascreen.cropping.results import CroppedImage
from osascreen.images.cache import Cache, array_to_text, text_to_array
from osascreen.images.files import digest
from osascreen.images.geometry import Box
from osascreen.images.xray.header import Header

_PICTURES = ("png", "original_jpeg", "crop_jpeg")
_METHOD = "1"
"""Raise this with any change to `CroppedImage`, or to how its pictures are drawn."""


def kept(folder: Path, key: str, crop: Callable[[], CroppedImage]) -> CroppedImage:
    """What `crop` gives or gave, without the image's name and path, which `key` leaves out."""
    cache = Cache(folder / "cropping")
    return _restored(
        cache.fetch(digest(key, _METHOD), ["facts", *_PICTURES], lambda: _stored(crop()))
    )


def _stored(found: CroppedImage) -> dict[str, Array]:
    facts = asdict(found)
    del facts["image"], facts["path"]
    pictures = {
        name: np.frombuffer(content, np.uint8) for name in _PICTURES if (content := facts.pop(name))
    }
    return pictures | {"facts": text_to_array(json.dumps(facts))}


def _restored(arrays: dict[str, Array]) -> CroppedImage:
    facts = json.loads(array_to_text(arrays.pop("facts")))
    machine, spacing = facts["header"].values()
    facts |= {name: array.tobytes() for name, array in arrays.items()} | {
        "box": facts["box"] and Box(**facts["box"]),
        "landmarks": {name: tuple(place) for name, place in facts["landmarks"].items()},
        "header": Header(machine, spacing and tuple(spacing)),
    }
    return CroppedImage("", Path(), **facts)
