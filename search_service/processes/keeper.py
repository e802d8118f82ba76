"""A side process for a user's code, under a keeper that answers for all that the code starts.

    caller ── stand-in ── keeper ── user's code ── whatever that starts

A Ray worker that ends kills its children outright, which leaves them no time to end their own. So
its child only stands in for the keeper. Each of the two ends the tree if the other is killed.
"""

import fcntl
import os
import select
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple, NoReturn

from rewardtune.search_service.processes.child import Child, link_to_parent
from rewardtune.search_service.processes.environment import for_a_users_trainer
from rewardtune.search_service.processes.log_file import shorten
from rewardtune.search_service.processes.process_tree import SECONDS_BETWEEN_LOOKS, ProcessTree
from rewardtune.search_service.processes.side_process import SideProcess, attempt
from rewardtune.search_service.tracking.progress import ProgressWriter
from rewardtune.trainer.results import Progress

_SECONDS_BETWEEN_SIGNS_OF_LIFE = 1
# A process outside the tree, such as ssh's master, may have been handed the output and keep it.
_SECONDS_FOR_LAST_WORDS = 2
_STDIN, _STDOUT, _STDERR = 0, 1, 2


class Quarters(NamedTuple):
    folder: Path
    """The working folder."""
    lock: Path
    """Held until the last process has ended. The code starts only once it is free."""
    progress: Path
    """Written while any of the processes computes or writes."""
    log: Path


@contextmanager
def kept_process(
    quarters: Quarters, grace_seconds: float, seconds_to_exit: float
) -> Iterator[SideProcess]:
    """For one call. When the block or its process ends, all get SIGTERM and then SIGKILL."""
    folder = str(quarters.folder)
    env = {"PYTHONUNBUFFERED": "1", "PWD": folder, "REWARDTUNE_TRIAL_FOLDER": folder}
    arguments = map(str, (grace_seconds, *quarters))
    process = SideProcess(
        Child(__name__, *arguments, log=quarters.log, env=env, inherited=for_a_users_trainer)
    )
    try:
        yield process
    except (SystemExit, KeyboardInterrupt):  # As Ray stops a worker, with the code still at work.
        seconds_to_exit = 0
        raise
    finally:
        process.close(seconds_to_exit)


def _main(quarters: Quarters, grace_seconds: float) -> None:
    link = link_to_parent()
    # Not filelock, whose copy in a fork would unlock the file for all when that fork exits.
    fcntl.flock(os.open(quarters.lock, os.O_RDWR | os.O_CREAT), fcntl.LOCK_EX)
    tree = ProcessTree()
    if keeper := os.fork():
        _stand_in(tree, keeper, link, grace_seconds)
    os.setsid()  # The stand-in's group is killed with it.
    keeper, tree, (output, their_output) = os.getpid(), ProcessTree(), os.pipe()
    if child := os.fork():
        link.close()
        os.close(their_output)
        _keep(tree, child, output, quarters, grace_seconds)
    os.close(output)
    _answer(link, keeper, their_output, quarters.folder)


def _answer(link: Connection, keeper: int, output: int, folder: Path) -> None:
    os.setsid()  # The code may signal its own group.
    os.dup2(os.open(os.devnull, os.O_RDONLY), _STDIN)
    os.dup2(output, _STDOUT)
    os.dup2(output, _STDERR)
    os.chdir(folder)
    del sys.argv[1:]  # The code may parse them.
    with suppress(EOFError, ConnectionError):
        reply = attempt(link.recv())
        if os.getppid() == keeper:  # Otherwise the stand-in may have cut the work short.
            link.send(reply)


def _stand_in(tree: ProcessTree, keeper: int, link: Connection, grace_seconds: float) -> NoReturn:
    link.close()
    while not tree.has_ended(keeper):
        time.sleep(SECONDS_BETWEEN_LOOKS)
    tree.end(grace_seconds)
    os._exit(tree.exit_codes[keeper])


def _keep(
    tree: ProcessTree, child: int, output: int, quarters: Quarters, grace_seconds: float
) -> NoReturn:
    copier = threading.Thread(target=_copy_to_log, args=(output, quarters.log), daemon=True)
    copier.start()
    on_progress, before, due = ProgressWriter(quarters.progress), None, 0.0
    # The caller never writes to standard input, which is therefore ready only once it is closed.
    while not (tree.has_ended(child) or select.select([_STDIN], [], [], SECONDS_BETWEEN_LOOKS)[0]):
        if time.monotonic() >= due:
            due = time.monotonic() + _SECONDS_BETWEEN_SIGNS_OF_LIFE
            if (done := (tree.work_done(), os.fstat(_STDOUT).st_mtime_ns)) != before:
                before = done
                with suppress(OSError):
                    on_progress(Progress("training", 0, 1))
    tree.end(grace_seconds)
    copier.join(_SECONDS_FOR_LAST_WORDS)
    os._exit(tree.exit_codes[child])


def _copy_to_log(output: int, log: Path) -> None:
    while printed := os.read(output, 2**16):
        with suppress(OSError):  # No training should end because its log has no room.
            os.write(_STDOUT, printed)
            shorten(log)


if __name__ == "__main__":
    _main(Quarters(*map(Path, sys.argv[2:])), float(sys.argv[1]))
