"""A home folder as a tar archive, taken while work goes on.

The database is copied first. A file is whole before the database names it, and is only ever
replaced whole, so the files copied afterwards are all that the copy needs.
"""

import fcntl
import os
import re
import stat
import tarfile
import tempfile
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from rewardtune.search_service.errors import ConflictError
from rewardtune.search_service.home import Home
from rewardtune.search_service.store.database import Database

_FOLDERS = ("datasets", "imports", "models", "tables")
_PIECE_BYTES = 2**20
# As `atomic_path` names a file until it is whole.
_HALF_WRITTEN = re.compile(r"\.[0-9a-f]{32}(\.[^.]+)?")


def archive(home: Home, database: Database) -> Generator[bytes, None, None]:
    """Piece by piece, since it can be larger than memory. Unpacked, it is a home folder."""
    pieces = _pieces(home, database)
    next(pieces)  # The database is copied now, while a failure can still be the reply.
    return pieces


@contextmanager
def between_backups(home: Home) -> Iterator[None]:
    """For removing files that a backup's copy of the database may name."""
    with _locked(home, fcntl.LOCK_EX | fcntl.LOCK_NB):
        yield


@contextmanager
def _locked(home: Home, how: int) -> Iterator[None]:
    """The folder itself, since it may be read-only or full."""
    folder = os.open(home.root, os.O_RDONLY)
    try:
        try:
            fcntl.flock(folder, how)
        except BlockingIOError:
            raise ConflictError("A backup is being taken. Try again when it has ended.") from None
        yield
    finally:
        os.close(folder)


def _pieces(home: Home, database: Database) -> Generator[bytes, None, None]:
    with _locked(home, fcntl.LOCK_SH), _snapshot(database) as snapshot:
        yield b""
        yield from _file(snapshot, home.database.name)
        for top in _FOLDERS:
            yield from _contents(home, home.root / top)
    yield bytes(2 * tarfile.BLOCKSIZE)


def _snapshot(database: Database) -> BinaryIO:
    try:
        with tempfile.TemporaryDirectory() as folder:
            database.copy_to(snapshot := Path(folder) / "snapshot")
            return snapshot.open("rb")
    except OSError as error:
        raise ConflictError(
            f"Cannot make a temporary copy of the database ({error}). "
            "Set TMPDIR to a folder that has room."
        ) from None


def _contents(home: Home, folder: Path) -> Iterator[bytes]:
    with suppress(FileNotFoundError):  # Removed meanwhile, as by `gc`.
        for path in sorted(folder.iterdir()):
            with suppress(FileNotFoundError):
                yield from _entry(home, path)


def _entry(home: Home, path: Path) -> Iterator[bytes]:
    """A user's own trainer may leave anything. Pipes and sockets hold nothing to keep."""
    name, status = str(path.relative_to(home.root)), path.lstat()
    if stat.S_ISDIR(status.st_mode):
        yield _header(name, status, tarfile.DIRTYPE)
        yield from _contents(home, path)
    elif stat.S_ISLNK(status.st_mode):
        # Never followed, since it may lead to a secret. Within the home folder it moves with it.
        target = os.readlink(path)  # noqa: PTH115 (a Path would tidy the text)
        if Path(target).is_relative_to(home.root):
            target = os.path.relpath(target, path.parent)
        yield _header(name, status, tarfile.SYMTYPE, target)
    elif stat.S_ISREG(status.st_mode) and not _HALF_WRITTEN.fullmatch(path.name):
        yield from _file(path.open("rb"), name)


def _file(file: BinaryIO, name: str) -> Iterator[bytes]:
    with file:
        status = os.fstat(file.fileno())
        yield _header(name, status, tarfile.REGTYPE)
        for start in range(0, status.st_size, _PIECE_BYTES):
            length = min(_PIECE_BYTES, status.st_size - start)
            # Padded, in case a user's own trainer cuts a file short while it runs.
            yield file.read(length).ljust(length, b"\0")
    yield bytes(-status.st_size % tarfile.BLOCKSIZE)


def _header(name: str, status: os.stat_result, kind: bytes, target: str = "") -> bytes:
    header = tarfile.TarInfo(name)
    header.type, header.linkname, header.mtime = kind, target, int(status.st_mtime)
    header.size = status.st_size if header.isfile() else 0
    header.mode = 0o600 | status.st_mode & stat.S_IXUSR
    return header.tobuf()
