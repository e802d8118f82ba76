"""One search's workers on logical GPUs. `main` runs in a process of its own, as Ray's driver."""

import gc
import json
import os
import pickle
import signal
import sys
import tempfile
import time
import weakref
from functools import cache, partial
from pathlib import Path
from types import SimpleNamespace

from rewardtune.search_service.cluster.offline_ray import connect, ray, running_node
from rewardtune.search_service.cluster.workers import Workers
from rewardtune.search_service.errors import WorkFailedError
from rewardtune.search_service.home import Home
from rewardtune.search_service.settings import Settings

emptyings = []


class Tensor:
    pass


@cache
def first_gpu():
    """CUDA reads it once in a process."""
    return os.environ["CUDA_VISIBLE_DEVICES"]


def describe():
    return {
        "pid": os.getpid(),
        "gpu": os.environ["CUDA_VISIBLE_DEVICES"],
        "first gpu": first_gpu(),
        "no jit": os.environ.get("TORCH_DISABLE_NATIVE_JIT"),
    }


def start_of_a_worker():
    return {"parent": os.getppid(), "imported": "wave" in sys.modules}


def free_cores():
    time.sleep(1)  # Ray's nodes report their resources now and then.
    return ray.available_resources().get("CPU", 0)


def meet_a_cuda_error():
    raise RuntimeError("CUDA error: an illegal access.")


def leave_a_tensor_in_a_cycle():
    gc.disable()
    tensor = Tensor()
    tensor.itself, alive = tensor, weakref.ref(tensor)
    cuda = SimpleNamespace(
        is_initialized=lambda: True, empty_cache=lambda: emptyings.append(alive() is not None)
    )
    sys.modules["torch"] = SimpleNamespace(cuda=cuda)


def read_emptyings():
    del sys.modules["torch"]
    return emptyings


@ray.remote(num_cpus=0, num_gpus=1, runtime_env={"env_vars": {"OF": "another search"}})
class Neighbour:
    def gpu(self):
        return os.environ["CUDA_VISIBLE_DEVICES"]


def observe(driver, home):
    from ray.tune.execution.class_cache import DEFAULT_ENV_VARS

    of_a_base = Workers(driver, home, Settings(retries=1), "s", uses_gpu=True)
    workers = Workers(driver, home, Settings(retries=1), "s", uses_gpu=True, uses_our_torch=False)

    def run(work, on=workers):
        try:
            return on.call(work, "key")
        except WorkFailedError as error:
            return str(error)

    yield "unshared", run(describe)
    home.database.touch()
    # With one GPU taken, each call gets the other.
    neighbours = [Neighbour.remote(), Neighbour.remote()]
    ray.get([neighbour.gpu.remote() for neighbour in neighbours])
    ray.kill(neighbours[0])
    yield "first", run(describe)
    time.sleep(2)  # By default Ray ends a worker that idles for one.
    as_an_actor = ray.remote(num_cpus=0, runtime_env={"env_vars": DEFAULT_ENV_VARS})
    prepared = workers.prepare(describe, "key")
    yield "asked by an actor", pickle.loads(ray.get(as_an_actor(lambda: prepared.make()).remote()))
    neighbours.append(Neighbour.remote())
    ray.get(neighbours[2].gpu.remote())
    ray.kill(neighbours[1])
    yield "while that GPU is taken", run(describe)
    yield "free cores", run(free_cores)
    run(leave_a_tensor_in_a_cycle)
    yield "tensors alive as the cache was emptied", run(read_emptyings)
    yield "error", run(partial(eval, "1 / 0", {}))
    yield "memory", run(partial(bytes, 2**60))
    yield "unusable", run(describe, on=of_a_base)
    yield "before it", run(describe)
    yield "CUDA error", run(meet_a_cuda_error)
    yield "after it", run(describe)
    yield "crash", run(partial(os._exit, 1))
    on_cpus = Workers(driver, home, Settings(retries=0), "s", uses_gpu=False, imports=["wave"])
    yield "first of a pool", (first := run(start_of_a_worker, on_cpus))
    run(partial(os._exit, 1), on_cpus)
    yield "next of the pool", run(start_of_a_worker, on_cpus)
    os.kill(first["parent"], signal.SIGKILL)
    run(partial(os._exit, 1), on_cpus)
    yield "after its template died", run(start_of_a_worker, on_cpus)


def main():
    home = Home.open(Path.cwd())
    with (
        tempfile.TemporaryDirectory(dir="/tmp") as folder,
        running_node(Path(folder), "127.0.0.1", cpus=1) as node,
    ):
        driver = connect(node.gcs_address, Path(folder))
        seen = dict(observe(driver, home))
        ray.shutdown()
    Path("seen.json").write_text(json.dumps(seen))
