"""Calling functions in a process of their own, which alone imports what they need."""

import os
import signal
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self, TypeVar, cast

from rewardtune.search_service.errors import WorkerLostError, WorkFailedError, describe_failure
from rewardtune.search_service.processes.child import Child, link_to_parent, when_parent_ends
from rewardtune.trainer.errors import InputError

T = TypeVar("T")
_SECONDS_BETWEEN_LOOKS = 0.05


class SideProcess:
    """Serves one call at a time. It ends with its parent, and so does whatever it has started."""

    def __init__(self, child: Child) -> None:
        """`child` answers the work that it is sent with its `attempt`."""
        self._child = child

    @classmethod
    def start(cls, log: Path) -> Self:
        return cls(Child(__name__, log=log, env={"PYTHONUNBUFFERED": "1"}))

    @property
    def alive(self) -> bool:
        return self._child.alive

    def call(self, work: Callable[[], T]) -> T:
        link = self._child.link
        try:
            link.send(work)
            # A fork, such as a data loader's worker, keeps the link open after a crash.
            while self.alive and not link.poll(_SECONDS_BETWEEN_LOOKS):
                pass
            if not link.poll():
                raise EOFError
            reply = link.recv()
        except (EOFError, OSError):
            code = self._child.wait()
            raise WorkerLostError(
                f"Its process ended with code {code}. See {self._child.log}."
            ) from None
        if isinstance(reply, InputError | WorkFailedError):
            raise reply
        return cast(T, reply)

    def kill(self) -> None:
        self._child.kill()

    def close(self, grace_seconds: float = 0) -> None:
        """Within its grace, the process can run its exit handlers."""
        self._child.link.close()
        deadline = time.monotonic() + grace_seconds
        while self.alive and time.monotonic() < deadline:
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        self._child.dismiss()
        self._child.wait()


def attempt(work: Callable[[], object]) -> object:
    """Errors travel as text: the caller may lack the module that defines their type."""
    try:
        return work()
    except InputError as error:
        return InputError(str(error))
    except (Exception, SystemExit) as error:
        traceback.print_exc()
        return WorkFailedError(describe_failure(error))


def _serve() -> None:
    when_parent_ends(lambda: os.killpg(0, signal.SIGKILL))
    link = link_to_parent()
    with suppress(EOFError, ConnectionError):
        while True:
            link.send(attempt(link.recv()))


if __name__ == "__main__":
    _serve()
