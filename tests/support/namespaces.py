"""Real read-only mounts, small disks and other host names, which only the test's commands see."""

import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.server import COMMAND, PATIENCE, environment

_KINDS = ["--user", "--mount", "--uts", "--net"]
_UNSHARE = ["unshare", "--map-root-user", *_KINDS]


class Host:
    def __init__(self, pid):
        self._pid = pid
        self.launcher = ["nsenter", f"--target={pid}", "--preserve-credentials", *_KINDS]

    def sees(self, path):
        return Path(f"/proc/{self._pid}/root{path}")

    def run(self, home, *arguments, before=(), **settings):
        return subprocess.run(
            [*self.launcher, *before, COMMAND, *map(str, arguments)],
            env=environment(home, **settings),
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )

    def output(self, home, *arguments, **options):
        done = self.run(home, *arguments, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout


@contextmanager
def host(setup):
    """`setup` is a shell command. The host's only network is its own loopback."""
    tools = all(map(shutil.which, ("unshare", "nsenter", "ip")))
    if not tools or subprocess.run([*_UNSHARE, "true"]).returncode:
        pytest.skip("needs unshare, nsenter and ip, and the right to make namespaces")
    script = f"ip link set lo up && {setup} && echo && exec cat"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*_UNSHARE, "sh", "-c", script], **pipes) as holder:
        assert holder.stdout.readline(), f"failed: {setup}"
        yield Host(holder.pid)
