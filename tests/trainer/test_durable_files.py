"""A power cut keeps only what was synced, so the order of syncs and renames is what is tested."""

import errno
import os
import stat

import pytest

from rewardtune.trainer.storage.files import write_json


@pytest.fixture
def syncs(monkeypatch, tmp_path):
    """For each sync: the inode, its size if it is a file, and whether result.json was in place."""
    seen, fsync = [], os.fsync

    def note(descriptor):
        status = os.fstat(descriptor)
        size = status.st_size if stat.S_ISREG(status.st_mode) else None
        seen.append((status.st_ino, size, any(tmp_path.rglob("result.json"))))
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", note)
    return seen


def fail_to_sync(monkeypatch, is_kind, number):
    def fsync(descriptor):
        if is_kind(os.fstat(descriptor).st_mode):
            raise OSError(number, os.strerror(number))

    monkeypatch.setattr(os, "fsync", fsync)


def test_content_is_synced_before_it_is_named_and_new_folders_after(tmp_path, syncs):
    target = tmp_path / "models" / "trial" / "result.json"
    write_json(target, [1, 2])
    folders = [(folder.stat().st_ino, None, True) for folder in target.parents[:3]]
    assert syncs == [(target.stat().st_ino, len("[1, 2]"), False), *folders]


def test_a_file_that_may_be_lost_waits_for_no_disk(tmp_path, syncs):
    write_json(tmp_path / "progress.json", 1, durable=False)
    assert ((tmp_path / "progress.json").read_text(), syncs) == ("1", [])


def test_content_that_the_disk_refuses_late_replaces_nothing(tmp_path, monkeypatch):
    write_json(tmp_path / "result.json", "old")
    fail_to_sync(monkeypatch, stat.S_ISREG, errno.ENOSPC)
    with pytest.raises(OSError, match="No space"):
        write_json(tmp_path / "result.json", "new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ['"old"']


def test_a_file_system_that_cannot_sync_folders_is_written_to(tmp_path, monkeypatch):
    fail_to_sync(monkeypatch, stat.S_ISDIR, errno.EINVAL)
    write_json(tmp_path / "result.json", 1)
    assert (tmp_path / "result.json").read_text() == "1"
