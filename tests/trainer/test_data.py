import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image

from tests.trainer.conftest import DEMO, ignore
from trainer.data.build import build_dataset
from trainer.data.dataset import load_dataset
from trainer.data.features import read_image
from trainer.data.sources import read_studies
from trainer.data.studies import study_images
from trainer.data.synthetic import draw_phantoms
from trainer.data.text import tokenise
from trainer.errors import InputError
from trainer.evaluation import measure


@pytest.fixture
def source(tmp_path):
    draw_phantoms(tmp_path / "source", studies=12)
    return tmp_path / "source"


def edit(source, change):
    file = source / "annotation.json"
    annotation = json.loads(file.read_text())
    change(annotation)
    file.write_text(json.dumps(annotation))


def build(source, folder, **settings):
    return build_dataset(source, None, replace(DEMO.data, **settings), folder, ignore)


@pytest.mark.parametrize(
    ("report", "words"),
    [
        ("Lungs clear.  No effusion", "lungs clear . no effusion ."),
        ("1. Clear lungs.. 2. X-ray, (stable).", "clear lungs . x-ray stable ."),
        ("Fracture of rib 7. None.\r\nXXXX seen.", "fracture of rib 7 . none . xxxx seen ."),
        ("A 1.5\u00a0cm nodule.", "a 15 cm nodule ."),
        ("<b>Clear</b> lungs.<BR/>Nodule <5 mm <end>", "clear lungs . nodule 5 mm ."),
    ],
)
def test_tokenising(report, words):
    assert tokenise(report, "keep") == words.split()
    assert tokenise(report, "strip") == words.replace(".", "").split()


def test_a_folder_and_its_annotation_file_read_alike(source, tmp_path):
    studies = read_studies(source, None)
    assert [study.split for study in studies] == ["train"] * 8 + ["val"] * 2 + ["test"] * 2
    assert read_studies(source / "annotation.json", source / "images") == studies


def test_a_file_saved_on_windows_reads_alike(source):
    studies, file = read_studies(source, None), source / "annotation.json"
    file.write_text(file.read_text().replace("/", "\\\\"), encoding="utf-8-sig")
    assert read_studies(source, None) == studies


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda a: a.pop("test"), '"test" must be a list'),
        (lambda a: a["val"].clear(), '"val" must be a list of at least two'),
        (lambda a: a["val"].insert(0, "text"), 'study 1 of "val": it must be an object'),
        (lambda a: a["train"][2].pop("id"), 'study 3 of "train": "id"'),
        (lambda a: a["train"][0].update(report=None), '"report" must be text'),
        (lambda a: a["train"][0].update(report=" . "), "at least one word"),
        (lambda a: a["train"][0].update(image_path=[]), '"image_path" must be'),
        (lambda a: a["train"][0].update(image_path=["gone.png"]), "no image at .*gone.png"),
        (lambda a: a["train"][0].update(split="test"), "says 'test'"),
        (lambda a: a["test"].append(a["train"][0]), r"occurs 2 times \(in train, test\)"),
    ],
)
def test_a_bad_annotation_is_refused_with_its_cause(source, change, cause):
    edit(source, change)
    with pytest.raises(InputError, match=cause):
        read_studies(source, None)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b'{"train": [', "not valid JSON"), (b"\x89PNG", "not valid JSON"), (b"[]", "an object")],
)
def test_a_file_of_another_kind_is_refused(source, content, cause):
    (source / "annotation.json").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_studies(source, None)


def test_missing_paths_are_named(source):
    with pytest.raises(InputError, match=r"cannot read .*other\.json"):
        read_studies(source / "other.json", None)
    with pytest.raises(InputError, match=r"no folder of images at .*pictures"):
        read_studies(source, source / "pictures")


def test_an_unreadable_image_is_named(source, tmp_path):
    (source / "images/phantom-0003/lateral.jpg").write_text("not a picture")
    with pytest.raises(InputError, match=r"cannot read the image .*phantom-0003"):
        build(source, tmp_path / "dataset")


def test_grey_colour_and_16_bit_images_read_alike(tmp_path):
    grey = np.arange(256, dtype=np.uint8).reshape(16, 16)
    Image.fromarray(grey).save(tmp_path / "grey.png")
    Image.fromarray(grey).convert("RGBA").save(tmp_path / "colour.png")
    Image.fromarray(grey.astype(np.uint16) * 257).save(tmp_path / "deep.png")
    expected = read_image(tmp_path / "grey.png")
    assert (expected.min(), expected.max()) == (0, 1)
    for name in ("colour.png", "deep.png"):
        torch.testing.assert_close(read_image(tmp_path / name), expected)


def test_the_content_id_follows_content_and_settings_but_not_paths(source, tmp_path):
    original = build(source, tmp_path / "a").content_id
    moved = shutil.move(source, tmp_path / "moved")
    assert build(moved, tmp_path / "b").content_id == original

    others = [build(moved, tmp_path / "c", punctuation="strip").content_id]
    edit(moved, lambda a: a["val"][0].update(report="Heart size normal."))
    others.append(build(moved, tmp_path / "d").content_id)
    shutil.copy(moved / "images/phantom-0000/frontal.jpg", moved / "images/phantom-0001")
    others.append(build(moved, tmp_path / "e").content_id)
    assert len({original, *others}) == 4


def test_vocabulary_and_feature_statistics_come_from_training_alone(source, tmp_path):
    edit(source, lambda a: a["val"][0].update(report="Unheard heart."))
    edit(source, lambda a: a.pop("synthetic"))
    assert not build(source, tmp_path / "dataset", regions=2).synthetic
    data = load_dataset(tmp_path / "dataset")
    validation = data.splits["val"]

    assert validation.reports[0] == "unheard heart ."
    assert data.text(validation.targets(torch.tensor([0]), 2).cpu().numpy()) == ["<unk> heart"]
    features = data.splits["train"].features(torch.arange(8)).float()
    assert features.shape == (8, 4, 512)
    assert features.mean((0, 1)).abs().max() < 0.01
    assert features.std((0, 1), correction=0).median() == pytest.approx(1, abs=0.01)


def test_a_single_image_stands_for_both_views(source, tmp_path):
    edit(source, lambda a: [study["image_path"].pop() for study in a["train"]])
    build(source, tmp_path / "dataset")
    features = load_dataset(tmp_path / "dataset").splits["train"].features(torch.arange(8))
    torch.testing.assert_close(*features.chunk(2, dim=2))


def test_the_summary_of_the_phantoms(dataset):
    summary, data = dataset.summary, load_dataset(dataset.folder)
    assert summary.synthetic
    assert summary.studies == {"train": 420, "val": 90, "test": 90}

    validation = data.splits["val"]
    scores = {
        report: measure(validation, data.tokens([report] * len(validation))).score
        for report in set(data.splits["train"].reports)
    }
    constant = summary.constant_report
    assert scores[constant.text] == pytest.approx(max(scores.values()))
    assert constant.validation.score == scores[constant.text]
    assert constant.test.image_gain == 0


def test_the_images_of_a_study(dataset):
    images = study_images(dataset.folder, "phantom-0007")
    assert [image.name for image in images if image.is_file()] == ["frontal.jpg", "lateral.jpg"]
    with pytest.raises(InputError, match="no study 'nobody'"):
        study_images(dataset.folder, "nobody")


def test_iu_xray_has_r2gens_split(real_data):
    splits = [study.split for study in read_studies(real_data / "iu_xray", None)]
    assert [splits.count(split) for split in ("train", "val", "test")] == [2069, 296, 590]
