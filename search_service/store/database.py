"""Opening the database, bringing its schema up to date, and transactions."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from filelock import FileLock
from sqlalchemy import Connection, QueuePool, create_engine, inspect
from sqlalchemy.exc import DatabaseError, OperationalError

from rewardtune.search_service.errors import ConflictError, DiskFullError
from rewardtune.search_service.store.filters import has_words
from rewardtune.trainer.storage.files import atomic_path

# Known here, so that opening a current database does not cost an import of Alembic.
SCHEMA_REVISION = "0005"
MIGRATIONS = Path(__file__).with_name("migrations")
SECONDS_TO_WAIT_FOR_A_WRITER = 60
# An older one takes 999 values in a statement, and a round of a grid has more.
OLDEST_SQLITE = (3, 32)
RESERVE_BYTES = 4 * 2**20
_CACHE_KILOBYTES = 16 * 2**10


class Database:
    def __init__(self, path: Path) -> None:
        if sqlite3.sqlite_version_info < OLDEST_SQLITE:
            raise ConflictError(
                f"This Python has SQLite {sqlite3.sqlite_version}, and rewardtune needs "
                f"{'.'.join(map(str, OLDEST_SQLITE))} or later. Use a Python from conda or uv."
            )
        self._path, self._reserve = path, path.with_suffix(".reserve")
        with ExitStack() as held:
            self._open(held)
            self._held = held.pop_all()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent snapshot, which never waits for a writer."""
        yield from self._transaction("BEGIN")

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """Takes the write lock first: a reader that turned writer could fail instead of waiting."""
        yield from self._transaction("BEGIN IMMEDIATE")

    def keep_reserve(self) -> None:
        """Room that is given back when the disk fills, so that this can still be recorded."""
        if not self._reserve.exists():
            with suppress(OSError), atomic_path(self._reserve) as reserve:
                reserve.write_bytes(os.urandom(RESERVE_BYTES))  # Zeros might take up no room.

    def copy_to(self, target: Path) -> None:
        """One consistent snapshot, for which no writer waits."""
        with self._explaining(), self._engine.connect() as connection:
            try:
                connection.exec_driver_sql("VACUUM INTO ?", (str(target),))
            except OperationalError as error:
                raise OSError(f"{target}: {error.orig}") from None  # Not the home folder's disk.

    def close(self) -> None:
        self._held.close()

    def _open(self, held: ExitStack) -> None:
        self._path.touch(mode=0o600)
        # SQLite does not wait for others when it first switches a file to write-ahead logging.
        with FileLock(self._path.with_suffix(".lock")):
            self._connect(self._path.absolute().as_uri(), held)

    def _connect(self, uri: str, held: ExitStack) -> None:
        self._engine = create_engine(
            "sqlite://", creator=partial(_connection, uri), poolclass=QueuePool, max_overflow=-1
        )
        held.callback(self._engine.dispose)
        if (revision := self._revision()) != SCHEMA_REVISION:
            self._migrate(self._path, revision)

    def _transaction(self, begin: str) -> Iterator[Connection]:
        with self._explaining(), self._engine.begin() as connection:
            connection.exec_driver_sql(begin)
            yield connection

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (DatabaseError, sqlite3.DatabaseError) as error:
            cause = getattr(error, "orig", error)
            code = getattr(cause, "sqlite_errorname", None)
            if code in ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE"):
                self._reserve.unlink(missing_ok=True)
                raise DiskFullError(
                    f"The disk of {self._path.parent} is full. `rewardtune gc` may free some room."
                ) from None
            if code in ("SQLITE_CORRUPT", "SQLITE_NOTADB"):
                raise ConflictError(
                    f"{self._path} is damaged ({cause}). Restore it from a backup."
                ) from None
            raise

    def _revision(self) -> str | None:
        with self.read() as connection:
            if not inspect(connection).has_table("alembic_version"):
                return None
            return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()

    def _migrate(self, path: Path, revision: str | None) -> None:
        from alembic import command
        from alembic.config import Config
        from alembic.script import ScriptDirectory

        config = Config()
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
        if revision is not None and revision not in known:
            raise ConflictError(
                f"{path} was written by a newer rewardtune (schema {revision}). Upgrade to open it."
            )
        with self.write() as connection:
            config.attributes["connection"] = connection
            command.upgrade(config, "head")


def _connection(uri: str) -> sqlite3.Connection:
    # The driver's own transactions are off: `_transaction` says which kind each one is.
    connection = sqlite3.connect(
        uri, SECONDS_TO_WAIT_FOR_A_WRITER, isolation_level=None, check_same_thread=False, uri=True
    )
    try:
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA foreign_keys = ON")
        # A large search's indexes outgrow the default of 2 MB, and every insert would read pages.
        connection.execute(f"PRAGMA cache_size = -{_CACHE_KILOBYTES}")
        connection.create_function("has_words", -1, has_words)
    except sqlite3.Error:
        connection.close()  # The error's traceback would keep it, and its lock.
        raise
    return connection
