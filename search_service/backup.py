"""A home folder as a tar archive, taken while work goes on.

The database is copied first. A file is whole before the database names it, and is only ever
replaced whole, so the files copied afterwards are all that the copy needs.
"""

import os
import stat
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from search_service.home import Home
from search_service.store.database import Database

_FOLDERS = ("datasets", "imports", "models", "tables")
_PIECE_BYTES = 2**20


def archive(home: Home, database: Database) -> Iterator[bytes]:
    """Piece by piece, since it can be larger than memory. Unpacked, it is a home folder."""
    with tempfile.TemporaryDirectory() as folder:
        database.copy_to(snapshot := Path(folder) / home.database.name)
        yield from _member(snapshot, snapshot.name)
    for top in _FOLDERS:
        for parent, _, names in os.walk(home.root / top):
            # A name with a leading dot is a file that is being written.
            for path in (Path(parent, name) for name in sorted(names) if name[0] != "."):
                with suppress(FileNotFoundError):  # Removed meanwhile, as by `gc`.
                    # A user's own trainer may leave links to anywhere, or pipes that never end.
                    if stat.S_ISREG(path.lstat().st_mode):
                        yield from _member(path, str(path.relative_to(home.root)))
    yield bytes(2 * tarfile.BLOCKSIZE)


def _member(path: Path, name: str) -> Iterator[bytes]:
    with path.open("rb") as file:
        status, header = os.fstat(file.fileno()), tarfile.TarInfo(name)
        header.size, header.mtime, header.mode = status.st_size, int(status.st_mtime), 0o600
        yield header.tobuf()
        for start in range(0, header.size, _PIECE_BYTES):
            length = min(_PIECE_BYTES, header.size - start)
            # Padded, in case a user's own trainer cuts a file short while it runs.
            yield file.read(length).ljust(length, b"\0")
    yield bytes(-header.size % tarfile.BLOCKSIZE)
