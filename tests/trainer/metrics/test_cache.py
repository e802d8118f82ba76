import subprocess
import sys

import numpy as np
import pytest

from rewardtune.trainer.errors import InputError
from rewardtune.trainer.metrics.meteor.cache import load_or_build

SLOW_BUILDER = """
import pathlib, sys, time, numpy
from rewardtune.trainer.metrics.meteor.cache import load_or_build

def build():
    print("built")
    time.sleep(0.5)
    return {"values": numpy.arange(5)}

print("ready", flush=True)
input()
print(load_or_build(pathlib.Path(sys.argv[1]), "shared", build)["values"].sum())
"""


def build():
    return {"values": np.arange(5)}


def test_processes_that_start_together_build_once(tmp_path):
    command = [sys.executable, "-c", SLOW_BUILDER, tmp_path / "new"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as one, subprocess.Popen(command, **pipes) as other:
        assert one.stdout.readline() == other.stdout.readline() == "ready\n"
        for process in (one, other):
            print(file=process.stdin, flush=True)
        assert sorted([one.stdout.read(), other.stdout.read()]) == ["10\n", "built\n10\n"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[:100],
        lambda content: bytes(len(content)),
        lambda content: content.replace(np.int64(3).tobytes(), np.int64(9).tobytes()),
    ],
)
def test_a_damaged_file_is_rebuilt(tmp_path, damage):
    load_or_build(tmp_path, "table", build)
    (path,) = tmp_path.glob("*.npz")
    path.write_bytes(damage(path.read_bytes()))
    assert load_or_build(tmp_path, "table", build)["values"].tolist() == [0, 1, 2, 3, 4]
    assert load_or_build(tmp_path, "table", pytest.fail)["values"].tolist() == [0, 1, 2, 3, 4]


def test_damage_to_any_header_changes_no_table(tmp_path):
    """Long enough that the archive's own checksum is not reached if fewer values are read."""
    arrays = {"first": np.zeros(9999, np.int8), "second": np.ones(1, np.int8)}
    load_or_build(tmp_path, "table", lambda: arrays)
    (path,) = tmp_path.glob("*.npz")
    whole = path.read_bytes()
    for place in (*range(200), *range(-150, 0)):
        damaged = bytearray(whole)
        damaged[place] ^= 1
        path.write_bytes(damaged)
        np.testing.assert_equal(load_or_build(tmp_path, "table", lambda: arrays), arrays)


def test_a_folder_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=r"cannot keep METEOR's tables in .*file"):
        load_or_build(tmp_path / "file", "table", build)
