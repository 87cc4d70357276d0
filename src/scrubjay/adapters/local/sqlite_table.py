"""The Table port on one SQLite file, which any number of processes may share."""

import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from scrubjay.adapters.local.sqlite_rewrite import COLUMNS, Rewrite
from scrubjay.batching import batches
from scrubjay.errors import ScrubjayError
from scrubjay.ports.table import ABSENT, MAX_TRANSACTION_ACTIONS, Action, Conflict, Delete, Key, Put, Row, Table, decode

_BUSY_SECONDS = 25
_LAYOUT = 1
_LONGEST_REST_SECONDS = 2
# fullfsync matters on macOS, where fsync alone leaves a write in the drive's cache.
_PRAGMAS = ("journal_mode=WAL", "synchronous=FULL", "fullfsync=ON", "secure_delete=ON", "journal_size_limit=16777216")


class _Span(NamedTuple):
    start: float
    end: float


class SqliteTable(Table):
    def __init__(self, path: Path) -> None:
        self._path = path
        self._idle: list[sqlite3.Connection] = []
        # SQLite's own waiting sleeps and polls; threads of one process can do better by queueing.
        self._writing = threading.Lock()
        self._scrubbing = threading.Lock()
        self._scrubbed = _Span(0, 0)

    def get_many(self, keys: Sequence[Key]) -> dict[Key, Row]:
        with self._connection() as db, db:
            if len(keys) > 1:
                db.execute("BEGIN")  # Otherwise each row takes and gives up the file's lock, which doubles its time.
            found = (
                (key, db.execute("SELECT version, body FROM rows WHERE pk=? AND sk=?", key).fetchone()) for key in keys
            )
            return {key: Row(key, row[0], decode(row[1])) for key, row in found if row}

    def query(
        self,
        partition: str,
        *,
        after: str | None = None,
        before: str | None = None,
        descending: bool = False,
        limit: int | None = None,
    ) -> list[Row]:
        statement = (
            "SELECT sk, version, body FROM rows WHERE pk=:partition"
            f"{' AND sk>:after' if after is not None else ''}{' AND sk<:before' if before is not None else ''}"
            f" ORDER BY sk {'DESC' if descending else 'ASC'} LIMIT :limit"
        )
        values = {"partition": partition, "after": after, "before": before, "limit": -1 if limit is None else limit}
        with self._connection() as db:
            rows = db.execute(statement, values).fetchall()
        return [Row(Key(partition, sort), version, decode(body)) for sort, version, body in rows]

    def apply_each(self, actions: Sequence[Action]) -> list[Action]:
        # Here it is a commit that costs, where DynamoDB charges double for a transaction.
        return [action for some in batches(actions, MAX_TRANSACTION_ACTIONS) for action in self._refused(some)]

    def _commit(self, actions: Sequence[Action]) -> None:
        with self._writer() as db, db:
            db.execute("BEGIN IMMEDIATE")
            for action in actions:
                if action.expect is not None:
                    row = db.execute("SELECT version FROM rows WHERE pk=? AND sk=?", action.key).fetchone()
                    if (row[0] if row else ABSENT) != action.expect:
                        raise Conflict
            puts = [(*put.key, put.version, put.body) for put in actions if isinstance(put, Put)]
            db.executemany("INSERT OR REPLACE INTO rows VALUES (?, ?, ?, ?)", puts)
            db.executemany("DELETE FROM rows WHERE pk=? AND sk=?", [a.key for a in actions if isinstance(a, Delete)])

    def scrub(self) -> None:
        asked = time.monotonic()
        with self._scrubbing, _disk_errors():
            # Requests share a rewrite, and a rest after each leaves the writers most of the time.
            if self._scrubbed.start < asked:
                rest = min(4 * (self._scrubbed.end - self._scrubbed.start), _LONGEST_REST_SECONDS)
                time.sleep(max(0.0, self._scrubbed.end + rest - time.monotonic()))
                with FileLock(self._path.with_suffix(".rewriting"), mode=0o600):
                    start = time.monotonic()
                    Rewrite(self._path, self._writer).run()
                self._scrubbed = _Span(start, time.monotonic())

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    __del__ = close

    @contextmanager
    def _writer(self) -> Iterator[sqlite3.Connection]:
        with self._writing, self._connection() as db:
            yield db

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        with _disk_errors():
            try:
                db = self._idle.pop()
            except IndexError:
                db = self._connect()
            try:
                yield db
            finally:
                self._idle.append(db)

    def _connect(self) -> sqlite3.Connection:
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Switching a new file to WAL fails at once, without waiting, when two processes try it together.
        with FileLock(self._path.with_suffix(".lock"), timeout=_BUSY_SECONDS, mode=0o600):
            if not self._path.exists():
                self._path.touch(mode=0o600)
            db = sqlite3.connect(self._path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False)
            try:
                layout = db.execute("PRAGMA user_version").fetchone()[0]
                if layout > _LAYOUT:
                    message = f"{self._path.name} has format {layout}, and this version reads up to {_LAYOUT}."
                    raise ScrubjayError("unavailable", f"{message} Upgrade scrubjay.")
                for pragma in _PRAGMAS:
                    db.execute(f"PRAGMA {pragma}")
                if not layout:
                    db.execute(f"CREATE TABLE IF NOT EXISTS rows {COLUMNS}")
                    db.execute(f"PRAGMA user_version={_LAYOUT}")
            except (sqlite3.DatabaseError, ScrubjayError):
                db.close()
                raise
        return db


@contextmanager
def _disk_errors() -> Iterator[None]:
    try:
        yield
    except (sqlite3.DatabaseError, OSError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise ScrubjayError("unavailable", f"The data folder cannot be used: {cause}. Check its disk.") from error
