"""What the service assumes of Ray, checked against Ray."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from tests.support.server import COMMAND, PATIENCE, environment
from tests.support.tables import peaked_table, write_csv

WORKERS_OF_A_SEARCH = """
import json, pickle, sys, tempfile, time
from functools import partial
from pathlib import Path
from search_service.errors import WorkFailedError
from search_service.execution.offline_ray import connect, ray, running_node
from search_service.execution.workers import Workers
from search_service.home import Home
from search_service.settings import Settings

def run(expression):
    try:
        return workers.call(partial(eval, expression, {}), "key")
    except WorkFailedError as error:
        return str(error)

describe = "(os := __import__('os')).getpid(), os.environ['CUDA_VISIBLE_DEVICES']"
home = Home.open(Path.cwd())
with tempfile.TemporaryDirectory(dir="/tmp") as folder:
    with running_node(Path(folder), "127.0.0.1", cpus=1) as node:
        settings = Settings(retries=1, gpus_per_trial=0.5)
        workers = Workers(connect(node.gcs_address, Path(folder)), home, settings, "s", True)
        seen = [run("1")]
        home.database.touch()
        seen.append(run(describe))
        time.sleep(2)
        from ray.tune.execution.class_cache import DEFAULT_ENV_VARS
        as_an_actor = ray.remote(num_cpus=0, runtime_env={"env_vars": DEFAULT_ENV_VARS})
        call = workers.prepare(partial(eval, describe, {}), "key")
        seen.append(pickle.loads(ray.get(as_an_actor(lambda: call.make()).remote())))
        seen += map(run, ["1 / 0", "bytes(2**60)", "__import__('os')._exit(1)"])
        ray.shutdown()
Path(sys.argv[1]).write_text(json.dumps(seen))
"""


def test_a_worker_gets_a_gpu_stays_warm_and_reports_failures(tmp_path):
    """The GPU is only a logical one, which Ray hands out like a real one."""
    env = environment(tmp_path) | {
        "RAY_OVERRIDE_RESOURCES": '{"GPU": 1}',
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": "for-this-test",
    }
    script = [sys.executable, "-c", WORKERS_OF_A_SEARCH, tmp_path / "seen.json"]
    subprocess.run(script, env=env, check=True, timeout=PATIENCE, cwd=tmp_path)
    seen = json.loads((tmp_path / "seen.json").read_text())
    unshared, first, second, error, memory, crash = seen
    assert f"does not see the home folder at {tmp_path}" in unshared
    assert first == second
    assert first[1] == "0"
    assert error == "ZeroDivisionError: division by zero"
    assert memory == "Out of memory."
    assert crash == "The worker died (WorkerCrashedError). Attempts: 2."


def test_a_whole_search_contacts_nothing_but_loopback(tmp_path):
    isolated = ["unshare", "--net", "--map-root-user"]
    tools = all(map(shutil.which, ("unshare", "ip", "strace")))
    if not tools or subprocess.run([*isolated, "true"], capture_output=True).returncode:
        pytest.skip("needs unshare, ip and strace, and the right to make a network namespace")
    trace, table = tmp_path / "trace", write_csv(tmp_path / "table.csv", peaked_table())
    traced = ["strace", "-fqq", "--seccomp-bpf", "-e", "trace=connect,sendto,sendmmsg", "-o", trace]
    search = [COMMAND, "search", "--table", table, "--max-trials", "2"]
    # strace ends only when every process has, so this also shows that none is left behind.
    subprocess.run(
        [*isolated, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *traced, *search],
        env=environment(tmp_path / "home", cpus=1),
        check=True,
        timeout=PATIENCE,
    )
    addresses = set(re.findall(r'inet_(?:addr|pton)\([^"]*"([^"]+)"', trace.read_text()))
    assert addresses
    assert addresses <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
