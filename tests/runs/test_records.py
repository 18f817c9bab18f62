"""Bad frames, limits and the record itself, with a stand-in for OMP."""

import io
import os
import pty
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from rich.console import Console

from aiwg_omp.cli.auto.watch import screen_of
from aiwg_omp.runs.agent.model_choice import model_asked_for
from aiwg_omp.runs.model import Ending, Stale, State
from aiwg_omp.runs.record import Record
from aiwg_omp.runs.store import Store
from tests.runs.owner import eventually, hops, processes_of
from tests.support.folders import Folder


def change_record(tmp_path, statement):
    with closing(sqlite3.connect(tmp_path / "data/runs/runs.sqlite")) as database, database:
        database.execute(statement)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("malformed", "not an RPC frame"), ("oversized", "more than 260000"), ("cut-off", "middle")],
)
def test_a_bad_frame_costs_one_restart(fake, fault, cause):
    run = fake(fault, 1).finish()
    assert [turn["attempts"] for turn in hops(run, "turn")] == [2]
    assert cause in run["notes"][0]["text"]
    eventually(lambda: not processes_of(run["id"]))


def test_restarts_are_bounded(fake, home):
    run = fake("malformed", 99).finish(code=1)
    assert (run["state"], run["turns"]) == ("failed", 1)
    assert (home / "prompts").read_text() == "pppp"


def test_an_answer_from_another_model_fails_the_turn(fake):
    assert "but fake/two answered" in fake("other model", 1).finish(code=1)["reason"]


def test_a_turn_ends_when_omp_announces_more_work_and_stays_idle(fake):
    assert fake("idle", 1).finish("--turn-timeout", 60)["verdict"] == "unverified"


@pytest.mark.parametrize(
    "options",
    [("--verify", " "), ("--model", ""), ("--max-cost", "nan"), ("--done", "caf\udce9")],
    ids=["blank check", "empty model", "nan", "not UTF-8"],
)
def test_an_option_without_a_usable_value_is_bad_usage(project, options):
    assert options[0] in project.aiwg("auto", "start", "x", *options, code=2).err


def test_a_mission_with_a_credential_is_not_recorded(fake):
    me = fake()
    me.env["GITLAB_PAT"] = secret = "0123456789abcdefXYZ"
    assert secret not in me.auto("start", "x", "--verify", f"login {secret}", code=1).err
    assert me.auto("list", "--json").json == {"runs": []}


@pytest.mark.parametrize(
    ("typed", "asked"),
    [("", "p/a"), ("@slow", "p/b:high"), ("@smol:low", "p/b:low"), ("@loop", "@loop"), ("x", "x")],
)
def test_a_role_stands_for_its_model(typed, asked):
    roles = {"default": "p/a, p/z", "slow": "p/b:high", "smol": "@slow", "loop": "@loop"}
    assert model_asked_for(typed, {"roles": roles}) == asked


def test_a_pause_that_was_taken_back_does_not_pause_the_run(fake, tmp_path):
    run_id = fake().finish()["id"]
    with Store(str(tmp_path / "data/runs"), writes=True) as store:
        assert not Record(store, run_id, 1).end(Ending(State.PAUSED, "paused"))
        assert store.run(run_id).state == "completed"


def test_another_dialog_is_dismissed_at_once(fake):
    assert "Your name?" in fake("dialog", 1).finish()["notes"][0]["text"]


def test_what_is_stored_and_printed_of_a_frame_is_bounded_and_inert(fake):
    me = fake("long reply", 1)
    run = me.finish("--verify", "seq 1000000", code=1)
    assert 60_000 < len(hops(run, "turn")[0]["reply"].encode()) <= 64 * 1024
    assert len(hops(run, "verification")[0]["output"]) <= 8_000
    assert "\x1b" not in me.auto("show", run["id"], "-v").out


def test_without_omp_nothing_starts_and_nothing_is_recorded(fake, tmp_path):
    me = fake()
    del me.env["AIWG_OMP_BIN"]
    me.env["PATH"] = str(tmp_path / "nothing")
    assert "omp is not on PATH" in me.auto("start", "x", code=1).err
    assert me.auto("list", "--json").json == {"runs": []}
    assert not (tmp_path / "data").exists()


def test_of_nine_runs_at_once_one_is_refused(fake, tmp_path):
    me = fake("silence", 99)
    trees = [Folder(tmp_path / str(number)) for number in range(9)]
    with ThreadPoolExecutor(9) as pool:
        results = list(pool.map(lambda t: me.auto("start", "x", "--target", t, code=None), trees))
    (refused,) = (result for result in results if result.code)
    assert "8 runs are active" in refused.err
    me.auto("stop", next(result.out.strip() for result in results if not result.code))
    me.start()


def test_two_folders_of_one_working_tree_share_its_one_run(fake, project):
    me = fake("silence", 99)
    project.write({"a/x": ""}).commit()
    me.start()
    assert "already has a run" in me.auto("start", "x", "--target", "a", code=1).err


@pytest.mark.parametrize(
    ("check", "statement", "first_lost"),
    [
        ("true", "UPDATE runs SET objective = 'Another'", "objective"),
        ("true", "UPDATE runs SET verify = ''", "objective"),
        ("true", "UPDATE turns SET reply = x'00ff'", "turn"),
        ("true", "UPDATE turns SET change = '{broken'", "change"),
        ("true", "UPDATE turns SET verification = NULL", "verification"),
        ("true", "UPDATE turns SET receipt = json_set(receipt, '$.receipt', 'x')", "receipt"),
        ("true", "UPDATE turns SET start_tree = ''", "turn"),
        ("true", "UPDATE runs SET unprotect = '[\"**\"]'", "objective"),
        ("true", "DELETE FROM turns", None),
        (
            "false",
            "UPDATE turns SET verification = replace(verification, 'failed', 'passed')",
            "verification",
        ),
        ("false", "UPDATE runs SET reason = 'the check passed'", None),
    ],
)
def test_a_tampered_record_never_reads_as_success(fake, tmp_path, check, statement, first_lost):
    me = fake()
    run_id = me.finish("--verify", check, "--turn-cap", 1, code=None)["id"]
    change_record(tmp_path, statement)
    change_record(tmp_path, "UPDATE runs SET state = 'completed'")
    run = me.auto("wait", run_id, "--json", code=1).json
    assert run["verdict"] == "unavailable"
    assert next((hop["hop"] for hop in run["evidence"] if "facts" not in hop), None) == first_lost
    assert me.auto("show", run_id).out.startswith("completed, evidence unavailable (")


def test_an_older_generation_cannot_write(fake, tmp_path):
    run_id = fake().finish()["id"]
    change_record(tmp_path, "UPDATE runs SET generation = 2")
    with Store(str(tmp_path / "data/runs"), writes=True) as store:
        stale, before = Record(store, run_id, 1), (store.run(run_id), store.turns(run_id))
        turn = before[1][0]._replace(number=2)
        for write in (stale.check_in, lambda: stale.update(reason="x"), lambda: stale.save(turn)):
            with pytest.raises(Stale):
                write()
        assert (store.run(run_id), store.turns(run_id)) == before


def test_a_newer_or_damaged_database_is_one_clear_error(fake, tmp_path):
    me = fake()
    me.finish()
    change_record(tmp_path, "PRAGMA user_version = 99")
    assert "upgrade aiwg" in me.auto("list", code=1).err
    (tmp_path / "data/runs/runs.sqlite").write_bytes(b"garbage" * 1000)
    assert "runs.sqlite: file is not a database" in me.auto("list", code=1).err
    (tmp_path / "data/runs/runs.sqlite").unlink()


def test_runs_that_0_1_0_stored_keep_their_verdict(fake, tmp_path):
    (tmp_path / "data/runs").mkdir(parents=True)
    with closing(sqlite3.connect(tmp_path / "data/runs/runs.sqlite")) as database:
        database.executescript(Path(__file__).with_name("version_1.sql").read_text())
    me = fake()
    capped, verified = me.auto("list", "--json").json["runs"]
    assert (capped["state"], verified["verdict"]) == ("cap_reached", "verified")
    run = me.auto("wait", verified["id"], "--json").json
    assert {hop["status"] for hop in run["evidence"]} == {"recorded"}
    assert me.auto("show", run["id"], "-v").out.startswith("completed, verified")
    assert "Which module did you mean?" in me.auto("log", run["id"]).out
    assert "git apply --reverse" in me.auto("undo", run["id"], code=1).err
    me.finish()

    change_record(tmp_path, "UPDATE turns SET reply = 'Another'")
    assert me.show(run["id"])["verdict"] == "unavailable"


def test_watch_fits_eight_runs_and_their_questions_in_80_by_24(fake, tmp_path):
    me = fake("question", 99)
    options = ("--title", "A long title, 長い題名, " * 5, "--target")
    with ThreadPoolExecutor(8) as pool:
        ids = list(pool.map(lambda n: me.start(*options, Folder(tmp_path / n)), "12345678"))
    runs = [me.until(run_id, "waiting-for-approval") for run_id in ids]
    ended = runs[0] | {"state": "stopped", "question": None, "reason": "stopped by its owner"}
    runs = [run | {"state": State(run["state"])} for run in (*runs, *[ended] * 8)]
    console = Console(width=80, height=24, file=io.StringIO())
    console.print(screen_of(runs, 80, 24))
    lines = console.file.getvalue().splitlines()
    assert len(lines) < 24
    assert [line.split()[0] for line in lines[1:17:2]] == ids
    assert all(line.startswith("  ? command: git push") for line in lines[2:17:2])


def test_watch_follows_a_run_in_a_terminal(fake):
    me = fake("silence", 1)
    run_id = me.start("--title", "[bold]Plain")
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "aiwg_omp", "auto", "watch", run_id]
    with subprocess.Popen(command, env=me.env | {"TERM": "xterm"}, stdout=terminal) as watch:
        seen = bytearray()
        eventually(lambda: seen.extend(os.read(screen, 4096)) or b"[bold]Plain" in seen)
        assert b"running" in seen
        me.auto("stop", run_id)
        eventually(lambda: seen.extend(os.read(screen, 4096)) or b"stopped" in seen)
    assert watch.returncode == 0
