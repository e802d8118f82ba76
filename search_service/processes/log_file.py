"""Keeping a process's log within bounds, and reading its end."""

import os
import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rewardtune.search_service.document import Document

MOST_BYTES = 8 * 2**20
# The start says what was run, and the end says how it ended.
_HEAD_BYTES, _TAIL_BYTES = 2**20, 3 * 2**20
_GAP = b"\n[The middle of this log was dropped.]\n"
SHOWN_BYTES = 2**16
_TERMINAL_CODES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


class Log(Document):
    text: str
    """As a terminal would leave it: without colours, and with only the last state of a bar."""
    bytes: int
    """The size of the whole log. 0 if nothing was printed, or `gc` removed it."""
    is_whole: bool


@contextmanager
def logging_failure(*logs: Path) -> Iterator[None]:
    """For work that prints nothing. A full disk must not hide the failure itself."""
    try:
        yield
    except Exception:
        for log in logs:
            with suppress(OSError), log.open("a", errors="replace") as file:
                traceback.print_exc(file=file)
        raise


def shorten(log: Path) -> None:
    """In place, so that whoever appends to the file or follows it can go on."""
    if log.stat().st_size > MOST_BYTES:
        with log.open("r+b") as file:
            file.seek(-_TAIL_BYTES, os.SEEK_END)
            tail = file.read()
            file.seek(_HEAD_BYTES)
            file.write(_GAP + tail)
            file.truncate()


def tail(log: Path, most_bytes: int = SHOWN_BYTES) -> Log:
    try:
        with log.open("rb") as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(max(0, size - most_bytes))
            printed = file.read(most_bytes).decode(errors="replace")
    except FileNotFoundError:
        size, printed = 0, ""
    lines = _TERMINAL_CODES.sub("", printed).split("\n")
    text = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)
    return Log(text=text, bytes=size, is_whole=size <= most_bytes)
