import math
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest

from rewardtune.trainer.errors import InputError
from rewardtune.trainer.settings import DataSettings, Decoding, PretrainSettings, Recipe


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        (DataSettings, "regions", 0),
        (DataSettings, "punctuation", "drop"),
        (PretrainSettings, "width", 100),
        (PretrainSettings, "dropout", 1.0),
        (Recipe, "learning_rate", math.nan),
        (Recipe, "gradient_clamp", math.inf),
        (Recipe, "samples", 1),
        (Recipe, "checkpoints", 10**6),
        (Decoding, "beam", 0),
    ],
)
def test_a_bad_value_is_refused_by_name(kind, name, value):
    with pytest.raises(InputError, match=f"^{name} must be"):
        kind(**{name: value})


def test_decoding_shares_no_name_with_training():
    training = {setting.name for setting in fields(Recipe) + fields(PretrainSettings)}
    assert training.isdisjoint(setting.name for setting in fields(Decoding))


def test_the_manual_lists_every_setting():
    manual = (Path(__file__).parents[2] / "docs/training.md").read_text(encoding="utf-8")
    settings = sum(map(fields, (DataSettings, PretrainSettings, Recipe, Decoding)), ())
    listed = " ".join(line.split("|")[1] for line in manual.splitlines() if line.startswith("|"))
    assert [setting.name for setting in settings if f"`{setting.name}`" not in listed] == []


def test_what_the_server_reads_loads_neither_torch_nor_numba():
    code = (
        "import sys, rewardtune.trainer.settings, rewardtune.trainer.importing.screening;"
        "import rewardtune.trainer.data.studies, rewardtune.trainer.rewards.registry;"
        "assert not {'torch', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
