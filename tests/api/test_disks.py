"""A home folder of the first release, on a disk that is read-only or full."""

import json
import shutil
from contextlib import closing

import pytest

from rewardtune.search_service.home import Home
from rewardtune.search_service.store.database import Database
from tests.support.in_process import call
from tests.support.namespaces import host
from tests.support.releases import Release, unpack


@pytest.fixture
def release(tmp_path):
    return Release("0.1.0", tmp_path)


def read_only(folder):
    return host(f"mount --bind {folder} {folder} && mount -o remount,bind,ro {folder}")


def fill(folder):
    with pytest.raises(OSError, match="No space left"), (folder / "filler").open("ab") as filler:
        filler.write(bytes(16 * 2**20))


def assert_lists_every_search(listing, release):
    statuses = {search["name"]: search["status"] for search in json.loads(listing)["searches"]}
    assert statuses == {name: search["status"] for name, search in release.printed["show"].items()}


def test_a_read_only_home_is_listed_shown_exported_and_backed_up(release, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    home, trained = release.home, release.ids["trained"]
    study, report = next(iter(release.printed["generate"][trained].items()))
    with read_only(home) as there:
        assert_lists_every_search(there.output(home, "list", "--json"), release)
        shown = json.loads(there.output(home, "show", trained, "--json"))
        there.output(home, "export", trained, tmp_path / "model")
        there.output(home, "backup", tmp_path / "home.tar")
        assert report in there.output(home, "generate", trained, *release.views(study), "--json")
        for writing in (["gc", "--yes"], ["resume", release.ids["interrupted"]]):
            assert f"Error: {home} is read-only" in there.run(home, *writing).stderr
    assert shown["best"]["score"] == release.printed["show"]["trained"]["best"]["score"]
    weights = "model.safetensors"
    assert (tmp_path / "model" / weights).read_bytes() == (release.exported / weights).read_bytes()
    restored = unpack(tmp_path / "home.tar", tmp_path / "restored")
    assert_lists_every_search(call(restored, "list", "--json").stdout, release)


def test_a_read_only_mount_reads_a_database_that_is_open_or_closed_elsewhere(release):
    home = Home(release.home)

    def name_there():
        return json.loads(there.output(home.root, "show", release.ids["table"], "--json"))["name"]

    with read_only(home.root) as there:
        with closing(Database(home.database)) as database:
            with database.write() as db:
                db.exec_driver_sql("UPDATE searches SET name = 'renamed'")
            assert name_there() == "renamed"
        assert not list(home.root.glob("*-wal"))
        assert name_there() == "renamed"


@pytest.mark.parametrize("ended", ["killed", "closed"])
def test_gc_frees_a_disk_that_has_no_byte_left(release, tmp_path, ended):
    if ended == "closed":  # Then SQLite must make its files anew.
        call(release.home, "list").check_returncode()
    (home := tmp_path / "small").mkdir()
    with host(f"mount -t tmpfs -o size=12m small {home}") as there:
        disk = there.sees(home)
        shutil.copytree(release.home, disk, dirs_exist_ok=True)
        fill(disk)
        assert_lists_every_search(there.output(home, "list", "--json"), release)
        there.output(home, "backup", tmp_path / "home.tar")
        fill(disk)
        freed = json.loads(there.output(home, "gc", "--yes", "--json"))
        assert shutil.disk_usage(disk).free >= freed["bytes"] > 0
        assert not any((disk / item["id"]).exists() for item in freed["items"])
        assert_lists_every_search(there.output(home, "list", "--json"), release)
        there.output(home, "export", release.ids["blended"], tmp_path / "model")


def test_a_backup_says_when_its_temporary_folder_has_no_room(release, tmp_path):
    (small := tmp_path / "small").mkdir()
    with host(f"mount -t tmpfs -o size=16k small {small}") as there:
        target, setting = tmp_path / "home.tar", ["env", f"TMPDIR={small}"]
        assert "Set TMPDIR" in there.run(release.home, "backup", target, before=setting).stderr
    assert not target.exists()
