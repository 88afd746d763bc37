import pytest

from osascreen.errors import InputError


@pytest.fixture
def photos(tmp_path):
    folder = tmp_path / "Photos"
    folder.mkdir()
    for name in ("007.JPG", "P1.heic", "2.jpg", "2.png", "3.txt"):
        (folder / name).touch()
    return folder


@pytest.mark.parametrize("typed", ["Photos/007.JPG", r"photos\007.jpg", r".\PHOTOS\007.jpg"])
def test_path_typed_on_windows_finds_the_file(read, photos, typed):
    assert read(f"id,profile photo\n1,{typed}\n")["profile_photo"].item() == str(photos / "007.JPG")


def test_path_to_no_file_is_kept_for_the_image_reader_to_report(read, values, photos):
    cohort = read("id,ceph\n1,Photos/none.jpg\n2,\n3,n/a\n")
    assert values(cohort, "cephalogram") == [str(photos / "none.jpg"), None, None]


def test_folder_is_matched_by_id(read, values, photos):
    cohort = read("id,age\n007,50\np1,50\n7,50\n2,50\n3,50\n", front_photos=photos)
    found = [str(photos / "007.JPG"), str(photos / "P1.heic"), None, None, None]
    assert values(cohort, "front_photo") == found
    assert cohort.problems["id"].tolist() == ["2"]
    assert any("for 3 of the rows" in note for note in cohort.notes)


def test_path_in_the_table_wins_over_the_folder(read, photos):
    cohort = read("id,front photo\n007,Photos/2.jpg\n", front_photos=photos)
    assert cohort["front_photo"].item() == str(photos / "2.jpg")


@pytest.mark.parametrize(
    ("text", "folder", "cause"),
    [
        ("id,age\n1,50\n", "absent", "not a folder"),
        ("age,bmi\n50,30\n", "Photos", "has no ids"),
        ("id,age\n9,50\n", "Photos", "named after a patient's id"),
    ],
)
def test_folder_that_matches_nobody_is_refused(read, photos, text, folder, cause):
    with pytest.raises(InputError, match=cause):
        read(text, profile_photos=photos.parent / folder)


def test_dicom_files_are_matched_with_or_without_a_suffix(read, values, tmp_path):
    files = [tmp_path / "x-rays" / name for name in ("a/a", "b.DCM")]
    files[0].parent.mkdir(parents=True)
    for file in files:
        file.touch()
    cohort = read("id,age\na,50\nb,60\n", cephalograms=tmp_path / "x-rays")
    assert values(cohort, "cephalogram") == list(map(str, files))


def test_ids_that_differ_in_case_do_not_share_a_file(read, values, photos):
    cohort = read("id,age\np1,50\nP1,60\n", front_photos=photos)
    assert values(cohort, "front_photo") == [None, str(photos / "P1.heic")]


def test_numbered_file_in_another_patients_folder_is_not_taken(read, values, tmp_path):
    files = [tmp_path / "x-rays" / name for name in ("7/series/2.dcm", "8/8.dcm")]
    for file in files:
        file.parent.mkdir(parents=True)
        file.touch()
    cohort = read("id,age\n2,50\n7,60\n8,70\n", cephalograms=tmp_path / "x-rays")
    assert values(cohort, "cephalogram") == [None, None, str(files[1])]
    assert cohort.problems["id"].tolist() == ["2"]


def test_two_files_are_no_problem_where_the_table_names_one(read, photos):
    assert read("id,front photo\n2,Photos/2.jpg\n", front_photos=photos).problems.empty
