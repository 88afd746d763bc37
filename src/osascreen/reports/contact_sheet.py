"""The page on which a person checks every crop by eye."""

from collections.abc import Sequence
from typing import Protocol

from osascreen.reports.page import render


class Photo(Protocol):
    """What the page shows of one photo or X-ray."""

    @property
    def image(self) -> str: ...
    @property
    def problem(self) -> str | None: ...
    @property
    def facing(self) -> str | None: ...
    @property
    def given(self) -> str | None: ...
    @property
    def caution(self) -> str | None: ...
    @property
    def original_jpeg(self) -> bytes | None: ...
    @property
    def crop_jpeg(self) -> bytes | None: ...


def contact_sheet(kind: str, photos: Sequence[Photo]) -> str:
    """Each image beside its crop, with the refused ones first."""
    return render(
        "contact_sheet.html",
        kind=kind,
        refused=[photo for photo in photos if photo.problem],
        cropped=[photo for photo in photos if not photo.problem],
    )
