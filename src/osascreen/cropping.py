"""The `crop` job: find the face in each photo, for checking by eye."""

import logging
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from osascreen import extras
from osascreen.cohort.image_paths import IMAGE_SUFFIXES
from osascreen.errors import InputError
from osascreen.images.drawing import encoded, preview
from osascreen.images.faces import FACINGS, Kind
from osascreen.images.files import UnusableImageError, read_file
from osascreen.images.geometry import Box
from osascreen.images.given_boxes import EDGES, GivenBox, read_boxes
from osascreen.outputs import PathLike, atomic, output_paths, write_text
from osascreen.progress import track
from osascreen.reports.contact_sheet import contact_sheet
from osascreen.reports.csv_file import write_csv

_TABLE, _CROPS = "crops.csv", "crops"

log = logging.getLogger("osascreen")


@dataclass(frozen=True)
class CroppedPhoto:
    """What became of one photo. Places are in pixels of the upright original."""

    image: str
    path: Path
    problem: str | None = None
    facing: str | None = None
    box: Box | None = None
    box_given: bool = False
    landmarks: dict[str, tuple[float, float]] = field(default_factory=dict)
    png: bytes | None = field(default=None, repr=False)
    """The crop, 256 pixels square."""
    original_jpeg: bytes | None = field(default=None, repr=False)
    """A small copy of the photo, marked with what was found."""
    crop_jpeg: bytes | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Cropping:
    """The result of `crop`."""

    kind: Kind
    photos: list[CroppedPhoto]
    boxes: Path | None = None

    @property
    def table(self) -> pd.DataFrame:
        """`crops.csv`. A refused photo has no box, so that the table can be fed back as it is."""
        rows = [
            (
                photo.image,
                "refused" if photo.problem else "ok",
                *(photo.box.edges if photo.box else [None] * len(EDGES)),
                photo.facing,
                photo.problem,
            )
            for photo in self.photos
        ]
        table = pd.DataFrame(rows, columns=["image", "status", *EDGES, "facing", "problem"])
        return table.astype(dict.fromkeys(EDGES, float) | {"facing": "str", "problem": "str"})

    @property
    def landmarks(self) -> pd.DataFrame:
        """`landmarks.csv`."""
        rows = [
            (photo.image, name, round(x, 1), round(y, 1))
            for photo in self.photos
            for name, (x, y) in photo.landmarks.items()
        ]
        return pd.DataFrame(rows, columns=["image", "landmark", "x", "y"])

    def save(self, folder: PathLike) -> list[Path]:
        """Write the tables, the contact sheet and the crops. Returns the first three's paths."""
        inputs = [photo.path for photo in self.photos] + ([self.boxes] if self.boxes else [])
        names = [_TABLE, "landmarks.csv", "report.html", *self._crop_names()]
        table, landmarks, report, *crops = output_paths(
            folder, names, filter(os.path.isfile, inputs)
        )
        for photo, path in zip(self.photos, crops, strict=True):
            if photo.png:
                with atomic(path) as temporary:
                    temporary.write_bytes(photo.png)
        write_csv(self.table, table)
        write_csv(self.landmarks, landmarks)
        write_text(report, contact_sheet(self.kind, self.photos))
        return [table, landmarks, report]

    def _crop_names(self) -> list[str]:
        """Photos' own names, or where two share one, every name after its row in `crops.csv`."""
        stems = [photo.path.stem[:100] for photo in self.photos]
        if len({stem.casefold() for stem in stems}) < len(stems):
            stems = [f"{row}-{stem}" for row, stem in enumerate(stems, 2)]
        return [f"{_CROPS}/{stem}.png" for stem in stems]


def crop(
    images: PathLike | Iterable[PathLike],
    *,
    kind: Kind,
    boxes: PathLike | None = None,
    backbone: PathLike | None = None,
) -> Cropping:
    """Find the face in each of `images`, which are files or folders of "front" or "profile" photos.

    `boxes` is a table like `crops.csv` whose boxes replace ours, and `backbone` a folder with a
    copy of the image backbone. The face finder was fitted on studio photos of 53 adult volunteers,
    restaged before other backgrounds: look through the contact sheet before relying on it.
    """
    if kind not in FACINGS:
        raise InputError(f'There is no kind of image called "{kind}". Choose front or profile.')
    extras.require("images")
    names = _image_names([images] if isinstance(images, str | os.PathLike) else images)
    table = None if boxes is None else Path(boxes)
    given = read_boxes(table)
    folder = None if backbone is None else os.fspath(backbone)
    paths = map(_on_disk, names)
    photos = [
        _crop_photo(name, path, kind, given.find(path), folder)
        for name, path in track(zip(names, paths, strict=True), "Finding faces", len(names))
    ]
    if table and not any(given.find(photo.path) for photo in photos):
        log.warning("No box in %s is for one of these images, so none was used.", table)
    return Cropping(kind, photos, table)


def _on_disk(name: str) -> Path:
    return Path(name if os.path.lexists(name) else name.replace("\\", "/"))


def _image_names(given: Iterable[PathLike]) -> list[str]:
    names = []
    for name in (os.fspath(item) for item in given):
        path = _on_disk(name)
        names += _images_in(path) if _is_folder(path) else [name]
    if not names:
        raise InputError("No image was given.")
    if not any(map(os.path.exists, map(_on_disk, names))):
        raise InputError(f"{names[0]} was not found. Give image files, or folders of them.")
    return names


def _is_folder(path: Path) -> bool:
    try:
        return path.is_dir()
    except OSError:
        return False


def _images_in(folder: Path) -> list[str]:
    """Every image below `folder`, except hidden files and the crops of an earlier run."""

    def wanted(file: Path) -> bool:
        ours = file.parent.name == _CROPS and (file.parent.parent / _TABLE).exists()
        hidden = any(part.startswith(".") for part in file.relative_to(folder).parts)
        return not hidden and (file.parent == folder or not ours)

    files = [file for file in folder.rglob("*") if file.suffix.lower() in IMAGE_SUFFIXES]
    if names := [str(file) for file in sorted(filter(wanted, files))]:
        return names
    raise InputError(f"{folder} holds no JPEG, PNG, TIFF, WebP, BMP or HEIC file.")


def _crop_photo(
    name: str, path: Path, kind: Kind, given: GivenBox | None, backbone: str | None
) -> CroppedPhoto:
    # Imported here so that a missing extra is reported with the command that installs it.
    from osascreen.images.backbone import load_backbone
    from osascreen.images.decoding import decode
    from osascreen.images.portraits import Refusal, take_portrait

    # A file name need not be valid Unicode, and the outputs must be.
    name = name.encode(errors="replace").decode()
    try:
        picture = decode(read_file(path))
    except UnusableImageError as error:
        return CroppedPhoto(name, path, str(error))
    found = take_portrait(picture, kind, load_backbone(backbone), given)
    if isinstance(found, Refusal):
        marked = preview(picture.image, picture.frame, [face.box for face in found.faces])
        return CroppedPhoto(name, path, found.reason, found.facing, original_jpeg=encoded(marked))
    marked = preview(picture.image, picture.frame, [found.box], found.landmarks.values())
    return CroppedPhoto(
        name,
        path,
        facing=found.facing,
        box=found.box,
        box_given=given is not None,
        landmarks=found.landmarks,
        png=encoded(found.crop, "PNG"),
        original_jpeg=encoded(marked),
        crop_jpeg=encoded(found.crop),
    )
