"""numba's cache of compiled loops, damaged. Each `fresh` kernel starts as a new process's does."""

import errno
import runpy

import pytest
from numba import config
from numba.core.base import BaseContext
from numba.core.caching import IndexDataCacheFile

from rewardtune.trainer.metrics.compiled import kernel

CONSTANT = 0x1122334455667788


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path))
    (tmp_path / "loop.py").write_text(f"def add(x):\n    return x + {CONSTANT}\n")
    return lambda: kernel(runpy.run_path(str(tmp_path / "loop.py"), run_name=__name__)["add"])


DAMAGE = {
    "emptied": lambda content: b"",
    "cut": lambda content: content[: len(content) // 2],
    "zeroed": lambda content: bytes(len(content)),
}


def change_the_machine_code(content):
    return content.replace(CONSTANT.to_bytes(8, "little"), (CONSTANT + 1).to_bytes(8, "little"))


@pytest.mark.parametrize(
    ("suffix", "damage"),
    [
        *(
            pytest.param(suffix, damage, id=f"{suffix} {name}")
            for suffix in ("nbi", "nbc")
            for name, damage in DAMAGE.items()
        ),
        ("nbc", change_the_machine_code),
    ],
)
def test_a_damaged_file_is_rebuilt_once(fresh, tmp_path, suffix, damage):
    fresh()(1)
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    rebuilt, cached = fresh(), fresh()
    assert rebuilt(1) == cached(1) == CONSTANT + 1
    assert cached.stats.cache_hits.total() == 1


def test_code_for_other_arguments_is_not_taken(fresh, tmp_path):
    add = fresh()
    add(1), add(1.0)
    for_integers, for_floats = sorted(tmp_path.rglob("*.nbc"))
    for_floats.replace(for_integers)
    assert fresh()(1) == CONSTANT + 1


def test_cached_code_loads_without_the_compilers_imports(fresh, monkeypatch):
    fresh()(1)
    monkeypatch.delattr(BaseContext, "refresh")
    assert fresh()(1) == CONSTANT + 1


def test_a_full_disk_fails_no_score(fresh, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(IndexDataCacheFile, "_open_for_write", refuse)
    assert fresh()(1) == CONSTANT + 1
