"""No picture that is trained on is held out."""

import shutil

import pytest
from PIL import Image

from rewardtune.trainer.errors import InputError
from tests.trainer.data.made_up import as_csv, look, manifest_rows, picture, save_dicom


@pytest.fixture
def rows(tmp_path):
    return manifest_rows(tmp_path)


@pytest.fixture
def read(tmp_path, rows):
    """With a seed, the manifest has no split."""

    def read(seed=None):
        written = [{k: v for k, v in row.items() if seed is None or k != "split"} for row in rows]
        (tmp_path / "studies.csv").write_text(as_csv(written))
        return look(tmp_path / "studies.csv", split_seed=seed or 0)

    return read


def splits(selection):
    return {each.study.id: each.split for each in selection.kept}


def test_a_given_split_loses_its_held_out_copies_and_lists_them(rows, read, tmp_path):
    before = splits(read())
    shutil.copy(tmp_path / rows[0]["lateral"], tmp_path / rows[14]["frontal"])
    save_dicom(tmp_path / rows[19]["lateral"], picture(3, "lateral"), 8)
    selection = read()
    assert [(each.study, each.reason, each.detail) for each in selection.left_out] == [
        ("s15", "picture in training", "the training study s1 has the same picture"),
        ("s20", "picture in training", "the training study s3 has the same picture"),
    ]
    assert splits(selection) == {name: before[name] for name in before.keys() - {"s15", "s20"}}
    assert selection.report.left_out == {"picture in training": 2}
    assert selection.report.images_in_training == {"val": 0, "test": 0}


def test_a_given_split_that_is_all_copies_is_refused_with_the_cause(rows, read):
    rows[14]["frontal"] = rows[15]["frontal"] = rows[0]["frontal"]
    with pytest.raises(InputError, match=r"split val.* 2 left out for picture in training"):
        read()


def test_a_seeded_split_keeps_studies_that_share_pictures_together(rows, read):
    # A chain: s1 and s3 share a picture, s3 and s4 a patient, s4 and s5 another picture.
    rows[2]["frontal"], rows[4]["lateral"] = rows[0]["frontal"], rows[3]["lateral"]
    for seed in range(12):
        found = splits(read(seed))
        assert len({found[f"s{number}"] == "train" for number in range(1, 7)}) == 1
        assert (len(found), len(set(found.values()))) == (20, 3)
        rows.reverse()
        assert splits(read(seed)) == found


def test_a_seeded_split_that_holds_no_training_picture_out_is_the_released_one(rows, read):
    held_out = {
        "s9": "val",
        "s10": "val",
        "s11": "test",
        "s12": "test",
        "s17": "test",
        "s18": "test",
    }
    assert {name: split for name, split in splits(read(0)).items() if split != "train"} == held_out
    training = [row for row in rows if row["id"] not in held_out]
    for row in training:
        row["lateral"] = training[0]["lateral"]
    assert {name: split for name, split in splits(read(0)).items() if split != "train"} == held_out


def test_patients_who_all_share_a_picture_cannot_be_split(rows, read):
    for row in rows:
        row["lateral"] = rows[0]["lateral"]
    with pytest.raises(InputError, match="three patients who share no picture, and there are 1"):
        read(0)


@pytest.mark.parametrize("seed", [None, 0])
def test_a_blank_stand_in_for_a_view_joins_no_studies(rows, read, tmp_path, seed):
    before = splits(read(seed))
    for row in rows:
        Image.new("L", (8, 8), 90).save(tmp_path / row["lateral"])
    assert splits(read(seed)) == before
