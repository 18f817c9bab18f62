"""The truth about runs: one SQLite file, private to the user."""

import json
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Self, TypeVar

from aiwg_omp.errors import AiwgError, AmbiguousError
from aiwg_omp.runs.model import Note, Run, Stale, Turn
from aiwg_omp.system.files import data_folder, replace_user_file

SCHEMA_VERSION = 1
_SCHEMA = """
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
_TABLES = {Run: "runs", Turn: "turns", Note: "notes"}
_JSON_COLUMNS = frozenset({"setup", "runtime", "baseline", "change", "verification", "receipt"})

Record = TypeVar("Record", Run, Turn, Note)


def runs_folder() -> str:
    return os.path.abspath(os.path.join(data_folder(), "runs"))


class Store:
    """Use it in a `with` block. Unless it `writes`, it cannot, and it creates nothing."""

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
        if self._version() == 0:
            if not writes:  # nothing has been recorded yet
                self._db.close()
                self._db = sqlite3.connect(":memory:", isolation_level=None)
            with self.transaction():
                for statement in _SCHEMA.split(";") if self._version() == 0 else ():
                    self._db.execute(statement)
                self._db.execute(f"PRAGMA user_version = {SCHEMA_VERSION}")
            # So that a reader, even a suspended one, holds up no writer.
            with suppress(sqlite3.OperationalError):  # another first run is doing the same
                self._db.execute("PRAGMA journal_mode = WAL")
            if writes:  # should the data folder lie in a project, no snapshot or commit takes it
                replace_user_file(os.path.join(self.folder, ".gitignore"), b"*\n")
        if (version := self._version()) != SCHEMA_VERSION:
            cause = f"has schema version {version}, and this aiwg reads {SCHEMA_VERSION}"
            raise AiwgError(f"{self.path}: {cause}", "upgrade aiwg")
        self._db.execute(f"PRAGMA query_only = {not writes}")

    def _version(self) -> int:
        return int(self._db.execute("PRAGMA user_version").fetchone()[0])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._db.close()
        if isinstance(error, sqlite3.Error):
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

    def notes(self, run_id: str) -> list[Note]:
        return self._select(Note, "WHERE run = ? ORDER BY rowid", run_id)

    def totals(self, run_id: str) -> tuple[int, float]:
        """Turns and cost."""
        query = "SELECT count(*), total(cost) FROM turns WHERE run = ?"
        turns, cost = self._db.execute(query, (run_id,)).fetchone()
        return turns, cost

    def put(self, record: Record) -> Record:
        values = [
            json.dumps(value) if name in _JSON_COLUMNS and value is not None else value
            for name, value in record._asdict().items()
        ]
        columns, marks = ", ".join(record._fields), ", ".join("?" * len(values))
        table = _TABLES[type(record)]
        self._db.execute(f"INSERT OR REPLACE INTO {table}({columns}) VALUES ({marks})", values)
        return record

    def note(self, run_id: str, text: str) -> None:
        self.put(Note(run_id, time.time(), text))

    def _select(self, kind: type[Record], clause: str, *values: object) -> list[Record]:
        query = f"SELECT {', '.join(kind._fields)} FROM {_TABLES[kind]} {clause}"
        rows = self._db.execute(query, values)
        return [kind._make(map(_value, kind._fields, row)) for row in rows]


def _value(column: str, stored: Any) -> Any:
    """A damaged hop is a missing one, which the evidence then reports."""
    if column not in _JSON_COLUMNS:
        return repr(stored) if isinstance(stored, bytes) else stored
    with suppress(TypeError, ValueError):
        return parsed if isinstance(parsed := json.loads(stored), dict) else None
    return None
