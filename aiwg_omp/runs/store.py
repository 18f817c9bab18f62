"""The truth about runs: one SQLite file, private to the user."""

import json
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Self, TypeVar

from aiwg_omp.errors import AiwgError, AmbiguousError
from aiwg_omp.runs.disk import full_disk
from aiwg_omp.runs.model import Event, Message, Note, Run, Stale, Turn
from aiwg_omp.system.files import data_folder, replace_user_file

_VERSION_1 = """
    CREATE TABLE runs(
        id TEXT PRIMARY KEY, title TEXT, project TEXT, tree TEXT,
        objective TEXT, done TEXT, verify TEXT, tools TEXT,
        turn_cap INTEGER, max_cost REAL, turn_seconds REAL, verify_seconds REAL,
        model TEXT, setup TEXT, started_at REAL, state TEXT, reason TEXT, ended_at REAL,
        generation INTEGER, pid INTEGER, pid_started REAL,
        request TEXT, question TEXT, answer TEXT, runtime TEXT,
        session_id TEXT, session_file TEXT, baseline TEXT,
        turns_before INTEGER, cost_before REAL);
    CREATE TABLE turns(
        run TEXT REFERENCES runs, number INTEGER, model TEXT, prompt TEXT, started_at REAL,
        status TEXT, attempts INTEGER, cost REAL, reply TEXT, claim TEXT, ended_at REAL,
        change TEXT, verification TEXT, receipt TEXT, PRIMARY KEY(run, number));
    CREATE TABLE notes(run TEXT REFERENCES runs, at REAL, text TEXT)
"""

_VERSION_2 = """
    ALTER TABLE runs ADD protect TEXT DEFAULT '[]';
    ALTER TABLE runs ADD unprotect TEXT DEFAULT '[]';
    ALTER TABLE runs ADD notify TEXT DEFAULT '';
    ALTER TABLE runs ADD wait_seconds REAL DEFAULT 21600.0;
    ALTER TABLE runs ADD outage TEXT;
    ALTER TABLE runs ADD unpriced INTEGER DEFAULT 0;
    ALTER TABLE runs ADD expanded TEXT DEFAULT '';
    ALTER TABLE runs ADD origin TEXT DEFAULT '';
    ALTER TABLE runs ADD applied TEXT DEFAULT '';
    ALTER TABLE runs ADD already_there TEXT DEFAULT '[]';
    ALTER TABLE runs ADD undone TEXT DEFAULT '[]';
    ALTER TABLE runs ADD unwatched TEXT DEFAULT '[]';
    ALTER TABLE turns ADD start_tree TEXT DEFAULT '';
    CREATE TABLE messages(
        run TEXT REFERENCES runs, at REAL, text TEXT, turn INTEGER, PRIMARY KEY(run, at));
    CREATE TABLE events(run TEXT REFERENCES runs, at REAL, kind TEXT, text TEXT);
    CREATE INDEX events_of_run ON events(run);
    INSERT INTO events SELECT * FROM (
        SELECT run, started_at AS at, 'turn', number || ', with ' || model FROM turns
        UNION ALL SELECT run, ended_at, 'reply', reply FROM turns WHERE reply != ''
        UNION ALL SELECT run, at, 'note', text FROM notes) ORDER BY at
"""

MIGRATIONS = (_VERSION_1, _VERSION_2)
SCHEMA_VERSION = len(MIGRATIONS)


_TABLES = {Run: "runs", Turn: "turns", Note: "notes", Message: "messages", Event: "events"}
_OBJECT_COLUMNS = frozenset(
    {"setup", "runtime", "baseline", "outage", "change", "verification", "receipt"}
)
_LIST_COLUMNS = frozenset({"protect", "unprotect", "already_there", "undone", "unwatched"})

Row = TypeVar("Row", Run, Turn, Note, Message, Event)


def runs_folder() -> str:
    return os.path.abspath(os.path.join(data_folder(), "runs"))


class Store:
    """Use it in a `with` block. Unless it `writes`, it only brings an old file up to date."""

    def __init__(self, folder: str, *, writes: bool = False) -> None:
        self.folder = folder
        self.path = os.path.join(folder, "runs.sqlite")
        if writes:
            os.makedirs(folder, mode=0o700, exist_ok=True)
            os.close(os.open(self.path, os.O_CREAT | os.O_RDWR, 0o600))
        location = self.path if os.path.exists(self.path) else ":memory:"
        self._db = sqlite3.connect(location, timeout=20, isolation_level=None)
        try:
            self._prepare(writes)
        except BaseException as error:
            self.__exit__(None, error, None)
            raise

    def _prepare(self, writes: bool) -> None:
        is_new = self._version() == 0
        if is_new and not writes:  # nothing has been recorded yet
            self._db.close()
            self._db = sqlite3.connect(":memory:", isolation_level=None)
        if self._version() < SCHEMA_VERSION:
            self._migrate()
        if (version := self._version()) > SCHEMA_VERSION:
            cause = f"has schema version {version}, and this aiwg reads {SCHEMA_VERSION}"
            raise AiwgError(f"{self.path}: {cause}", "upgrade aiwg")
        if is_new and writes:
            # So that a reader, even a suspended one, holds up no writer.
            with suppress(sqlite3.OperationalError):  # another first run is doing the same
                self._db.execute("PRAGMA journal_mode = WAL")
            # Should the data folder lie in a project, no snapshot or commit takes it.
            replace_user_file(os.path.join(self.folder, ".gitignore"), b"*\n")
        self._db.execute(f"PRAGMA query_only = {not writes}")

    def _migrate(self) -> None:
        with self.transaction():
            # The version is read under the lock, since another process may have come first.
            while (version := self._version()) < SCHEMA_VERSION:
                for statement in MIGRATIONS[version].split(";"):
                    self._db.execute(statement)
                self._db.execute(f"PRAGMA user_version = {version + 1}")

    def _version(self) -> int:
        return int(self._db.execute("PRAGMA user_version").fetchone()[0])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._db.close()
        if isinstance(error, sqlite3.Error):
            if cause := full_disk(self.folder):
                raise AiwgError(f"{self.path}: {cause}", "free some space, and try again") from None
            hint = "try again; if it is damaged, move it aside, which forgets all runs"
            raise AiwgError(f"{self.path}: {error}", hint) from None

    @contextmanager
    def transaction(self, mode: str = "IMMEDIATE") -> Iterator[None]:
        self._db.execute(f"BEGIN {mode}")
        with self._db:
            yield

    @contextmanager
    def fenced(self, run_id: str, generation: int) -> Iterator[Run]:
        """A transaction that only the run's latest supervisor gets."""
        with self.transaction():
            if (run := self.run(run_id)).generation != generation:
                raise Stale(run_id)
            yield run

    def folder_of(self, run_id: str) -> str:
        """Holds the run's snapshots, and the files that its OMP is started with."""
        return os.path.join(self.folder, run_id)

    def run(self, typed: str) -> Run:
        """By its id, or the start of it."""
        found = self._select(Run, "WHERE substr(id, 1, length(?1)) = ?1 AND ?1 != ''", typed)
        if len(found) > 1:
            raise AmbiguousError(f"`{typed}` starts {len(found)} runs' ids", "type more of the id")
        if not found:
            raise AiwgError(f"no run `{typed}` in {self.path}", "`aiwg auto list` shows the runs")
        return found[0]

    def runs(self) -> list[Run]:
        return self._select(Run, "ORDER BY started_at DESC")

    def turns(self, run_id: str) -> list[Turn]:
        return self._select(Turn, "WHERE run = ? ORDER BY number", run_id)

    def last_turn(self, run_id: str) -> Turn | None:
        found = self._select(Turn, "WHERE run = ? ORDER BY number DESC LIMIT 1", run_id)
        return found[0] if found else None

    def messages(self, run_id: str) -> list[Message]:
        return self._select(Message, "WHERE run = ? ORDER BY at", run_id)

    def events(self, run_id: str, skipped: int = 0) -> list[Event]:
        return self._select(
            Event, "WHERE run = ? ORDER BY rowid LIMIT -1 OFFSET ?", run_id, skipped
        )

    def notes(self, run_id: str) -> list[Note]:
        return self._select(Note, "WHERE run = ? ORDER BY rowid", run_id)

    def totals(self, run_id: str) -> tuple[int, float]:
        """Turns and cost."""
        query = "SELECT count(*), total(cost) FROM turns WHERE run = ?"
        turns, cost = self._db.execute(query, (run_id,)).fetchone()
        return turns, cost

    def put(self, record: Row) -> Row:
        values = [_stored(value) for value in record]
        columns, marks = ", ".join(record._fields), ", ".join("?" * len(values))
        table = _TABLES[type(record)]
        self._db.execute(f"INSERT OR REPLACE INTO {table}({columns}) VALUES ({marks})", values)
        return record

    def note(self, run_id: str, text: str) -> None:
        self.put(Note(run_id, time.time(), text))
        self.log(run_id, "note", text)

    def log(self, run_id: str, kind: str, text: str) -> None:
        self.put(Event(run_id, time.time(), kind, text))

    def forget(self, run_id: str) -> None:
        for kind, table in _TABLES.items():
            column = "id" if kind is Run else "run"
            self._db.execute(f"DELETE FROM {table} WHERE {column} = ?", (run_id,))

    def shrink(self) -> None:
        with suppress(sqlite3.OperationalError):  # a run is writing, or the disk has no room
            self._db.execute("VACUUM")

    def _select(self, kind: type[Row], clause: str, *values: object) -> list[Row]:
        query = f"SELECT {', '.join(kind._fields)} FROM {_TABLES[kind]} {clause}"
        rows = self._db.execute(query, values)
        return [kind._make(map(_value, kind._fields, row)) for row in rows]


def _stored(value: object) -> object:
    return json.dumps(value) if isinstance(value, dict | list | tuple) else value


def _value(column: str, stored: Any) -> Any:
    """A damaged hop is a missing one, which the evidence then reports."""
    if column in _OBJECT_COLUMNS:
        return _parsed(stored, dict)
    if column in _LIST_COLUMNS:
        return _parsed(stored, list) or []
    return repr(stored) if isinstance(stored, bytes) else stored


def _parsed(stored: Any, kind: type) -> Any:
    with suppress(TypeError, ValueError):
        return parsed if isinstance(parsed := json.loads(stored), kind) else None
    return None
