"""Listing a data folder, whatever it holds."""

import os

import pytest

from rewardtune.search_service.views import folders
from rewardtune.trainer.errors import InputError
from rewardtune.trainer.storage.allowed_paths import AllowedPaths


def listed(root, path="", containing=""):
    return folders.list_folder(AllowedPaths.inside([root]), root / path, containing)


def names(folder):
    return [entry.name for entry in folder.entries]


def test_only_what_could_be_imported_is_listed_and_folders_come_first(tmp_path):
    for name in ("a.csv", "B.json", ".hidden", "xray.PNG", os.fsdecode(b"caf\xe9.csv")):
        (tmp_path / name).touch()
    (tmp_path / "z é/deep").mkdir(parents=True)
    (tmp_path / "shortcut").symlink_to(tmp_path / "z é/deep")
    (tmp_path / "broken").symlink_to("nothing")
    (tmp_path / "loop").symlink_to("loop")
    assert names(listed(tmp_path)) == ["shortcut", "z é", "a.csv", "B.json"]
    assert listed(tmp_path, "shortcut").parent == str(tmp_path)
    for path in ("a.csv", "nothing", "loop", "a\0b"):
        with pytest.raises(InputError):
            listed(tmp_path, path)


def test_a_huge_folder_is_cut_and_can_be_searched(tmp_path, monkeypatch):
    for number in range(folders.MOST_LISTED + 1):
        (tmp_path / f"Report-{number:03}.xml").touch()
    whole, found = listed(tmp_path), listed(tmp_path, containing="report-200")
    assert (len(whole.entries), whole.is_cut, whole.layout) == (folders.MOST_LISTED, True, "Open-i")
    assert (names(found), found.is_cut) == (["Report-200.xml"], False)
    monkeypatch.setattr(folders, "MOST_READ", 5)
    part = listed(tmp_path)
    assert (len(part.entries), part.is_cut, part.layout) == (5, True, None)
