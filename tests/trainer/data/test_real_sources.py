"""IU X-Ray's real text and pictures, in each of the layouts in which it is published."""

import csv
import json
import re
import tarfile

import pytest

from rewardtune.trainer.data.text import tokenise
from tests.trainer.data.made_up import look


@pytest.fixture(scope="module")
def linked(real_data, tmp_path_factory):
    """The images under Kaggle's names and under Open-i's, each beside its reports."""
    kaggle, open_i = (tmp_path_factory.mktemp(name) for name in ("kaggle", "open-i"))
    archive = real_data / "iu_xray_openi/NLMCXR_reports.tar.gz"
    (open_i / archive.name).symlink_to(archive)
    for table in (real_data / "iu_xray_kaggle").iterdir():
        (kaggle / table.name).symlink_to(table)
    with tarfile.open(archive) as reports:
        xml = "".join(reports.extractfile(m).read().decode() for m in reports if m.isfile())
    found = re.findall(r'<parentImage id="(CXR(\d+)_[^"]*?(IM-[^"]+))"', xml)
    open_i_names = {f"{uid}_{rest}.dcm.png": f"{whole}.png" for whole, uid, rest in found}
    (kaggle / "images/images_normalized").mkdir(parents=True)
    with (real_data / "iu_xray/image_sources.csv").open() as rows:
        sources = {row["kaggle_filename"]: row["image_path"] for row in csv.DictReader(rows)}
    for name, path in sources.items():
        for link in (kaggle / "images/images_normalized" / name, open_i / open_i_names[name]):
            link.symlink_to(real_data / "iu_xray/images" / path)
    return kaggle, open_i


def test_kaggle_and_open_i_agree_on_the_studies_they_share(linked, real_data):
    selections = [look(folder, image_side=224) for folder in linked]
    assert [each.report.listed for each in selections] == [3851, 3955]
    assert selections[1].report.left_out["no image"] == 104
    kaggle, open_i = ({each.study.id: each for each in found.kept} for found in selections)
    shared = kaggle.keys() & open_i.keys()
    assert len(shared) == len(kaggle) == len(open_i) == 3229

    def agreeing(part):
        return sum(part(kaggle[name]) == part(open_i[name]) for name in shared) / len(shared)

    assert agreeing(lambda each: each.study.report) == 1
    assert agreeing(lambda each: each.split) == 1
    assert agreeing(lambda each: each.seen.digests) >= 3227 / 3229

    published = json.loads((real_data / "iu_xray/annotation_hremrg.json").read_text())
    for entry in published["test"]:
        if study := kaggle.get(entry["id"].partition("_")[0]):
            assert study.study.report.replace(" .", "").split() == tokenise(
                entry["report"], "strip"
            )


def test_r2gens_annotation_keeps_its_split_and_its_views(real_data):
    selection = look(real_data / "iu_xray")
    assert selection.report.studies == {"train": 2069, "val": 296, "test": 590}
    assert selection.report.reports_in_training["test"] >= 274
    assert {tuple(path.name for path in each.paths) for each in selection.kept} == {
        ("0.png", "1.png")
    }
