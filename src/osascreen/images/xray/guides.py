"""What the user says about where an X-ray's anatomy is."""

from dataclasses import dataclass, field
from pathlib import Path

from osascreen.images.geometry import Box
from osascreen.images.given_boxes import GivenBoxes, read_boxes


@dataclass(frozen=True)
class Guide:
    """For one X-ray, in pixels of the original. Whatever is given replaces what we find."""

    box: Box | None = None
    facing: str | None = None
    landmarks: dict[str, tuple[float, float]] = field(default_factory=dict)


@dataclass(frozen=True)
class Guides:
    boxes: GivenBoxes

    def find(self, image: Path) -> Guide:
        given = self.boxes.find(image)
        return Guide(given.box, given.facing) if given else Guide()


def read_guides(boxes: Path | None = None) -> Guides:
    """Read a table like `crops.csv`."""
    return Guides(read_boxes(boxes))
