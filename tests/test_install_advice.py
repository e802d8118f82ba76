"""The project's name on PyPI is not ours: installing by it would run a stranger's code."""

import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[1]
NAME = "rewardtune"
BY_NAME = re.compile(
    rf"(?<![/\w]){NAME}\["
    rf"|\b(?:pip[3x]?|uv|poetry)(?: tool)? (?:install|add)(?: -\S+)* ['\"]?{NAME}\b",
    re.IGNORECASE,
)


def test_no_tracked_file_installs_the_project_by_its_name():
    tracked = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True)
    files = [ROOT / name for name in tracked.split("\0") if (ROOT / name).is_file()]
    assert ROOT / "README.md" in files
    assert [file for file in files if BY_NAME.search(file.read_text("latin-1"))] == []
