from io import BytesIO

from PIL import Image, ImageOps

from osascreen.images.twins import find_twins, fingerprint


def resaved(image, side, quality):
    file = BytesIO()
    image.resize((side, side)).save(file, "JPEG", quality=quality)
    return Image.open(file)


def test_copies_are_paired_and_different_photos_are_not(shared):
    paths = sorted((shared / "faces").glob("*/*.jpg"))
    prints = {row: fingerprint(Image.open(path)) for row, path in enumerate(paths)}
    originals = range(0, len(paths), 7)
    for row in originals:
        side, quality = [(405, 75), (200, 30), (1000, 20)][row % 3]
        prints[1000 + row] = fingerprint(resaved(Image.open(paths[row]), side, quality))
    prints[2000] = fingerprint(ImageOps.mirror(Image.open(paths[100])))
    assert set(find_twins(prints)) == {(row, 1000 + row) for row in originals} | {(100, 2000)}


def test_two_people_far_off_in_one_room_are_not_paired(shared):
    prints = {}
    for row, path in enumerate(sorted((shared / "faces" / "left").glob("*.jpg"))[:20]):
        room = Image.linear_gradient("L").resize((1000, 750)).convert("RGB")
        room.paste(Image.open(path).resize((250, 250)), (400, 300))
        prints[row] = fingerprint(room)
    assert find_twins(prints) == []
