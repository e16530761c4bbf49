"""Events on disk, in SQLite: capped in size, and whole after a power cut."""

import json
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from steerwake.core.errors import InputError, notices

VERSION = 1
Event = dict[str, Any]
_SCHEMA = f"""
BEGIN;
CREATE TABLE IF NOT EXISTS events (number INTEGER PRIMARY KEY AUTOINCREMENT, event TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS sent AS SELECT 0 AS number;
PRAGMA user_version = {VERSION};
COMMIT;
"""
_A_TRANSACTION = 200


def _connect(path: Path, mode: str) -> sqlite3.Connection:
    database = sqlite3.connect(
        f"{path.resolve().as_uri()}?mode={mode}", uri=True, check_same_thread=False
    )
    if database.execute("PRAGMA user_version").fetchone()[0] > VERSION:
        raise InputError(f"{path}: the journal has a newer version; upgrade steerwake")
    return database


def read_events(path: Path) -> Iterator[str]:
    """Oldest first, as JSON. It takes no lock that a running monitor waits for."""
    try:
        with closing(_connect(path, "rw")) as database:
            if database.execute("PRAGMA user_version").fetchone()[0]:
                yield from (
                    event
                    for (event,) in database.execute("SELECT event FROM events ORDER BY number")
                )
    except sqlite3.Error as error:
        raise InputError(f"{path}: is not a readable journal: {error}") from error


class Journal:
    """It opens when first used, because a full disk must not stop the monitor from starting."""

    def __init__(self, path: Path, megabytes: float) -> None:
        self._path, self._most = path, megabytes * 1e6
        self._database: sqlite3.Connection | None = None
        self._lock = threading.Lock()

    def _open(self) -> sqlite3.Connection:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        database = _connect(self._path, "rwc")
        for pragma in (
            "journal_mode = WAL",
            "synchronous = FULL",
            "wal_autocheckpoint = 32",
            "journal_size_limit = 262144",
        ):
            database.execute(f"PRAGMA {pragma}")
        if not database.execute("PRAGMA user_version").fetchone()[0]:
            database.executescript(_SCHEMA)
        return database

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                self._database = self._database or self._open()
                with self._database:
                    yield self._database
            except sqlite3.DatabaseError as error:
                if error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                    self._set_aside()
                raise

    def _set_aside(self) -> None:
        self._close()
        kept = self._path.rename(f"{self._path}.damaged-{time.time_ns()}")
        notices.warning("%s: was damaged; it is kept as %s, and a new one begins", self._path, kept)

    def append(self, events: list[Event]) -> None:
        """After a failure, some may be written twice; their ids tell."""
        for start in range(0, len(events), _A_TRANSACTION):
            rows = [(json.dumps(event),) for event in events[start : start + _A_TRANSACTION]]
            with self._transaction() as database:
                self._make_room(database)
                database.executemany("INSERT INTO events (event) VALUES (?)", rows)

    def _make_room(self, database: sqlite3.Connection) -> None:
        (used,) = database.execute(
            "SELECT (page_count - freelist_count) * page_size "
            "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        ).fetchone()
        if used > self._most - 400_000:  # the write-ahead log, and one more transaction
            (oldest,) = database.execute("SELECT coalesce(min(number), 0) FROM events").fetchone()
            database.execute("DELETE FROM events WHERE number < ?", [oldest + 2 * _A_TRANSACTION])

    def unsent(self, after: int, most: int) -> list[tuple[int, str]]:
        with self._transaction() as database:
            # A journal that was set aside numbers its events anew.
            (latest,) = database.execute("SELECT coalesce(max(number), 0) FROM events").fetchone()
            query = (
                "SELECT number, event FROM events "
                "WHERE number > max(?, (SELECT number FROM sent)) ORDER BY number LIMIT ?"
            )
            return database.execute(query, [after if after <= latest else 0, most]).fetchall()

    def mark_sent(self, number: int) -> None:
        with self._transaction() as database:
            database.execute("UPDATE sent SET number = ?", [number])

    def _close(self) -> None:
        if self._database:
            self._database.close()
        self._database = None

    def close(self) -> None:
        with self._lock:
            self._close()
