"""All the processes that descend from this one, whatever their group or session."""

import ctypes
import os
import signal
import sys
import time
from contextlib import suppress

import psutil

SECONDS_BETWEEN_LOOKS = 0.05
_PR_SET_CHILD_SUBREAPER = 36


class ProcessTree:
    """Made before the first child. It waits for every child, so nothing else here may."""

    def __init__(self) -> None:
        self.exit_codes: dict[int, int] = {}
        """Of the children that have ended, by id. As in a shell, signal N gives 128 + N."""
        if sys.platform == "linux":
            # An orphan then becomes our child and not init's, so even a daemon stays in the tree.
            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))

    def reap(self) -> bool:
        """Collects the children that have ended. False once no child is left."""
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                code = os.waitstatus_to_exitcode(ended[1])
                self.exit_codes[ended[0]] = code if code >= 0 else 128 - code
        except ChildProcessError:
            return False
        return True

    def has_ended(self, child: int) -> bool:
        self.reap()
        return child in self.exit_codes

    def work_done(self) -> tuple[int, int]:
        """Whole seconds of CPU and bytes written, which change while any process gets on."""
        seconds, written = os.times().children_user + os.times().children_system, 0
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                seconds += sum(process.cpu_times()[:4])  # Its own, and its ended children's.
                if sys.platform == "linux":
                    written += process.io_counters().write_chars
        return int(seconds), written

    def end(self, grace_seconds: float) -> None:
        """Returns when none is left."""
        deadline = time.monotonic() + grace_seconds
        self._signal(signal.SIGTERM)
        self._signal(signal.SIGCONT)  # A stopped process would not run its handler.
        while self.reap():
            if time.monotonic() >= deadline:
                self._signal(signal.SIGKILL)
            time.sleep(SECONDS_BETWEEN_LOOKS)

    def _signal(self, number: signal.Signals) -> None:
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                process.send_signal(number)
