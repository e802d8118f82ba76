"""A pytest plugin: which tests are quick, which stay on one worker, and which go first."""

import inspect
import subprocess
from functools import cache

import pytest

# One server for all its tests would keep the other workers waiting.
_SERVERS = ("server of tests/api", "server of the other folders")


@pytest.hookimpl(tryfirst=True)  # `-m` and xdist read the marks.
def pytest_collection_modifyitems(config, items):
    for item in items:
        item.add_marker(pytest.mark.xdist_group(_group(item)))
        if not _shared_fixtures(item) and not _starts_processes(item.module):
            item.add_marker("quick")
    if hasattr(config, "workerinput"):
        # The longest groups go first. Short ones, last, let the workers end together.
        slow = {_group(item) for item in items if _starts_processes(item.module)}
        items.sort(key=lambda item: (_group(item) not in _SERVERS, _group(item) not in slow))


def _group(item):
    """Tests that share a running process stay together, so that it starts once and stays warm."""
    shared = _shared_fixtures(item)
    if shared.get("server") == "session":
        return _SERVERS[item.path.parent.name != "api"]
    together = item.path.parent if "package" in shared.values() else item.path
    return str(together.relative_to(item.config.rootpath))


def _shared_fixtures(item):
    """The scopes of our fixtures that outlive the test, which they do because they are costly."""
    used = (definitions[-1] for definitions in item._fixtureinfo.name2fixturedefs.values())
    return {
        fixture.argname: fixture.scope
        for fixture in used
        if fixture.scope != "function" and fixture.func.__module__.startswith("tests.")
    }


@cache
def _starts_processes(module):
    """Whether it imports `subprocess`, itself or through `tests.support`."""
    imported = set(map(inspect.getmodule, vars(module).values())) - {module, None}
    helpers = (each for each in imported if each.__name__.startswith("tests.support."))
    return subprocess in imported or any(map(_starts_processes, helpers))
