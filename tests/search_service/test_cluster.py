"""A head and workers in network namespaces of their own, from which no route leads out."""

import os
import shutil
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pytest

from tests.support import scripted
from tests.support.processes import descendants, in_role, lives
from tests.support.server import COMMAND, Server, environment, run, until

HEAD, WORKER = "192.0.2.1", "192.0.2.2"
VARIABLES = ["RAY_AUTH_TOKEN=for-this-test", f"PYTHONPATH={scripted.REPOSITORY}"]


class Host:
    """A network namespace, which ends with the `cat` that holds it."""

    def __init__(self, stack):
        self._stack = stack
        holder = ["unshare", "--net", "sh", "-c", "ip link set lo up && echo && exec cat"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        process = stack.enter_context(subprocess.Popen(holder, **pipes))
        assert process.stdout.readline()
        self.pid = str(process.pid)
        self.launcher = ["nsenter", "--target", self.pid, "--net", "env", *VARIABLES]

    def ip(self, command):
        subprocess.run([*self.launcher, "ip", *command.split()], check=True)

    def start(self, home, *arguments):
        env = environment(home)
        process = subprocess.Popen([*self.launcher, COMMAND, "cluster", *arguments], env=env)
        self._stack.enter_context(process)
        self._stack.callback(process.terminate)
        return process

    @property
    def tries_to_get_out(self):
        names, values = Path(f"/proc/{self.pid}/net/snmp").read_text().splitlines()[:2]
        return int(values.split()[names.split().index("OutNoRoutes")])


@pytest.fixture
def hosts():
    tools = all(map(shutil.which, ("unshare", "nsenter", "ip")))
    if os.geteuid() or not tools or subprocess.run(["unshare", "--net", "true"]).returncode:
        pytest.skip("needs root, unshare, nsenter and ip, to join two network namespaces")
    with ExitStack() as stack:
        head, worker = Host(stack), Host(stack)
        head.ip(f"link add wire type veth peer name wire netns {worker.pid}")
        for host, address in ((head, HEAD), (worker, WORKER)):
            host.ip(f"address add {address}/24 dev wire")
            host.ip("link set wire up")
        yield head, worker


def pull_the_plug(machine):
    (raylet,) = in_role(machine, "raylet")
    option = next(word for word in raylet.cmdline() if word.startswith("--temp_dir="))
    processes = [psutil.Process(machine.pid), *descendants(machine)]
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    until(lambda: not any(map(lives, processes)))
    shutil.rmtree(Path(option.partition("=")[2]).parent)  # None of them lived to do it.


def test_a_search_outlives_a_machine_lost_in_the_middle_of_a_trial(hosts, tmp_path):
    head, worker = hosts
    address, home = f"{HEAD}:6379", tmp_path / "home"
    head.start(home, "head", "--host", HEAD)
    server = Server(
        home, "--ray-address", address, launcher=head.launcher, runners=scripted.SETTING
    ).start(through_socket=True)
    try:
        search = server.post("/searches", **scripted.request(scripted.WAITS, seed=0))
        server.wait_for_ray()
        assert server.get("/resources")["cpus"] == 0

        first = worker.start(home, "join", address, "--cpus", "1")
        folder = until(lambda: scripted.begun(server, search))
        assert scripted.attempts(folder)[0] in [process.pid for process in descendants(first)]
        pull_the_plug(first)
        (folder / "go").touch()
        worker.start(home, "join", address, "--cpus", "1")
        ended = server.wait(search["id"])
    finally:
        server.stop()
    assert (ended["error"], ended["cost"]["trained"], ended["cost"]["failed"]) == (None, 1, 0)
    assert len(scripted.attempts(folder)) == 2
    assert (head.tries_to_get_out, worker.tries_to_get_out) == (0, 0)


def test_a_cluster_needs_a_secret(tmp_path, monkeypatch):
    monkeypatch.delenv("RAY_AUTH_TOKEN", raising=False)
    refused = run(tmp_path, "cluster", "head", "--host", "127.0.0.1")
    assert refused.returncode == 1
    assert "Set RAY_AUTH_TOKEN" in refused.stderr
