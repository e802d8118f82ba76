"""Reading a database beside which nothing can be written: its folder is read-only, or full."""

import os
import sqlite3
import uuid
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from rewardtune.search_service.errors import ConflictError
from rewardtune.search_service.store.database import SECONDS_TO_WAIT_FOR_A_WRITER, Database

_TRIES = 20


class Snapshot(Database):
    """A copy in memory, brought to the present schema there. What is written to it is lost."""

    def _open(self, held: ExitStack) -> None:
        uri = f"file:{uuid.uuid4().hex}?mode=memory&cache=shared"
        # The copy lives as long as a connection to it.
        memory = sqlite3.connect(uri, uri=True, check_same_thread=False)
        held.callback(memory.close)
        if not self._path.exists():
            raise ConflictError(f"{self._path} is missing, and cannot be made.")
        with self._explaining():
            if is_writable(self._path):
                _back_up(self._path, "mode=rw", memory)
            else:
                _copy_without_locks(self._path, memory)
        self._connect(uri, held)


def is_writable(database: Path) -> bool:
    return all(os.access(path, os.W_OK) for path in (database.parent, database) if path.exists())


def _copy_without_locks(path: Path, memory: sqlite3.Connection) -> None:
    """Another mount may have a writer, so a copy counts only if nothing changed meanwhile."""
    log = path.with_name(f"{path.name}-wal")
    for _ in range(_TRIES):
        before = _stamps(path, log)
        try:
            _back_up(path, "mode=ro&vfs=unix-none" if log in before else "immutable=1", memory)
        except sqlite3.DatabaseError:
            if _stamps(path, log) == before:
                raise
        if _stamps(path, log) == before:
            return
    raise ConflictError(f"{path} is read-only here, and keeps changing. Use its server.")


def _back_up(path: Path, how: str, memory: sqlite3.Connection) -> None:
    address = f"{path.as_uri()}?{how}"
    with closing(sqlite3.connect(address, SECONDS_TO_WAIT_FOR_A_WRITER, uri=True)) as source:
        # Only then does SQLite index the write-ahead log in its own memory, and not in a file.
        source.execute("PRAGMA locking_mode = EXCLUSIVE")
        source.execute("PRAGMA schema_version")  # `backup` would wait for a lock without end.
        source.backup(memory)


def _stamps(*files: Path) -> dict[Path, tuple[int, int]]:
    stamps = {}
    for file in files:
        # Opened, since a network file system otherwise answers from its cache. An empty log
        # is as good as none.
        with suppress(FileNotFoundError), file.open("rb") as opened:
            if (status := os.fstat(opened.fileno())).st_size:
                stamps[file] = status.st_size, status.st_mtime_ns
    return stamps
