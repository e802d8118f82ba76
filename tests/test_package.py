"""What is installed, and under which names."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import rewardtune

ROOT = Path(__file__).parents[1]
FOLDERS = ("api", "search_service", "trainer")


def sources(pattern="*.py"):
    return [file for folder in FOLDERS for file in (ROOT / folder).rglob(pattern) if file.is_file()]


def python(code, **options):
    return subprocess.run(
        [sys.executable, "-c", code], check=True, capture_output=True, text=True, **options
    ).stdout


def test_a_wheel_has_every_source_under_one_name(tmp_path):
    copy, ignored = tmp_path / "source", shutil.ignore_patterns("__pycache__")
    for folder in ("rewardtune", *FOLDERS):
        shutil.copytree(ROOT / folder, copy / folder, symlinks=True, ignore=ignored)
    for name in ("pyproject.toml", "README.md", "LICENSE", "NOTICE"):
        shutil.copy(ROOT / name, copy)
    python("from setuptools.build_meta import build_wheel; build_wheel('..')", cwd=copy)

    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        installed = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert installed == {
        *(
            f"rewardtune/{f.relative_to(ROOT)}"
            for f in sources("*")
            if "__pycache__" not in f.parts
        ),
        *(f"rewardtune/{name}" for name in ("__init__.py", "__main__.py", "py.typed")),
    }


def test_it_works_beside_a_users_modules_of_our_folders_names(tmp_path):
    for name in FOLDERS:
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the wrong module')")
    code = """
import sys
from rewardtune import HybridReward
print(HybridReward({"rouge_l": 2}, ["no effusion"])(["no effusion"], [0])[0])
print({"torch", "ray", "fastapi", "sqlalchemy"} & set(sys.modules))
sys.argv[1:] = ["--help"]
import rewardtune.__main__
"""
    printed = python(code, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path)})
    reward, heavy, usage, *_ = printed.splitlines()
    assert (float(reward), heavy) == (pytest.approx(2), "set()")
    assert usage.startswith("Usage:")


def test_each_short_name_loads_and_no_other():
    assert [getattr(rewardtune, name).__name__ for name in rewardtune.__all__] == dir(rewardtune)
    with pytest.raises(ImportError, match="Trainer"):
        from rewardtune import Trainer  # noqa: F401


@pytest.mark.parametrize(
    ("private", "module"),
    [
        (r"\btorch(\.\w+)*\._[a-zA-Z]", "onednn.py"),
        (r"\bray(\.\w+)*\.(_[a-z]|execution)", "offline_ray.py"),
    ],
)
def test_a_librarys_private_parts_stay_in_one_module(private, module):
    assert [file.name for file in sources() if re.search(private, file.read_text())] == [module]
