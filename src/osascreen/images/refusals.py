"""The reasons for which a photo is refused, each with its remedy."""

from collections.abc import Sequence

import numpy as np

from osascreen.images import sharpness
from osascreen.images.decoding import Picture
from osascreen.images.faces import FACINGS, Face, Kind
from osascreen.images.silhouettes import Silhouette

LEAST_FACE_PIXELS = 64
MOST_BLUR = 0.022
"""As a share of the face's width."""
_BYSTANDER = 0.3
"""A face this much narrower than the largest, as on a poster or a badge, is not counted."""
_ROOM_UNDER_CHIN = 0.03
_SURE_IN_GREY = 0.8
_FAINTEST_COLOUR = 3


def refusal(picture: Picture, faces: Sequence[Face], kind: Kind) -> str | None:
    """Why a photo with these `faces`, the largest first, cannot be used, if it cannot."""
    if not faces:
        if min(picture.frame.width, picture.frame.height) < LEAST_FACE_PIXELS:
            return "The picture is too small to show a face. Use the full-size original."
        return "No face was found. Take the head and neck from closer, or give a box."
    face = faces[0]
    if _may_be_an_xray(picture, face):
        return (
            "No upright face was found in this grey picture. If it is an X-ray, give it as a "
            "cephalogram. If not, use the colour original, or give a box."
        )
    count = sum(other.box.width > _BYSTANDER * face.box.width for other in faces)
    if count > 1:
        return "Several faces were found. Photograph the patient alone, or give a box."
    return (
        wrong_view(face.view, kind)
        or _too_small(face)
        or _cut_off(picture, face)
        or _too_blurred(picture, face)
    )


def wrong_view(view: str, kind: Kind) -> str | None:
    if view in FACINGS[kind]:
        return None
    if view == "not upright":
        return "Wrong view: the face is sideways or upside down. Turn the picture upright."
    if kind == "profile":
        return "Wrong view: this is a front view, not a profile. Photograph the side of the head."
    return "Wrong view: this is a profile, not a front view. Have the patient face the camera."


def _may_be_an_xray(picture: Picture, face: Face) -> bool:
    """The head sees a doubtful face in most skulls, and a sure one in a black-and-white photo."""
    upright = max(face.views[view] for views in FACINGS.values() for view in views)
    if face.confidence * upright >= _SURE_IN_GREY:
        return False
    pixels = np.asarray(picture.image.resize((32, 32)))
    return bool(np.ptp(pixels, axis=-1).mean() < _FAINTEST_COLOUR)


def _too_small(face: Face) -> str | None:
    if face.box.width >= LEAST_FACE_PIXELS:
        return None
    return (
        f"The face is too small: {int(face.box.width)} pixels wide, and {LEAST_FACE_PIXELS} are "
        "needed. Use the full-size original, or move closer."
    )


def _cut_off(picture: Picture, face: Face) -> str | None:
    _, chin_y = face.landmarks["chin"]
    if chin_y + _ROOM_UNDER_CHIN * face.box.width > picture.frame.bottom:
        return "The chin is cut off. Include the whole chin and the neck."
    inner = face.box.squared(0.8)
    if not (picture.frame.encloses(inner) and picture.frame.holds(*face.landmarks["nose_tip"])):
        return "Part of the face is cut off. Include the whole head and the neck."
    return None


def _too_blurred(picture: Picture, face: Face) -> str | None:
    if face_blur(picture, face) <= MOST_BLUR:
        return None
    return "The face is too blurred. Take the photo again, in focus and in good light."


def face_blur(picture: Picture, face: Face) -> float:
    # The picture's own border would count as a sharp edge.
    box = face.box.overlap(picture.frame) or face.box
    person = Silhouette(face.window, face.person).mask(box, sharpness.SIDE)
    return sharpness.blur_width(picture.cut(box, sharpness.SIDE), person)
