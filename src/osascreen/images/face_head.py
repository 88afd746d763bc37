"""The fitted head that sees faces, and how its answers are read."""

from dataclasses import dataclass
from functools import cache

import torch
from safetensors.torch import load
from torch import Tensor
from torch.nn import functional

from osascreen.images.backbone_weights import WIDTH
from osascreen.images.faces import LANDMARKS, VIEWS, Face, fitted_head
from osascreen.images.geometry import Box
from osascreen.images.heads import PatchHead, elect, landmark_votes, patch_centres

BLOCKS = (3, 9)
"""An early block of the backbone for edges, and a late one for meaning."""
MASK_CELLS = 7
"""Each patch marks the person on this many cells a side."""

_OUTPUTS = {
    "face": 1,
    "view": len(VIEWS),
    "centre": 2,  # from the patch, in face widths
    "width": 1,  # the log of the face's width in patches
    "landmarks": 3 * len(LANDMARKS),
    "person": MASK_CELLS**2,
}
_LEAST_VOTE = 0.3
_MOST_FACES = 4


def new_head() -> PatchHead:
    """The head before fitting."""
    return PatchHead(WIDTH * len(BLOCKS), _OUTPUTS)


@cache
def shipped_head() -> PatchHead:
    """The head that `scripts/fit_face_heads.py` fitted."""
    head = new_head()
    head.load_state_dict(load(fitted_head()))
    return head.eval().requires_grad_(False)


def person_logits(output: Tensor) -> Tensor:
    """Lay the cells of all patches out as one map."""
    return functional.pixel_shuffle(output.movedim(-1, -3), MASK_CELLS).squeeze(-3)


def near(centre: Tensor, width: Tensor, grid: int) -> Tensor:
    """The patches that may vote on the landmarks of a face, whose place is given in patches."""
    distance = (patch_centres(grid) - centre[..., None, None, :]).abs().amax(-1)
    return distance <= width[..., None, None] + 1


@dataclass(frozen=True)
class Look:
    """What the head saw in one square window of a picture."""

    window: Box
    answers: dict[str, Tensor]

    def faces(self) -> list[Face]:
        """Gather patches that vote for the same place into faces, the surest first."""
        strength = self.answers["face"].sigmoid().flatten()
        grid = len(self.answers["face"])
        patches = patch_centres(grid).flatten(0, 1)
        widths = self.answers["width"].exp().flatten()
        centres = patches + self.answers["centre"].flatten(0, 1) * widths[:, None]
        undecided = strength > _LEAST_VOTE
        faces: list[Face] = []
        while undecided.any() and len(faces) < _MOST_FACES:
            leader = (strength * undecided).argmax()
            agree = undecided & ((centres - centres[leader]).norm(dim=1) < 0.6 * widths[leader])
            shares = functional.normalize(agree * strength**2, p=1, dim=0)
            centre, width = shares @ centres, shares @ widths
            faces.append(self._face(centre, width, shares, float(shares @ strength)))
            undecided &= ~agree & ((patches - centre).abs().amax(1) > 0.7 * width)
        return faces

    def unseen_face(self, box: Box) -> Face:
        """The head's best guess about a face in `box`, where it saw none."""
        grid = len(self.answers["face"])
        place = box.within(self.window, grid)
        shares = self.answers["face"].flatten().softmax(0)
        return self._face(torch.tensor(place.centre), torch.tensor(place.width), shares, 0.0)

    def _face(self, centre: Tensor, width: Tensor, shares: Tensor, confidence: float) -> Face:
        grid = len(self.answers["face"])
        views = shares @ self.answers["view"].flatten(0, 1).softmax(-1)
        points = elect(*landmark_votes(self.answers["landmarks"], near(centre, width, grid)))
        (x, y), *landmarks = self.window.place(
            torch.vstack([centre, points]).numpy() / grid
        ).tolist()
        return Face(
            box=Box.square(x, y, float(width) / grid * self.window.width),
            confidence=confidence,
            views=dict(zip(VIEWS, views.tolist(), strict=True)),
            landmarks={name: (x, y) for name, (x, y) in zip(LANDMARKS, landmarks, strict=True)},
            window=self.window,
            person=person_logits(self.answers["person"]).sigmoid().numpy(),
        )
