"""Reading a report's folder, and compiling it."""

import json
import os
import shutil
import subprocess

import pytest


def record_in(folder):
    return json.loads((folder / "record.json").read_text())


def compile_latex(folder):
    """Skips the rest of the test on a machine without TeX."""
    if not shutil.which("pdflatex"):
        assert not os.environ.get("REWARDTUNE_TEST_LATEX"), "pdflatex is not on PATH"
        pytest.skip("needs pdflatex on PATH")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "report.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout
    log = (folder / "report.log").read_text(errors="replace")
    assert "Missing character" not in log
    assert "Float too large" not in log
    assert (folder / "report.pdf").stat().st_size
