import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from rewardtune.trainer.importing.synthetic import draw_phantoms
from tests.support.in_process import call
from tests.support.once import built_once
from tests.support.server import Server

pytest_plugins = ["tests.support.scheduling"]

# The tests' tiny models gain nothing from a second thread, and stall on one if the machine is busy.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# Hundreds of processes would each compile our modules anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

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
    return built_once(tmp_path_factory, "phantoms", lambda to: draw_phantoms(to, studies=200))[0]


@pytest.fixture(scope="session")
def phantom_home(tmp_path_factory, phantom_files):
    """A home folder to copy. It has a synthetic dataset and a base, both named `phantoms`."""

    def build(home):
        for command in (
            ["data", "add", "phantoms", phantom_files, "--preset", "demo"],
            ["pretrain", "phantoms", "--name", "phantoms"],
        ):
            done = call(home, *command, cpus=1)
            assert done.returncode == 0, done.stderr

    return built_once(tmp_path_factory, "home", build)[0]


@pytest.fixture(scope="session")
def server(tmp_path_factory, phantom_home):
    """Shared by the tests, on a copy of `phantom_home`."""
    home = shutil.copytree(phantom_home, tmp_path_factory.mktemp("server") / "home")
    with Server(home, cpus=2) as running:
        yield running


@pytest.fixture(autouse=True)
def leave_servers_idle(request):
    """A search that a test leaves running, as a failed one does, would disturb the next test."""
    yield
    for used in request.node.funcargs.values():
        if isinstance(used, Server) and used.process:
            used.cancel_all()


@pytest.fixture
def new_server(tmp_path):
    """Starts a server with the settings given, on an empty home folder or a copy of one."""
    started = []

    def start(copy_of=None, **settings):
        home = tmp_path / f"home-{len(started)}"
        if copy_of:
            shutil.copytree(copy_of, home)
        started.append(Server(home, **settings))
        return started[-1].start()

    yield start
    for running in started:
        running.stop()
