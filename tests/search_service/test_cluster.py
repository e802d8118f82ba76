"""A head and workers in network namespaces of their own, from which no route leads out."""

import os
import shutil
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pytest

from tests.support.processes import descendants, in_role, lives
from tests.support.server import COMMAND, Server, environment, run, until

HEAD, WORKER = "192.0.2.1", "192.0.2.2"
SECRET = "RAY_AUTH_TOKEN=for-this-test"
SEARCH = {
    "base": "phantoms",
    "metrics": ["bleu4", "cider"],
    "max_trials": 1,
    "seed": 41,
    "recipe": {"steps": 20},
}


class Host:
    """A network namespace, which ends with the `cat` that holds it."""

    def __init__(self, stack):
        self._stack = stack
        holder = ["unshare", "--net", "sh", "-c", "ip link set lo up && echo && exec cat"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        process = stack.enter_context(subprocess.Popen(holder, **pipes))
        assert process.stdout.readline()
        self.pid = str(process.pid)
        self.launcher = ["nsenter", "--target", self.pid, "--net", "env", SECRET]

    def ip(self, command):
        subprocess.run([*self.launcher, "ip", *command.split()], check=True)

    def start(self, home, *arguments):
        env = environment(home, checkpoint_seconds=0.1)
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


def test_a_search_outlives_a_machine_lost_in_the_middle_of_a_trial(hosts, server, tmp_path):
    head, worker = hosts
    address = f"{HEAD}:6379"
    shared = Server.from_backup_of(server, tmp_path, launcher=head.launcher, ray_address=address)
    head.start(shared.home, "head", "--host", HEAD)
    shared.start(through_socket=True)
    try:
        search = shared.post("/searches", **SEARCH)
        until(lambda: shared.get("/resources")["gpus"] is not None)
        assert shared.get("/resources")["cpus"] == 0

        first = worker.start(shared.home, "join", address, "--cpus", "1")
        resume_file = until(lambda: next(shared.home.glob("models/*/resume.safetensors"), None))
        (raylet,) = in_role(first, "raylet")
        temporary = next(word for word in raylet.cmdline() if word.startswith("--temp_dir="))
        lost = [psutil.Process(first.pid), *descendants(first)]
        for process in lost:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        until(lambda: not any(map(lives, lost)))
        shutil.rmtree(Path(temporary.partition("=")[2]).parent)  # None of them lived to do it.
        assert resume_file.exists()

        worker.start(shared.home, "join", address, "--cpus", "1")
        ended = shared.wait(search["id"])
        assert shared.events(search=search["id"], event="trial interrupted")
    finally:
        shared.stop()
    assert (ended["error"], ended["cost"]["trained"]) == (None, 1)
    assert ended["best"] | {"model": None} == server.search(**SEARCH)["best"] | {"model": None}
    assert (head.tries_to_get_out, worker.tries_to_get_out) == (0, 0)


def test_a_cluster_needs_a_secret(tmp_path, monkeypatch):
    monkeypatch.delenv("RAY_AUTH_TOKEN", raising=False)
    refused = run(tmp_path, "cluster", "head", "--host", "127.0.0.1")
    assert refused.returncode == 1
    assert "Set RAY_AUTH_TOKEN" in refused.stderr
