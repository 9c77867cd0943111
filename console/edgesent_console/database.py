"""The SQLite file: its migrations, its size, and erasing what was deleted from it."""

import shutil
import sqlite3
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import resources
from pathlib import Path
from typing import Any, Literal

from edgesent.errors import DataError, EdgesentError

FORMAT_VERSION = 1
"""`migrations/N.sql` turns format N - 1 into format N."""

_APPLICATION_ID = int.from_bytes(b"edgs")
_MEGABYTE = 10**6
_RESERVED_MEGABYTES = 100
_MAX_MEGABYTES_TO_VACUUM_AT_ONCE = 10
_BUSY_SECONDS = 60
_READER_CACHE_KIB = 256  # the system has the file in its own cache

Parameters = Sequence[object] | Mapping[str, object]
Setting = Literal["keep_days", "identity", "secret", "needs_vacuum", "uploads"]


class StorageError(EdgesentError):
    """The database is full, or its disk has failed."""


class Database:
    """Threads may share one. Writers take turns, and readers wait for nobody."""

    def __init__(self, path: Path, max_megabytes: float = float("inf")) -> None:
        self.path, self.max_megabytes = path, max_megabytes
        self.revision = time.time_ns()
        """Changes with each write."""
        self._lock = threading.Lock()
        self._idle_readers: list[sqlite3.Connection] = []
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)  # SQLite gives its other files the same permissions
        try:
            self._writer = self._connect()
            self._migrate()
        except sqlite3.DatabaseError as error:
            raise DataError(f"cannot open {path}: {error}") from None

    def close(self) -> None:
        with self._lock:
            for connection in (*self._idle_readers, self._writer):
                connection.close()

    def read(self, query: str, parameters: Parameters = ()) -> list[Any]:
        try:
            reader = self._idle_readers.pop()
        except IndexError:
            reader = self._connect()
            reader.execute(f"PRAGMA cache_size = -{_READER_CACHE_KIB}")
        try:
            return reader.execute(query, parameters).fetchall()
        finally:
            self._idle_readers.append(reader)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """When the block ends, its changes are on the disk."""
        with self._lock:
            try:
                with self._writer:
                    yield self._writer
            except sqlite3.OperationalError as error:
                raise StorageError(f"cannot write to the database: {error}") from None
            self.revision += 1

    def write(self, statement: str, parameters: Parameters = ()) -> int:
        """Returns the number of rows that changed."""
        with self.transaction() as writer:
            return writer.execute(statement, parameters).rowcount

    def setting(self, name: Setting) -> Any:
        return self.read(f"SELECT {name} FROM settings")[0][0]

    def set(self, name: Setting, value: object) -> None:
        self.write(f"UPDATE settings SET {name} = ?", [value])

    @property
    def megabytes(self) -> float:
        """Those in use. The file's size lags behind, both as it grows and as it shrinks."""
        names = ("page_count", "freelist_count", "page_size")
        pages, free, size = (int(self.read(f"PRAGMA {name}")[0][0]) for name in names)
        return (pages - free) * size / _MEGABYTE

    def check_room(self) -> None:
        advice = "so no new comment is taken; delete some, or"
        if (megabytes := self.megabytes) >= self.max_megabytes:
            raise StorageError(
                f"the database has reached {self.max_megabytes:,} MB, {advice} raise --max-size"
            )
        # VACUUM needs room for two copies.
        if shutil.disk_usage(self.path).free / _MEGABYTE < _RESERVED_MEGABYTES + 2 * megabytes:
            raise StorageError(f"the disk is nearly full, {advice} make room on it")

    def erase_deleted(self, can_wait: bool = False) -> None:
        """Leave no trace of deleted rows. A large file is only rewritten if the caller can wait.

        `secure_delete` overwrites a row, but not its versions in the write-ahead log, nor the stale
        copy that sometimes stays in a page from which the row was once moved.
        """
        is_quick = self.megabytes <= _MAX_MEGABYTES_TO_VACUUM_AT_ONCE
        if (can_wait or is_quick) and self.setting("needs_vacuum"):
            with self.transaction() as writer:
                writer.execute("VACUUM")
                writer.execute("UPDATE settings SET needs_vacuum = 0")
        self.write("PRAGMA wal_checkpoint(TRUNCATE)")

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(
            self.path, _BUSY_SECONDS, check_same_thread=False, cached_statements=16
        )

    def _migrate(self) -> None:
        application, version, tables = self._writer.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_schema)"
            " FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if tables and application != _APPLICATION_ID:
            raise DataError(f"{self.path} is another program's database; choose another --db")
        if version > FORMAT_VERSION:
            raise DataError(
                f"{self.path} is of format {version}, and this edgesent reads format "
                f"{FORMAT_VERSION}; upgrade edgesent"
            )
        self._writer.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON"
        )
        for step in range(version + 1, FORMAT_VERSION + 1):
            script = resources.files(__package__).joinpath(f"migrations/{step}.sql").read_text()
            self._writer.executescript(
                f"BEGIN; {script}; PRAGMA application_id = {_APPLICATION_ID};"
                f"PRAGMA user_version = {step}; COMMIT"
            )
