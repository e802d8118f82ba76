"""What the service assumes of Ray, checked against Ray."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from tests.support.scripted import REPOSITORY
from tests.support.server import COMMAND, PATIENCE, environment
from tests.support.tables import peaked_table, write_csv


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    """On two GPUs that are only logical ones, which Ray hands out like real ones."""
    folder = tmp_path_factory.mktemp("workers")
    env = environment(folder) | {
        "RAY_OVERRIDE_RESOURCES": '{"GPU": 2}',
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": "for-this-test",
        "CUDA_VISIBLE_DEVICES": "70,71",  # which no machine has
        "PYTHONPATH": REPOSITORY,
    }
    env.pop("TORCH_DISABLE_NATIVE_JIT", None)
    script = [sys.executable, "-c", "from tests.support.gpu_workers import main; main()"]
    subprocess.run(script, env=env, check=True, timeout=PATIENCE, cwd=folder)
    return json.loads((folder / "seen.json").read_text())


def test_a_worker_stays_warm_and_reports_failures(seen):
    assert "does not see the home folder at /" in seen["unshared"]
    assert seen["asked by an actor"] == seen["first"]
    assert seen["error"] == "ZeroDivisionError: division by zero"
    assert seen["memory"] == "Out of memory."
    assert seen["crash"] == "The worker died (WorkerCrashedError). Attempts: 2."


def test_workers_are_forks_of_one_template_that_has_their_imports(seen):
    first, later = seen["first of a pool"], seen["after its template died"]
    assert first["imported"]
    assert seen["next of the pool"] == first
    assert later["imported"]
    assert later["parent"] != first["parent"]


def test_a_warm_worker_is_only_given_the_gpu_that_it_first_saw(seen):
    first, other = seen["first"], seen["while that GPU is taken"]
    assert {first["gpu"], other["gpu"]} == {"70", "71"}
    assert (first["first gpu"], other["first gpu"]) == (first["gpu"], other["gpu"])


def test_a_trial_on_a_gpu_keeps_its_core(seen):
    assert seen["free cores"] == 0


def test_a_gpu_that_torch_cannot_use_is_refused_with_the_remedy(seen):
    assert re.match(r"torch .* cannot use GPU 7.* REWARDTUNE_GPUS_PER_TRIAL=0", seen["unusable"])


def test_a_cuda_error_costs_the_worker_and_keeps_its_cause(seen):
    assert seen["CUDA error"] == "RuntimeError: CUDA error: an illegal access. Attempts: 2."
    assert seen["after it"]["pid"] != seen["before it"]["pid"]


def test_an_idle_worker_holds_no_tensor_of_its_last_trial(seen):
    assert seen["tensors alive as the cache was emptied"] == [False]


def test_our_workers_need_no_c_compiler(seen):
    assert seen["first"]["no jit"] == "1"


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
