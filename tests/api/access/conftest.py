import httpx
import pytest

from tests.support.server import Server


@pytest.fixture(scope="package")
def inside(tmp_path_factory):
    return tmp_path_factory.mktemp("access") / "data"


@pytest.fixture(scope="package")
def guarded(inside):
    """A server as one would share it. Its home's path is too long for a socket's address."""
    inside.mkdir()
    home = inside.parent / ("deep" * 30) / "home"
    home.parent.mkdir()
    flags = "--data-folder", inside, "--allow-host", "Lab.example"
    running = Server(home, *map(str, flags), cpus=1, token="s3cret+of/the#lab").start()
    yield running
    process = running.process
    running.stop()
    assert process.returncode == 0
    assert not (home / "server.sock").exists()


@pytest.fixture
def stranger(guarded):
    with httpx.Client(base_url=guarded.url, trust_env=False) as client:
        yield client
