import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from rewardtune.trainer.importing.synthetic import draw_phantoms
from tests.support.server import Server

# The tests' tiny models gain nothing from a second thread, and stall on one if the machine is busy.
os.environ.setdefault("OMP_NUM_THREADS", "1")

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


@pytest.fixture(scope="session")
def phantom_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("phantoms")
    draw_phantoms(folder, studies=200)
    return folder


@pytest.fixture(scope="session")
def server(tmp_path_factory, phantom_files):
    """Shared by the tests. It has a synthetic dataset and a base, both named `phantoms`."""
    running = Server(tmp_path_factory.mktemp("home"), cpus=2).start()
    try:
        running.add_phantoms(phantom_files)
        yield running
    finally:
        running.stop()


@pytest.fixture
def new_server(tmp_path):
    """Starts a server on an empty home folder, with the settings given."""
    started = []

    def start(**settings):
        started.append(Server(tmp_path / f"home-{len(started)}", **settings))
        return started[-1].start()

    yield start
    for running in started:
        running.stop()
