"""Keeping a process's log within bounds."""

import os
from pathlib import Path

MOST_BYTES = 8 * 2**20
# The start says what was run, and the end says how it ended.
_HEAD_BYTES, _TAIL_BYTES = 2**20, 3 * 2**20
_GAP = b"\n[The middle of this log was dropped.]\n"


def shorten(log: Path) -> None:
    """In place, so that whoever appends to the file or follows it can go on."""
    if log.stat().st_size > MOST_BYTES:
        with log.open("r+b") as file:
            file.seek(-_TAIL_BYTES, os.SEEK_END)
            tail = file.read()
            file.seek(_HEAD_BYTES)
            file.write(_GAP + tail)
            file.truncate()
