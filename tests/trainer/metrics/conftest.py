import pytest

from tests.trainer.metrics.oracle import Oracle


@pytest.fixture(scope="package", autouse=True)
def user_cache(tmp_path_factory):
    """An empty stand-in for the user's cache folder, so that the index is really built."""
    folder = tmp_path_factory.mktemp("user_cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("rewardtune.trainer.metrics.meteor.cache.user_cache_path", lambda _: folder)
        yield folder


@pytest.fixture(scope="package")
def oracle(java):
    return Oracle()
