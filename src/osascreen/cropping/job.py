"""Cropping a list of images of one kind."""

import logging
import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

from osascreen import extras
from osascreen.cropping.inputs import image_names, on_disk
from osascreen.cropping.results import CroppedImage, Cropping
from osascreen.errors import InputError
from osascreen.images.files import UnusableImageError, digest, read_file
from osascreen.images.given_boxes import read_boxes
from osascreen.images.parallel import each_image
from osascreen.images.xray.guides import read_guides
from osascreen.outputs import PathLike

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
    cache: PathLike | None = None,
) -> Cropping:
    """Find the anatomy in each of `images`, which are files or folders of one `kind`.

    `boxes` is a table like `crops.csv` whose boxes replace ours, or for X-rays also one like
    `landmarks.csv`. `backbone` is a folder with a copy of the image backbone. With a `cache`
    folder, which then holds patient data, an interrupted run resumes.

    The face finder was fitted on studio photos of volunteers, and the X-ray landmarks on 162
    orthodontic patients: look through the contact sheet before relying on either.
    """
    if kind not in get_args(Kind):
        raise InputError(
            f'There is no kind of image called "{kind}". Choose front, profile or cephalogram.'
        )
    extras.require("images")
    from osascreen.cropping.keeping import kept

    given = [images] if isinstance(images, str | os.PathLike) else images
    names = image_names(given, dicom=kind == "cephalogram")
    table = None if boxes is None else Path(boxes)
    cropper = _cropper(kind, table, None if backbone is None else os.fspath(backbone))

    def one(name: str) -> CroppedImage:
        # A file name need not be valid Unicode, and the outputs must be.
        shown, path = name.encode(errors="replace").decode(), on_disk(name)
        try:
            content = read_file(path)
            if cache is None:
                return cropper.crop(shown, path, content)
            key = digest(content, kind, repr(cropper.guide(path)), cropper.version)
            found = kept(Path(cache), key, lambda: cropper.crop(shown, path, content))
            return replace(found, image=shown, path=path)
        except UnusableImageError as error:
            return CroppedImage(shown, path, str(error))

    cropped = list(each_image(one, names, "Cropping"))
    if table and not any(cropper.guide(image.path) for image in cropped):
        log.warning("No row of %s is for one of these images, so none was used.", table)
    return Cropping(kind, cropped, table)


def _cropper(kind: Kind, table: Path | None, backbone: str | None) -> "PhotoCropper | XrayCropper":
    # Imported here so that a missing extra is reported with the command that installs it.
    if kind == "cephalogram":
        from osascreen.cropping.xrays import XrayCropper

        return XrayCropper(read_guides(table), backbone)
    from osascreen.cropping.photos import PhotoCropper

    return PhotoCropper(kind, read_boxes(table), backbone)
