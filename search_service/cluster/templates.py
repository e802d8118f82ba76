"""Workers are forks of a template, which has done their imports once: torch's take seconds.

    node ── dispatcher ── a template for each pool ── its workers

A pool is the workers of one runtime environment. Libraries read its variables as they load.
"""

import gc
import importlib
import json
import os
import runpy
import signal
import socket
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NoReturn

Pool = dict[str, str]

# As Tune's actors have it. Tasks inherit it, and share warm workers only if it is equal.
INHERITED = {"PL_DISABLE_FORK": "1"}
_IMPORTS = "REWARDTUNE_POOL_IMPORTS"
_AROUND_ANY_WORK = f"{__package__}.attempt", f"{__package__}.on_worker"


def importing(modules: Sequence[str]) -> Pool:
    """For a runtime environment, whose workers are to start with these."""
    return {_IMPORTS: " ".join(modules)}


def worker_pool(threads: int, imports: Sequence[str], on_a_gpu: bool = False) -> Pool:
    pool = INHERITED | {"OMP_NUM_THREADS": str(threads)}
    if on_a_gpu:
        return pool | importing(())  # An import may touch the GPU, which a fork could not then use.
    return pool | importing([*_AROUND_ANY_WORK, *imports]) | {"CUDA_VISIBLE_DEVICES": ""}


@contextmanager
def dispatching(
    address: Path, prepare: Callable[[], object], expected: Pool | None = None
) -> Iterator[None]:
    """Serves `worker_start.py`. Enter it before Ray has threads, which a fork would lack.

    The template of an `expected` pool does its imports while Ray starts.
    """
    address.parent.mkdir(exist_ok=True)
    with socket.create_server(str(address), family=socket.AF_UNIX, backlog=4096) as listener:
        dispatcher = _fork(partial(_dispatch, listener, prepare, expected))
    try:
        yield
    finally:
        os.kill(dispatcher, signal.SIGKILL)
        os.waitpid(dispatcher, 0)


def _fork(life: Callable[[], object]) -> int:
    if child := os.fork():
        return child
    try:
        life()
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(0)  # What called this is the parent's to finish.


def _dispatch(
    listener: socket.socket, prepare: Callable[[], object], expected: Pool | None
) -> NoReturn:
    prepare()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # Ended workers leave no zombies.
    templates: dict[str, Connection] = {}

    def be_a_template(requests: Connection, pool: Pool) -> None:
        listener.close()
        for inherited in templates.values():
            inherited.close()
        _serve(requests, pool)

    def template_of(pool: Pool) -> Connection:
        name = json.dumps(pool, sort_keys=True)
        # A template says nothing, so its link is ready to read only once it has died.
        if name not in templates or templates[name].poll():
            templates[name], requests = Pipe()
            with requests:
                _fork(partial(be_a_template, requests, pool))
        return templates[name]

    if expected:
        template_of(expected)
    while True:
        # Either end may be killed halfway. The raylet asks again for a worker that never comes.
        with suppress(ValueError, OSError), listener.accept()[0] as asker:
            pool, *worker = json.load(asker.makefile("rb"))
            template_of(pool).send(worker)


def _serve(requests: Connection, pool: Pool) -> None:
    os.environ.update(pool)
    gc.disable()  # Imports make many objects and little garbage.
    with suppress(Exception):  # The work will meet the same error, and can report it.
        for module in pool.get(_IMPORTS, "").split():
            importlib.import_module(module)
    gc.freeze()
    gc.enable()
    with suppress(EOFError):
        while True:
            _fork(partial(_be_a_worker, requests, *requests.recv()))


def _be_a_worker(requests: Connection, variables: dict[str, str], command: list[str]) -> None:
    requests.close()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.setpgid(0, 0)  # Ray ends a worker's group with it.
    os.environ.update(variables)
    sys.argv = [word for word in command if word not in ("-s", "-S")]
    runpy.run_path(sys.argv[0], run_name="__main__")
