"""The Unix socket in the home folder. Whoever can open it is the owner, and may name any path."""

import os
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# The system's limit on a socket's address is 103 bytes on macOS, and 107 on Linux.
_LONGEST_ADDRESS = 103


@contextmanager
def address_of(path: Path) -> Iterator[str]:
    """An address that leads to the socket, however long its path is."""
    if len(os.fsencode(path)) <= _LONGEST_ADDRESS:
        yield str(path)
        return
    # Not in TMPDIR, which may be as long.
    with tempfile.TemporaryDirectory(prefix="rewardtune-", dir="/tmp") as folder:
        shortcut = Path(folder, "home")
        shortcut.symlink_to(path.parent)
        yield str(shortcut / path.name)


def answers_at(path: Path) -> bool:
    """A socket leads only to a process of this machine, though others may see its file."""
    with address_of(path) as address, socket.socket(socket.AF_UNIX) as caller:
        return caller.connect_ex(address) == 0


def listen_at(path: Path) -> socket.socket:
    """Only for the process that owns the home folder: it replaces the socket of one that died."""
    path.unlink(missing_ok=True)
    listener = socket.socket(socket.AF_UNIX)
    with address_of(path) as address:
        listener.bind(address)
    path.chmod(0o600)
    listener.listen()
    return listener
