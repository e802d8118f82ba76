import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder that holds `iu_xray/` and `table5.csv`."""
    if not (folder := os.environ.get("REWARDTUNE_TEST_DATA")):
        pytest.skip("needs real data: set REWARDTUNE_TEST_DATA to the folder that holds iu_xray/")
    return Path(folder).resolve(strict=True)


@pytest.fixture(scope="session")
def java():
    if not os.environ.get("REWARDTUNE_TEST_JAVA"):
        pytest.skip("needs pycocoevalcap's Java METEOR: set REWARDTUNE_TEST_JAVA=1")
    assert shutil.which("java"), "REWARDTUNE_TEST_JAVA is set, but java is not on PATH"
