"""The home folder: where each thing lies in it, its token, and who owns it."""

import fcntl
import os
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import platformdirs
from filelock import BaseFileLock, FileLock, Timeout

from rewardtune.search_service.errors import ConflictError
from rewardtune.search_service.hosts import try_lock
from rewardtune.trainer.storage.files import atomic_path, fingerprint


@dataclass(frozen=True)
class Home:
    root: Path

    @classmethod
    def open(cls, root: Path) -> Self:
        root = root.expanduser().resolve()
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        return cls(root)

    @property
    def database(self) -> Path:
        return self.root / "rewardtune.db"

    @property
    def server_url(self) -> Path:
        """Holds the address of the server, while the folder's owner is one."""
        return self.root / "server.url"

    @property
    def server_socket(self) -> Path:
        """Where the server takes its owner's commands. Only the owner may connect."""
        return self.root / "server.sock"

    @property
    def sessions(self) -> Path:
        """An empty file for each browser that is signed in."""
        return self.root / "sessions"

    @property
    def scratch(self) -> Path:
        """What matters only while its process lives. A coordinator empties it when it starts."""
        return self.root / "scratch"

    @property
    def unfinished(self) -> Path:
        return self.root / "unfinished"

    def workshop(self, *identity: object) -> Path:
        """Where a dataset or base is built, over as many attempts as it takes.

        `identity` is JSON, and holds everything that changes the result.
        """
        return self.unfinished / fingerprint(identity)

    def sole_use(self, folder: Path) -> BaseFileLock:
        """Held while writing into a trial's folder or a workshop.

        An attempt that was given up for dead may live on for a while, and the next waits for it.
        """
        (locks := self.root / "locks").mkdir(exist_ok=True)
        return FileLock(locks / folder.name)

    def dataset(self, content_id: str) -> Path:
        return self.root / "datasets" / content_id

    @property
    def imports(self) -> Path:
        return self.root / "imports"

    def imported(self, name: str) -> Path:
        """What belongs to a dataset's name, not its content: image paths, and what it left out."""
        return self.imports / fingerprint(name)

    @property
    def models(self) -> Path:
        return self.root / "models"

    def model(self, key: str) -> Path:
        """The folder of a base, a trial or a blend."""
        return self.models / key

    def checkpoint(self, key: str) -> Path:
        return self.model(key) / "model.safetensors"

    def table(self, table_id: str) -> Path:
        return self.root / "tables" / f"{table_id}.json"

    def progress(self, *work: str) -> Path:
        return self.scratch / f"{fingerprint(work)}.json"

    def log(self, name: str) -> Path:
        if os.access(self.root, os.W_OK):
            return self.root / "logs" / f"{name}.log"
        # A read-only folder's models still write reports, in a process that has a log.
        return platformdirs.user_log_path("rewardtune", ensure_exists=True) / f"{name}.log"

    def log_of(self, kind: str, name: str) -> Path:
        """Of a search, by its id, or of an import or a pretraining."""
        return self.log(f"{kind}-{name if kind == 'search' else fingerprint(name)}")

    @property
    def events(self) -> Path:
        return self.root / "logs" / "events.jsonl"

    def token(self) -> str:
        path = self.root / "token"

        def stored() -> str:
            return path.read_text().strip() if path.exists() else ""

        if not stored():  # Even the lock needs the right to write.
            with FileLock(self.root / "token.lock"):
                if not stored():
                    with atomic_path(path) as partial:
                        partial.touch(mode=0o600)
                        partial.write_text(secrets.token_urlsafe(32))
        return stored()

    def take_ownership(self) -> BaseFileLock:
        """The system releases the lock when its process ends, however it ends."""
        lock = FileLock(self.root / "owner.lock", thread_local=False)
        try:
            # Long enough to outlast another command that is only asking whether there is an owner.
            lock.acquire(timeout=1)
        except Timeout:
            if self.server_url.exists():
                owner = f"The server at {self.server_url.read_text()} owns {self.root}."
            else:
                owner = (
                    f"Another command is training in {self.root}. Wait for it to end, "
                    "then start `rewardtune serve` to run several at once."
                )
            raise ConflictError(owner) from None
        self.server_url.unlink(missing_ok=True)
        return lock

    @contextmanager
    def pause_ownership(self) -> Iterator[bool]:
        """Yields whether the folder has no owner. If so, it gets none until the block ends."""
        with ExitStack() as held:
            lock = FileLock(self.root / "owner.lock", timeout=0)
            with suppress(Timeout):
                held.enter_context(lock)
            yield lock.is_locked

    def running_server(self) -> str | None:
        """The server's address, unless it was left by one that died: no token may go there."""
        with suppress(FileNotFoundError):
            return self.server_url.read_text() if self.has_owner() else None
        return None

    def has_owner(self) -> bool:
        """Writes nothing, so it can be asked of a read-only folder."""
        with suppress(FileNotFoundError), (self.root / "owner.lock").open("rb") as lock:
            return not try_lock(lock, fcntl.LOCK_SH)
        return False
