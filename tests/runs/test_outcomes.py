"""How runs end, in the real OMP."""

import sys

import pytest

from tests.runs.owner import DONE, MORE, bash, delegate, eventually, hops, is_gone, processes_of
from tests.support.folders import Folder
from tests.support.mock_model import Reply, is_subagent

CHECK = f"{sys.executable} -B test_sum.py"


@pytest.fixture
def broken(project):
    test = "from sums import add\nassert add(2, 2) == 4, 'two and two is not ' + str(add(2, 2))\n"
    project.write({"sums.py": "def add(a, b):\n    return a - b\n", "test_sum.py": test}).commit()
    return project


def test_a_run_repairs_a_test_on_its_second_turn_and_ends_verified(owner, broken):
    broken.write({"notes.txt": "dirty before\n", "test_sum.py": broken.read("test_sum.py") + "\n"})
    repository = Folder(broken / ".git").tree()
    fix = Reply(
        tool="write", args={"path": "sums.py", "content": "def add(a, b):\n    return a + b\n"}
    )
    me = owner([DONE, fix, DONE])
    run = me.finish("--verify", CHECK, "--title", "Sums", "--done", "it adds")

    assert (run["state"], run["verdict"], run["turns"]) == ("completed", "verified", 2)
    assert run["cost"] == pytest.approx(3 * 0.0012)
    assert "two and two is not 0" in me.conversation()
    assert [hop["hop"] for hop in run["evidence"]] == [
        "objective",
        *["turn", "change", "verification", "receipt"] * 2,
    ]
    assert [check["outcome"] for check in hops(run, "verification")] == ["failed", "passed"]
    changed = [change["files"] for change in hops(run, "change")]
    assert changed == [[], [{"path": "sums.py", "added": 1, "deleted": 1}]]
    assert hops(run, "objective")[0]["baseline"]["dirty"]["fileCount"] == 2
    assert Folder(broken / ".git").tree() == repository
    eventually(lambda: not processes_of(run["id"]))

    shown = me.auto("show", run["id"][:5], "-v").out
    for text in ("completed, verified", "mock", "alpha", "bash", "sandbox", "sums.py +1 -1"):
        assert text in shown
    for listing in (me.auto("list").out, me.auto("list", "--json").out, me.auto("watch").out):
        assert "Sums" in listing
        assert "objective" not in listing


def test_a_model_that_only_claims_success_ends_at_the_cap(fake, broken, home):
    me = fake()
    run = me.finish("--verify", CHECK, "--turn-cap", 2, code=1)
    assert (run["state"], run["verdict"], run["turns"]) == ("cap_reached", None, 2)
    assert (home / "prompts").read_text() == "pp"

    run = me.auto("retry", run["id"], "--turn-cap", 1, "--wait", "--json", code=1).json
    assert (run["state"], run["turns"]) == ("cap_reached", 3)
    assert "retried" in run["notes"][0]["text"]
    assert "retried" not in hops(run, "turn")[2]["prompt"]


def test_without_a_check_the_models_word_completes_a_run_unverified(owner):
    me = owner([Reply("I have looked around."), bash("touch new"), DONE])
    result = me.auto("start", "/exit is only text", "--tools", "read,bash", "--wait")
    assert "completed, unverified" in result.out
    assert f"OMP {me.show(result.out.split()[0])['disclosure']['runtime']['version']}" in result.err
    run = me.show(result.out.split()[0])
    assert (run["turns"], hops(run, "verification")) == (2, [None, None])
    assert hops(run, "change")[1]["files"][0]["path"] == "new"  # the project is no git repository
    offered = {tool["function"]["name"] for tool in me.model.requests[0]["tools"]}
    assert offered == set(run["disclosure"]["tools"])
    assert "edit" not in offered


def test_a_check_that_always_passed_does_not_end_unfinished_work(owner):
    run = owner([MORE, Reply("**STATUS:** blocked (no password)\n\nSorry.")]).finish(
        "--verify", "true", code=1
    )
    assert (run["state"], run["turns"]) == ("failed", 2)
    assert "blocked" in run["reason"]


def test_the_cost_cap_cuts_a_turn_short_and_counts_subagents(owner):
    def script(request):
        if is_subagent(request):
            return Reply(tool="yield", args={"data": "done"})
        return delegate()

    me = owner(script)
    run = me.finish("--max-cost", 0.003, code=1)
    assert (run["state"], run["turns"]) == ("cap_reached", 1)
    assert run["cost"] == pytest.approx(3 * 0.0012)  # two of its own requests, and a subagent's


def test_the_cost_cap_holds_inside_a_subagent(owner):
    main = iter([delegate(), Reply(tool="wait")])  # OMP 18 waits by itself
    me = owner(lambda request: bash("sleep 1") if is_subagent(request) else next(main))
    run = me.finish("--max-cost", 0.003, code=1)
    assert (run["state"], run["cost"]) == ("cap_reached", pytest.approx(3 * 0.0012))


def test_a_turn_and_a_check_each_have_a_time_limit(owner, project):
    me = owner([DONE, bash("sleep 300")])
    run = me.finish(
        "--verify",
        "sleep 300 & env -i /bin/sh -c 'echo $$ > pid; exec /bin/sleep 300'; true",
        "--verify-timeout",
        0.3,
        "--turn-timeout",
        5,
        code=1,
    )
    assert [check and check["outcome"] for check in hops(run, "verification")] == [
        "timed_out",
        "timed_out",
    ]
    assert run["state"] == hops(run, "turn")[1]["status"] == "timed_out"
    assert is_gone(int(project.read("pid")))
    eventually(lambda: not processes_of(run["id"]))


@pytest.mark.parametrize(
    ("options", "settings", "message"),
    [
        (["--model", "mock/nope"], {}, "mock/nope"),
        (["--model", "mock/bta"], {}, "mock/bta"),
        (["--model", "bet"], {}, "asked for the model bet, but OMP has mock/beta"),
        (["--model", "openai/gpt-4o"], {}, "openai/gpt-4o is not ready"),
        ([], {"modelRoles": {"default": "mock/gone"}}, "mock/gone"),
        (["--tools", "read,bsah"], {}, "bsah"),
    ],
    ids=[
        "unknown",
        "near miss",
        "part of a name",
        "no credentials",
        "unknown default",
        "unknown tool",
    ],
)
def test_nothing_is_substituted(owner, options, settings, message):
    me = owner([DONE], settings=settings)
    result = me.auto("start", "The objective", *options, code=1)
    assert message in result.err
    assert (result.out, me.model.requests) == ("", [])
    assert me.auto("list", "--json").json["runs"][0]["state"] == "failed"


def test_the_default_model_is_that_of_the_chosen_preset(owner):
    presets = {"cheap": {"modelRoles": {"default": "mock/beta"}}}
    me = owner([DONE], settings={"modelPreset": "cheap", "modelPresets": presets})
    me.finish()
    assert [request["model"] for request in me.model.requests] == ["beta"]


def test_a_provider_error_is_a_failed_turn_and_no_credential_is_recorded(owner, project, home):
    secrets = ["plain-env-value", "from-dot-env", "omp-st0reNeverRead"]
    project.write({".env": f"OTHER_TOKEN={secrets[1]}\n", ".gitignore": ".env\n"}).commit()
    script = [Reply(f"I saw {secrets[0]}"), Reply(f"Bad key {' '.join(secrets)}", status=401)]
    script += [bash("touch ok"), DONE]
    me = owner(script, env={"SOME_API_KEY": secrets[0]})
    run = me.finish("--verify", "cat .env; env; test -e ok", code=1)
    assert run["state"] == "failed"
    assert [turn["status"] for turn in hops(run, "turn")] == ["answered", "failed"]
    assert "401" in run["reason"]
    data = home / ".local/share/aiwg-omp/runs"
    stored = b"".join(content or b"" for content in Folder(data).tree().values())
    assert [secret for secret in secrets if secret.encode() in stored] == []
    assert data.stat().st_mode & 0o77 == (data / "runs.sqlite").stat().st_mode & 0o77 == 0

    assert me.auto("retry", run["id"], "--wait", "--json").json["turns"] == 3
