"""Cropping a list of images of one kind."""

import logging
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

from osascreen import extras
from osascreen.cropping.inputs import image_names, on_disk
from osascreen.cropping.results import Cropping
from osascreen.errors import InputError
from osascreen.images.given_boxes import read_boxes
from osascreen.images.xray.guides import read_guides
from osascreen.outputs import PathLike
from osascreen.progress import track

if TYPE_CHECKING:
    from osascreen.cropping.photos import PhotoCropper
    from osascreen.cropping.xrays import XrayCropper

Kind = Literal["front", "profile", "cephalogram"]

log = logging.getLogger("osascreen")


def crop(
    images: PathLike | Iterable[PathLike],
    *,
    kind: Kind,
    boxes: PathLike | None = None,
    backbone: PathLike | None = None,
) -> Cropping:
    """Find the anatomy in each of `images`, which are files or folders of one `kind`.

    `boxes` is a table like `crops.csv` whose boxes replace ours, or for X-rays also one like
    `landmarks.csv`. `backbone` is a folder with a copy of the image backbone.

    The face finder was fitted on studio photos of volunteers, and the X-ray landmarks on 162
    orthodontic patients: look through the contact sheet before relying on either.
    """
    if kind not in get_args(Kind):
        raise InputError(
            f'There is no kind of image called "{kind}". Choose front, profile or cephalogram.'
        )
    extras.require("images")
    given = [images] if isinstance(images, str | os.PathLike) else images
    names = image_names(given, dicom=kind == "cephalogram")
    table = None if boxes is None else Path(boxes)
    cropper = _cropper(kind, table, None if backbone is None else os.fspath(backbone))
    # A file name need not be valid Unicode, and the outputs must be.
    cropped = [
        cropper.crop(name.encode(errors="replace").decode(), on_disk(name))
        for name in track(names, "Cropping", len(names))
    ]
    if table and not any(cropper.is_guided(image.path) for image in cropped):
        log.warning("No row of %s is for one of these images, so none was used.", table)
    return Cropping(kind, cropped, table)


def _cropper(kind: Kind, table: Path | None, backbone: str | None) -> "PhotoCropper | XrayCropper":
    # Imported here so that a missing extra is reported with the command that installs it.
    if kind == "cephalogram":
        from osascreen.cropping.xrays import XrayCropper

        return XrayCropper(read_guides(table), backbone)
    from osascreen.cropping.photos import PhotoCropper

    return PhotoCropper(kind, read_boxes(table), backbone)
