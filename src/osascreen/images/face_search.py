"""Finding the faces in a picture: a wide look for candidates, then a close look at each."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from osascreen.images.backbone import Backbone
from osascreen.images.decoding import Picture
from osascreen.images.face_head import BLOCKS, Look, shipped_head
from osascreen.images.faces import LOOK_SIDE, Face
from osascreen.images.geometry import Box

_MARGIN = 1.15
"""A close look covers this much more than the crop, as the head's close scenes did."""
_LEAST_CONFIDENCE = 0.8
_MOST_CLOSE_LOOKS = 3
_PART = 0.6


@dataclass(frozen=True)
class FaceSearch:
    picture: Picture
    backbone: Backbone

    def look(self, window: Box) -> Look:
        pixels = np.asarray(self.picture.cut(window, LOOK_SIDE))[None]
        answers = shipped_head()(self.backbone.patches(pixels, BLOCKS).cpu())
        return Look(window, {name: answer[0] for name, answer in answers.items()})

    def faces(self, overview: Look) -> list[Face]:
        """Every face that holds up under a close look, the largest first."""
        faces = self._confirmed(overview.faces())
        if not faces:
            looks = (self.look(part) for part in _parts(self.picture.frame))
            faces = self._confirmed([face for look in looks for face in look.faces()])
        return sorted(faces, key=lambda face: -face.box.width)

    def face_in(self, box: Box) -> Face:
        """The face in a box that the user vouches for, even if the head sees none."""
        look = self.look(box.squared(_MARGIN))
        inside = [face for face in look.faces() if box.holds(*face.box.centre)]
        return max(inside, key=lambda face: face.box.width) if inside else look.unseen_face(box)

    def _confirmed(self, candidates: list[Face]) -> list[Face]:
        faces: list[Face] = []

        def is_new(face: Face) -> bool:
            return not any(known.box.holds(*face.box.centre) for known in faces)

        for candidate in filter(is_new, candidates):
            face = self._close_up(candidate)
            if face and face.confidence >= _LEAST_CONFIDENCE and is_new(face):
                faces.append(face)
        return faces

    def _close_up(self, face: Face) -> Face | None:
        """Look again until the crop fills the window without leaving it."""
        for _ in range(_MOST_CLOSE_LOOKS):
            seen = self.look(face.crop_box.squared(_MARGIN)).faces()
            same = [other for other in seen if face.box.squared(1.5).holds(*other.box.centre)]
            if not same:
                return None
            face = same[0]
            crop = face.crop_box
            if face.window.encloses(crop) and face.window.width < _MARGIN**2 * crop.width:
                break
        return face


def _parts(frame: Box) -> list[Box]:
    """Overlapping squares that cover `frame`, for a face too small to show in the whole."""
    side = _PART * max(frame.width, frame.height)
    xs, ys = (
        (side / 2, extent - side / 2) if extent > side else (extent / 2,)
        for extent in (frame.width, frame.height)
    )
    return [Box.square(x, y, side) for x, y in product(xs, ys)]
