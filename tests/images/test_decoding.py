import struct
from io import BytesIO

import numpy as np
import pillow_heif
import pytest
from PIL import ExifTags, Image, ImageCms, ImageFile, ImageOps

from osascreen.images.decoding import decode
from osascreen.images.files import UnusableImageError, read_file
from osascreen.images.geometry import Box

QUARTERS = np.array([[[220, 40, 40], [40, 200, 60]], [[30, 60, 210], [230, 220, 90]]], np.uint8)


def card(width=96, height=64):
    return Image.fromarray(QUARTERS).resize((width, height), Image.Resampling.NEAREST)


def saved(image, file_format, **options):
    file = BytesIO()
    image.save(file, file_format, **options)
    return file.getvalue()


def turned(orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return exif.tobytes()


def difference(image, other):
    return np.abs(np.asarray(image, dtype=float) - np.asarray(other)).mean()


@pytest.mark.parametrize("file_format", ["JPEG", "PNG", "TIFF", "WEBP", "BMP", "HEIF"])
def test_every_format_gives_the_same_picture(file_format):
    assert difference(decode(saved(card(), file_format)).image, card()) < 6


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("file_format", ["JPEG", "PNG", "TIFF", "WEBP", "HEIF"])
def test_exif_rotation_is_applied_once(file_format, orientation):
    upright = ImageOps.exif_transpose(
        Image.open(BytesIO(saved(card(), "PNG", exif=turned(orientation))))
    )
    picture = decode(saved(card(), file_format, exif=turned(orientation)))
    assert picture.frame == Box(0, 0, *upright.size)
    assert difference(picture.image, upright) < 6


@pytest.mark.parametrize("file_format", ["JPEG", "BMP"])
def test_large_photo_is_held_small_but_addressed_in_its_own_pixels(file_format):
    picture = decode(saved(card(4032, 3024), file_format))
    assert picture.image.size == (2016, 1512)
    assert picture.frame == Box(0, 0, 4032, 3024)
    corner = picture.cut(Box(2100, 1600, 3100, 2600), 8)
    assert difference(corner, QUARTERS[1, 1]) < 3


def test_large_turned_photo_has_its_upright_size():
    picture = decode(saved(card(4032, 3024), "JPEG", exif=turned(6)))
    assert picture.frame == Box(0, 0, 3024, 4032)


@pytest.mark.parametrize("bits", [12, 16])
@pytest.mark.parametrize("file_format", ["PNG", "TIFF"])
def test_deep_greys_are_scaled_and_not_clipped(file_format, bits):
    ramp = np.tile(np.linspace(0, 1, 64), (8, 1))
    deep = Image.fromarray((ramp * (2**bits - 1)).astype(np.uint16))
    assert difference(decode(saved(deep, file_format)).image, 255 * ramp[..., None]) < 1


def test_cmyk_keeps_its_colours():
    assert difference(decode(saved(card().convert("CMYK"), "JPEG")).image, card()) < 6


def test_transparent_parts_become_white():
    image = card().convert("RGBA")
    image.paste((0, 0, 0, 0), (0, 0, 48, 32))
    result = decode(saved(image, "PNG")).image
    assert result.getpixel((5, 5)) == (255, 255, 255)
    assert result.getpixel((90, 60)) == tuple(QUARTERS[1, 1])


@pytest.mark.parametrize(
    "profile",
    [b"not a profile", ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()],
)
def test_colour_profile_neither_spoils_the_picture_nor_stays_with_it(profile):
    image = decode(saved(card(), "PNG", icc_profile=profile, exif=turned(1))).image
    assert difference(image, card()) < 1
    assert image.info == {}


@pytest.mark.parametrize(
    "content",
    [b"", b"id,age\n1,50\n", saved(card(600, 600), "JPEG")[:2000], saved(card(), "GIF")],
    ids=["empty", "text", "truncated", "another format"],
)
def test_damaged_file_is_refused(content):
    with pytest.raises(UnusableImageError, match="damaged"):
        decode(content)


@pytest.mark.parametrize("side", [11_500, 14_000])
def test_oversized_picture_is_refused(side):
    with pytest.raises(UnusableImageError, match="too large"):
        decode(saved(Image.new("1", (side, side)), "PNG"))


def with_size(file_format, side):
    """A small file whose header claims a large picture."""
    content = saved(card(64, 64), file_format, lossless=True)
    mark, skip, size = {
        "JPEG": (b"\xff\xc0", 5, struct.pack(">HH", side, side)),
        "BMP": (b"BM", 18, struct.pack("<ii", side, side)),
        "WEBP": (b"VP8L", 9, struct.pack("<I", (side - 1) * (1 + 2**14))),
        "HEIF": (b"ispe", 8, struct.pack(">II", side, side)),
        "TIFF": (b"\0\1\4\0", 8, struct.pack("<IHHII", side, 257, 4, 1, side)),
    }[file_format]
    at = content.index(mark) + skip
    return content[:at] + size + content[at + len(size) :]


@pytest.mark.parametrize("file_format", ["JPEG", "TIFF", "WEBP", "BMP", "HEIF"])
def test_oversized_picture_is_refused_by_its_header_alone(file_format):
    with pytest.raises(UnusableImageError, match="too large"):
        decode(with_size(file_format, 11_500))


def test_lack_of_memory_is_not_blamed_on_the_file(monkeypatch):
    def exhausted(image):
        raise MemoryError

    monkeypatch.setattr(ImageFile.ImageFile, "load_prepare", exhausted)
    with pytest.raises(UnusableImageError, match="free memory"):
        decode(saved(card(), "PNG"))


@pytest.mark.parametrize("after", [b"", b"what a phone appends, such as a moment of video"])
def test_heic_in_tiles_is_read_only_if_it_is_whole(after):
    content = saved(card(256, 256), "HEIF", tile_size=128)
    assert difference(decode(content + after).image, card(256, 256)) < 6
    with pytest.raises(UnusableImageError, match="damaged"):
        decode(content[:-10])


def test_heic_gives_its_primary_picture_and_no_thumbnail():
    others = {"append_images": [card(300, 200)], "primary_index": 1, "thumbnails": [64]}
    content = saved(Image.new("RGB", (64, 64)), "HEIF", save_all=True, **others)
    assert difference(decode(content).image, card(300, 200)) < 6


@pytest.mark.parametrize(("mode", "colour"), [("RGBA;16", 1), ("RGBa;16", 0.5)])
def test_deep_heic_is_scaled_and_laid_on_white(mode, colour):
    half_seen = np.dstack([colour * np.asarray(card()), np.full((64, 96), 127.5)])
    file = BytesIO()
    pillow_heif.encode(mode, (96, 64), (257 * half_seen).astype("<u2").tobytes(), file)
    assert difference(decode(file.getvalue()).image, np.asarray(card()) / 2 + 127.5) < 6


@pytest.mark.parametrize(("primaries", "stored"), [(12, (234, 51, 35)), (9, (208, 74, 34))])
def test_heic_with_wide_colours_and_no_icc_profile_is_brought_to_srgb(primaries, stored):
    """`stored` is the red of sRGB in Display P3 and in BT.2020."""
    codes = {"color_primaries": primaries, "transfer_characteristics": 13}
    image = decode(saved(Image.new("RGB", (64, 64), stored), "HEIF", **codes)).image
    assert difference(image, (255, 0, 0)) < 4


def test_heic_in_hdr_is_refused_and_not_washed_out():
    with pytest.raises(UnusableImageError, match="HDR"):
        decode(saved(card(), "HEIF", color_primaries=9, transfer_characteristics=16))


def test_oversized_file_is_refused_unread(tmp_path):
    with (tmp_path / "film.jpg").open("wb") as file:
        file.truncate(300_000_000)
    with pytest.raises(UnusableImageError, match="300 MB"):
        read_file(tmp_path / "film.jpg")


@pytest.mark.parametrize(("name", "words"), [("absent.jpg", "not found"), (".", "folder")])
def test_path_that_is_no_file_is_refused(tmp_path, name, words):
    with pytest.raises(UnusableImageError, match=words):
        read_file(tmp_path / name)
