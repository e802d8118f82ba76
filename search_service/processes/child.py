"""Child processes that can talk to their parent, and that end when it does."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path

from rewardtune.search_service.processes.environment import for_our_process
from rewardtune.search_service.processes.log_file import shorten

_LINK_VARIABLE = "REWARDTUNE_PARENT_LINK"


class Child:
    def __init__(
        self,
        module: str,
        *arguments: str,
        log: Path,
        env: Mapping[str, str],
        inherited: Callable[[], Mapping[str, str]] = for_our_process,
    ) -> None:
        self.log, self._swept = log, False
        self.link, theirs = Pipe()
        log.parent.mkdir(mode=0o700, exist_ok=True)
        with theirs, log.open("ab") as output:
            with suppress(OSError):  # It may be removed, or shortened by another, meanwhile.
                shorten(log)
            self._process = subprocess.Popen(
                # -P and cwd: a user's own `trainer.py` in the working folder must not shadow ours.
                [sys.executable, "-P", "-m", module, *arguments],
                cwd=log.parent,
                env={**inherited(), **env, _LINK_VARIABLE: str(theirs.fileno())},
                pass_fds=[theirs.fileno()],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                # Out of Ctrl-C's reach: the parent decides what becomes of the work.
                start_new_session=True,
                umask=0o077,  # What it writes holds reports, which are medical data.
            )

    @property
    def alive(self) -> bool:
        if self._process.poll() is None:
            return True
        self._sweep()
        return False

    def kill(self) -> None:
        if self.alive:
            self._process.kill()

    def dismiss(self) -> None:
        """Let the child see its parent as gone."""
        assert self._process.stdin is not None
        self._process.stdin.close()

    def wait(self) -> int:
        code = self._process.wait()
        self._sweep()
        self.dismiss()
        return code

    def _sweep(self) -> None:
        """End what the child left in its group. Only once: later, the id may be another's."""
        if not self._swept:
            self._swept = True
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)


def link_to_parent() -> Connection:
    descriptor = int(os.environ.pop(_LINK_VARIABLE))
    os.set_inheritable(descriptor, False)
    return Connection(descriptor)


def when_parent_ends(action: Callable[[], object]) -> None:
    def watch() -> None:
        # The parent never writes to standard input, so a read returns only when that is closed.
        with suppress(OSError):
            os.read(sys.stdin.fileno(), 1)
        action()

    threading.Thread(target=watch, daemon=True).start()
