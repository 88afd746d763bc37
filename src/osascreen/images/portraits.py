"""From a photo to the standard crop of its face, or to the reason why there is none."""

from dataclasses import dataclass, field

import numpy as np
from PIL import Image, ImageOps

from osascreen.arrays import Floats
from osascreen.images.backbone import Backbone
from osascreen.images.decoding import Picture
from osascreen.images.face_head import person_logits
from osascreen.images.face_search import FaceSearch
from osascreen.images.faces import CROP_PIXELS, FACINGS, LANDMARKS, PROFILE_LANDMARKS, Face, Kind
from osascreen.images.geometry import Box
from osascreen.images.given_boxes import GivenBox
from osascreen.images.refusals import refusal, wrong_view
from osascreen.images.silhouettes import Silhouette, without_background
from osascreen.images.surroundings import surroundings


@dataclass(frozen=True)
class Portrait:
    """One usable photo. Places are in pixels of the upright original."""

    box: Box
    facing: str
    landmarks: dict[str, tuple[float, float]]
    crop: Image.Image
    """`CROP_PIXELS` square, without background. A profile's nose points right."""
    person: Image.Image
    """White where `crop` shows the person."""
    surroundings: Image.Image
    """A sample of the background."""

    def crop_landmarks(self) -> Floats:
        """The (x, y) of each of `LANDMARKS` in pixels of `crop`, or NaN where it was not seen."""
        square = self.box.squared()
        seen = np.array([self.landmarks.get(name, (np.nan, np.nan)) for name in LANDMARKS])
        points: Floats = (seen - (square.left, square.top)) * CROP_PIXELS / square.width
        if self.facing == "left":
            points[:, 0] = CROP_PIXELS - points[:, 0]
        return points


@dataclass(frozen=True)
class Refusal:
    reason: str
    faces: list[Face] = field(default_factory=list)

    @property
    def facing(self) -> str | None:
        """Where the nose points, if there is one upright face."""
        views = [face.view for face in self.faces]
        return views[0] if len(views) == 1 and views[0] != "not upright" else None


def take_portrait(
    picture: Picture, kind: Kind, backbone: Backbone, given: GivenBox | None = None
) -> Portrait | Refusal:
    """Find and crop the face. A `given` box is taken on trust, unless it shows the wrong view."""
    search = FaceSearch(picture, backbone)
    overview = search.look(picture.frame.squared())
    if given is None:
        faces = search.faces(overview)
        if reason := refusal(picture, faces, kind):
            return Refusal(reason, faces)
        face, box, facing = faces[0], faces[0].crop_box, faces[0].view
    else:
        if given.box.overlap(picture.frame) is None:
            return Refusal("The given box lies outside the picture. Give it in pixels.")
        face, box = search.face_in(given.box), given.box
        likeliest = max(FACINGS[kind], key=face.views.__getitem__)
        facing = given.facing or (face.view if face.confidence > 0.5 else likeliest)
        if reason := wrong_view(facing, kind):
            return Refusal(reason, [face])
    crop, person = _cut_out(picture, face, box)
    if facing == "left":
        crop, person = ImageOps.mirror(crop), ImageOps.mirror(person)
    everyone = person_logits(overview.answers["person"]).sigmoid().numpy()
    rest = surroundings(picture, Silhouette(overview.window, everyone))
    return Portrait(box, facing, _landmarks(picture, face, kind), crop, person, rest)


def _cut_out(picture: Picture, face: Face, box: Box) -> tuple[Image.Image, Image.Image]:
    """A box that is not square is padded, since stretching would change the anatomy."""
    square = box.squared()
    mask = Silhouette(face.window, face.person).of_person_at(face.box).mask(square, CROP_PIXELS)
    shown = (box.overlap(picture.frame) or box).within(square, CROP_PIXELS)
    left, top, right, bottom = map(round, shown.edges)
    person = Image.new("L", mask.size)
    person.paste(mask.crop((left, top, right, bottom)), (left, top))
    return without_background(picture.cut(square, CROP_PIXELS), person), person


def _landmarks(picture: Picture, face: Face, kind: Kind) -> dict[str, tuple[float, float]]:
    """Only what the head saw: it can guess at a place outside the picture, but not well."""
    if face.confidence == 0:
        return {}
    return {
        name: point
        for name, point in face.landmarks.items()
        if (kind == "front" or name in PROFILE_LANDMARKS) and picture.frame.holds(*point)
    }
