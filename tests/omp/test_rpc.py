import os
import signal
import time
from contextlib import contextmanager

import psutil
import pytest

from aiwg_omp.omp.rpc.client import RpcClient, ends_turn, is_dialog
from aiwg_omp.omp.rpc.errors import (
    CommandRefused,
    CutOffFrame,
    MalformedFrame,
    OmpExited,
    OmpMissing,
    OmpTimeout,
    OversizedFrame,
)
from aiwg_omp.omp.rpc.process import STDERR_TAIL_BYTES, find_omp
from tests.support.mock_model import Reply
from tests.support.programs import python_program

FAKE = """\
import json, os, sys, time
def out(text): sys.stdout.buffer.write(text.encode()); sys.stdout.flush()
def send(**frame): out(json.dumps(frame) + "\\n")
def ready(limit=1000): send(type="ready", maxFrameBytes=limit)
def receive(): return json.loads(sys.stdin.readline())
open("pid", "w").write(str(os.getpid()))
"""


@pytest.fixture
def fake(tmp_path):
    """Start a stand-in that misbehaves as `body` says."""

    def start(body, **options):
        program = python_program(tmp_path / "fake-omp", FAKE + body)
        return RpcClient(cwd=tmp_path, env={"AIWG_OMP_BIN": str(program)}, **options)

    return start


def is_running(pid_file):
    return psutil.pid_exists(int(pid_file.read_text()))


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def test_the_variable_wins_over_path_and_never_falls_back_to_it(tmp_path):
    for name in ("omp", "other"):
        (tmp_path / name).touch(0o755)
    path = {"PATH": str(tmp_path)}
    assert find_omp(path) == str(tmp_path / "omp")
    assert find_omp({**path, "AIWG_OMP_BIN": str(tmp_path / "other")}) == str(tmp_path / "other")
    with pytest.raises(OmpMissing, match="AIWG_OMP_BIN"):
        find_omp({**path, "AIWG_OMP_BIN": str(tmp_path / "gone")})
    with pytest.raises(OmpMissing, match="not on PATH"):
        find_omp({"PATH": str(tmp_path / "empty")})


def test_a_file_that_is_no_program_is_a_missing_omp(tmp_path):
    (tmp_path / "omp").touch(0o755)
    with pytest.raises(OmpMissing, match="cannot start"):
        RpcClient(cwd=tmp_path, env={"PATH": str(tmp_path)})


def test_a_hanging_start_is_killed(fake, tmp_path):
    with pytest.raises(OmpTimeout, match="get ready"):
        fake("time.sleep(600)", ready_timeout=0.5)
    assert not is_running(tmp_path / "pid")


def test_a_crash_reports_its_status_and_only_the_end_of_stderr(fake):
    with pytest.raises(OmpExited, match="status 3") as caught:
        fake("sys.stderr.write('x' * 500_000 + 'last words'); sys.exit(3)")
    assert caught.value.stderr.endswith("last words")
    assert len(caught.value.stderr) == STDERR_TAIL_BYTES
    assert "last words" not in caught.value.message


def test_a_nonsensical_frame_limit_is_malformed(fake):
    with pytest.raises(MalformedFrame):
        fake("ready('lots'); sys.stdin.read()")


@pytest.mark.parametrize(
    ("misdeed", "error"),
    [
        ("out('hello\\n')", MalformedFrame),
        ("out('[1]\\n')", MalformedFrame),
        ("send(id=1)", MalformedFrame),
        ("os.write(1, b'\"\\xff\"\\n')", MalformedFrame),
        ("send(type='x', text='x' * 1000)", OversizedFrame),
        ("out('x' * 1000)", OversizedFrame),
        ("out('{\"type\":'); sys.exit()", CutOffFrame),
        ("sys.exit()", OmpExited),
        ("send(type='response', id='another', success=True)", OmpTimeout),
        ("while True: send(type='chatter')", OmpTimeout),
    ],
)
def test_a_bad_answer_tears_omp_down(fake, tmp_path, misdeed, error):
    client = fake(f"ready(); receive()\n{misdeed}\nsys.stdin.read()")
    with pytest.raises(error):
        client.request("get_state", timeout=0.5 if error is OmpTimeout else 30)
    assert not is_running(tmp_path / "pid")
    with pytest.raises(error):
        client.send("get_state")


def test_an_exit_is_noticed_while_a_child_holds_the_pipe(fake):
    client = fake("ready(); receive()\nif os.fork() == 0: sys.stdin.read()\nos._exit(4)")
    with pytest.raises(OmpExited, match="status 4"):
        client.request("get_state", timeout=20)


def test_the_announced_limit_replaces_the_default_to_the_byte(fake):
    body = "ready(2_000_000); out('{\"type\":\"big\"}'.ljust(1_999_999) + '\\n'); sys.stdin.read()"
    with fake(body) as client:
        assert client.next_event(30) == {"type": "big"}


def test_events_keep_their_order_around_a_request_and_silence_is_no_failure(fake):
    body = """ready(); send(type="first"); out('{"type":'); request = receive(); out('"second"}\\n')
send(type="response", id=request["id"], success=True, data=request["word"])
send(type="third"); sys.stdin.read()"""
    with fake(body) as client:
        assert list(client.events(0.3)) == [{"type": "first"}]
        assert client.request("echo", word="caf\u00e9\u2028") == "caf\u00e9\u2028"
        assert [client.next_event(30)["type"] for _ in range(2)] == ["second", "third"]
        assert client.next_event(0) is None


def test_stop_aborts_then_closes_stdin(fake, tmp_path):
    client = fake("ready(); open('got', 'w').write(sys.stdin.read()); out('x' * 50_000_000)")
    assert client.stop() == 0
    assert '"type": "abort"' in (tmp_path / "got").read_text()


def test_stop_kills_an_omp_that_reads_nothing(fake, tmp_path):
    client = fake("ready(); time.sleep(600)")
    client.send("prompt", message="x" * 1_000_000)
    assert client.stop(grace=0.2) != 0
    assert eventually(lambda: not is_running(tmp_path / "pid"))


def test_only_the_last_agent_end_ends_a_turn():
    assert ends_turn({"type": "agent_end", "isTerminal": True})
    assert not ends_turn({"type": "agent_end", "isTerminal": False})


@contextmanager
def real(omp, project, script=(), *args, **options):
    with (
        omp.offline(script) as offline,
        RpcClient(["--no-session", *args], cwd=project, env=offline.env, **options) as client,
    ):
        yield client


def test_real_omp_answers_refuses_runs_a_turn_and_stops_with_its_shell(omp, tmp_path):
    sleep = Reply(tool="bash", args={"command": "sh -c 'echo $$ > p; mv p pid; exec sleep 100'"})
    with real(omp, tmp_path, [Reply("hello"), sleep]) as client:
        assert client.binary == str(omp.bin)
        assert client.request("get_state")["model"]["id"] == "alpha"
        with pytest.raises(CommandRefused, match="Unknown command"):
            client.request("no_such_command", timeout=30)
        with pytest.raises(CommandRefused, match="bta"):
            client.request("set_model", provider="mock", modelId="bta")

        client.request("prompt", message="go")
        end = next(filter(ends_turn, client.events(60)))
        assert end["messages"][-1]["content"][0]["text"] == "hello"

        client.request("prompt", message="sleep")
        assert eventually((tmp_path / "pid").exists)
        assert client.stop() == 0
    assert eventually(lambda: not is_running(tmp_path / "pid"))


def test_real_omp_gets_every_kind_of_answer_and_its_death_is_reported(omp, tmp_path):
    (tmp_path / "ask.ts").write_text("""export default pi => pi.registerCommand("ask", {
      async handler(_, { ui }) {
        const got = [await ui.confirm("a", "?"), await ui.select("b", ["x", "y"])];
        ui.notify(JSON.stringify([...got, await ui.input("c")]));
      },
    });""")
    answers = {"a": True, "b": "y", "c": None}
    with real(
        omp, tmp_path, (), "-e", "ask.ts", on_dialog=lambda dialog: answers[dialog["title"]]
    ) as client:
        client.request("prompt", message="/ask")
        frames = []
        for frame in client.events(60):
            frames.append(frame)
            if ends_turn(frame):
                break
        assert ends_turn(frames[-1])
        assert sum(map(is_dialog, frames)) == 3
        assert [f["message"] for f in frames if f.get("method") == "notify"] == ['[true,"y",null]']

        os.kill(client.process.pid, signal.SIGKILL)
        with pytest.raises(OmpExited, match="signal 9"):
            client.request("get_state")


def test_real_omp_that_cannot_start_says_why(omp, tmp_path):
    with pytest.raises(OmpExited) as caught, real(omp, tmp_path, (), "--model", "mock/nope"):
        pass
    assert "nope" in caught.value.stderr
