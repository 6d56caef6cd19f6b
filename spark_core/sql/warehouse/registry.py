"""The catalog's entries, in SQLite: in memory, or in a file that several processes may share."""

from __future__ import annotations

import fcntl
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from spark_core.errors import AnalysisException

if TYPE_CHECKING:
    import sqlite3

FILE_NAME, FORMAT_VERSION = "_catalog.sqlite", 1
_PATIENCE_SECONDS = 60
_TABLE = "CREATE TABLE entries (kind TEXT, database TEXT, name TEXT, body TEXT, PRIMARY KEY (kind, database, name))"
_KEY = "kind = ? AND database = ? AND name = ?"


class Registry:
    """An entry's kind is "database", "table" or "function". Nothing is opened until there is something to keep."""

    def __init__(self, folder: str | None) -> None:
        self._path = folder and os.path.join(folder, FILE_NAME)
        self._connection: sqlite3.Connection | None = None
        self._lock = threading.RLock()
        self._claims: dict[tuple[str, str], threading.RLock] = {}

    def _open(self) -> sqlite3.Connection:
        import sqlite3

        if self._path:
            os.makedirs(os.path.dirname(self._path), exist_ok=True)
        connection = sqlite3.connect(
            self._path or ":memory:", _PATIENCE_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            if not (version := connection.execute("PRAGMA user_version").fetchone()[0]):
                connection.execute("BEGIN IMMEDIATE")
                if not (version := connection.execute("PRAGMA user_version").fetchone()[0]):
                    connection.execute(_TABLE)
                    connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
                connection.commit()
        except sqlite3.DatabaseError as error:
            connection.close()
            raise AnalysisException(f"The catalog {self._path} cannot be opened: {error}.") from None
        if version > FORMAT_VERSION:
            connection.close()
            message = f"The catalog {self._path} has format version {version}, and this release reads up to"
            raise AnalysisException(f"{message} {FORMAT_VERSION}. Upgrade spark-core.", "UNSUPPORTED_CATALOG_VERSION")
        return connection

    def _run(self, statement: str, *values: str) -> list[tuple[str]]:
        with self._lock:
            if not self._connection:
                if statement.startswith("SELECT") and not (self._path and os.path.exists(self._path)):
                    return []
                self._connection = self._open()
            return self._connection.execute(statement, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """No other thread or process changes an entry meanwhile, and an error undoes the block's changes."""
        with self._lock:
            self._run("BEGIN IMMEDIATE")
            assert self._connection is not None
            with self._connection:
                yield

    @contextmanager
    def claim(self, database: str, name: str) -> Iterator[None]:
        """Those who create a table of one name take turns. Other entries are not held up meanwhile."""
        with self._claims.setdefault((database, name), threading.RLock()), ExitStack() as stack:
            if self._path:
                os.makedirs(folder := f"{self._path}-claims", exist_ok=True)
                file = stack.enter_context(open(os.path.join(folder, f"{database}.{name}"), "ab"))
                fcntl.flock(file, fcntl.LOCK_EX)
            yield

    def names(self, kind: str, database: str = "") -> list[str]:
        query = "SELECT name FROM entries WHERE kind = ? AND database = ? ORDER BY name"
        return [name for (name,) in self._run(query, kind, database)]

    def get(self, kind: str, database: str, name: str) -> str | None:
        found = self._run(f"SELECT body FROM entries WHERE {_KEY}", kind, database, name)
        return found[0][0] if found else None

    def put(self, kind: str, database: str, name: str, body: str) -> None:
        self._run("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?)", kind, database, name, body)

    def delete(self, kind: str, database: str, name: str) -> None:
        self._run(f"DELETE FROM entries WHERE {_KEY}", kind, database, name)
