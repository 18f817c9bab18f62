"""The tables of the runs database. Each script takes it from one version to the next.

Add a script for each change, and never edit one that was released. A column needs a default,
because a supervisor of the older version may still be writing.
"""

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
