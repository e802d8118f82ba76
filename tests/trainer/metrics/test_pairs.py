import subprocess
import sys

import pytest

from rewardtune.trainer.errors import InputError
from rewardtune.trainer.metrics.pairs import read_pairs

GOOD = b'{"reference": "a", "candidate": "b"}\n'


def test_a_file_as_windows_saves_it(tmp_path):
    path = tmp_path / "pairs.jsonl"
    second = '{"id": 2, "candidate": "", "reference": "caf\xe9\u2028c"}'
    path.write_text(f"{GOOD.decode()}\n{second}", encoding="utf-8-sig", newline="\r\n")
    assert read_pairs(path) == (["a", "caf\xe9\u2028c"], ["b", ""])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\n", "holds no reports"),
        (GOOD + b'\n{"reference": "a"}', 'line 3: "candidate" is missing'),
        (b'{"reference": ["a"], "candidate": "b"}', 'line 1: "reference" must be one string'),
        (b'{"reference": "a", "candidate": null}', '"candidate" must be one string, not null'),
        (GOOD + b'{"reference": "a', "line 2: not JSON"),
        (b"[" + GOOD.strip() + b"]", "line 1: not an object"),
        (GOOD + b'{"reference": "caf\xe9"}', "line 2: not UTF-8"),
    ],
)
def test_errors_name_the_line_and_the_field(tmp_path, content, message):
    path = tmp_path / "pairs.jsonl"
    path.write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_pairs(path)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"cannot read .*absent\.jsonl"):
        read_pairs(tmp_path / "absent.jsonl")


def test_reading_pairs_does_not_import_numba():
    code = "import sys, rewardtune.trainer.metrics.pairs; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
