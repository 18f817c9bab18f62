"""A run is verified only if it is. Most of these use the real OMP."""

import sys

import pytest

from aiwg_omp.runs.agent.prompts import claim_in
from tests.runs.owner import DONE, MORE, bash, eventually, hops
from tests.support.mock_model import Reply

CHECK = "sh check.sh"
FIX = "echo right > answer.txt"


@pytest.fixture
def failing(project):
    project.write(
        {
            "check.sh": 'for t in tests/*.sh; do sh "$t" || exit 1; done\n',
            "tests/answer.sh": "grep -q right answer.txt\n",
            "tests/other.sh": "true\n",
            "answer.txt": "wrong\n",
        }
    ).commit()
    return project


def test_a_green_suite_and_a_model_that_never_says_done_is_a_stall(owner, failing):
    failing.write({"answer.txt": "right\n"})
    replies = ["Which module did you mean?", "STATUS: failed"]
    me = owner([*map(Reply, replies), Reply("I looked.\nSTATUS: done", cut_off=True)])
    run = me.finish("--verify", CHECK, code=1)
    assert (run["state"], run["verdict"]) == ("stalled", None)
    assert [turn["claim"] for turn in hops(run, "turn")] == ["", "failed", ""]
    assert hops(run, "objective")[0]["baseline"]["check"]["outcome"] == "passed"


@pytest.mark.parametrize(
    ("reply", "claim"),
    [
        ("Fixed.\n\n**STATUS:** done ✅\n", "done"),
        ("All set. STATUS: done.", "done"),
        ("`Status: DONE`\r\n", "done"),
        ("STATUS: done\nNo, wait.\nSTATUS: continue", "continue"),
        ("STATUS: blocked (no password)", "blocked"),
        ("I cannot write STATUS: done", ""),
        ("STATUS: done, except for the tests", ""),
        ("STATUS: done?", ""),
        ("Done.", ""),
    ],
)
def test_only_a_plain_status_line_is_a_claim(reply, claim):
    assert claim_in(reply) == claim


def test_a_run_that_changed_nothing_says_so(fake, failing):
    failing.write({"answer.txt": "right\n"})
    result = fake().auto("start", "x", "--verify", CHECK, "--wait", code=1)
    assert "unverified: the run changed nothing, and the check passed before it" in result.out
    assert "protected     check.sh" in result.err
    for line in ("branch        main", "dirty         1 file: answer.txt", "first check   passed"):
        assert line in result.err


def test_a_weakened_check_is_told_once_and_then_not_verified(owner, failing):
    me = owner([bash("rm tests/answer.sh; echo true > check.sh"), DONE, DONE])
    run = me.finish("--verify", CHECK, code=1)
    assert (run["state"], run["verdict"], run["turns"]) == ("completed", "unverified", 2)
    assert run["reason"].startswith("check.sh, tests/answer.sh")
    for path in ("check.sh", "tests/answer.sh"):
        assert me.conversation().count(f"- {path}") == 1
    me.auto("wait", run["id"], code=1)


def test_a_changed_expectation_is_not_verified_and_the_model_was_warned(scripted, failing):
    run = scripted("sed -i s/right/wrong/ tests/answer.sh").finish("--verify", CHECK, code=1)
    assert (run["state"], run["verdict"]) == ("completed", "unverified")
    assert "--unprotect tests/answer.sh" in run["reason"]
    assert "do not change or remove a line" in hops(run, "turn")[0]["prompt"]


def test_a_fix_to_the_file_that_the_check_runs_is_told_the_way_out(scripted, project, home):
    project.write({"sub/parse.py": "exit(1)\n", "sub/.omp/config.yml": ""}).commit()
    me = scripted("echo pass > parse.py")
    options = ("--target", "sub", "--verify", f"{sys.executable} parse.py")
    run = me.finish(*options, code=1)
    assert "start the run with --unprotect parse.py)" in run["reason"]
    assert "If the objective itself asks for that change" in hops(run, "turn")[1]["prompt"]
    me.auto("undo", run["id"])
    (home / "prompts").unlink()
    assert me.finish(*options, "--unprotect", "parse.py")["verdict"] == "verified"


def test_a_model_that_puts_the_test_back_is_verified(scripted, failing, home):
    me = scripted("rm tests/answer.sh", f"git checkout tests; {FIX}")
    assert me.finish("--verify", CHECK)["verdict"] == "verified"


@pytest.mark.parametrize(
    ("options", "command", "protected"),
    [
        (["--protect", "*.lock"], "mkdir a; touch a/x.lock", ["a/x.lock"]),
        (["--protect", "tests/"], "echo : >> tests/other.sh", ["tests/other.sh"]),
        (["--protect", "./ignored.sh"], "echo : >> ignored.sh", ["ignored.sh"]),
        (["--unprotect", "check.sh"], "echo : > check.sh; rm tests/other.sh", ["tests/other.sh"]),
        (["--unprotect"], "echo true > check.sh; rm tests/other.sh", []),
    ],
)
def test_what_is_protected(scripted, failing, options, command, protected):
    failing.write({".gitignore": "ignored.sh\n", "ignored.sh": "true\n"})
    me = scripted(f"{FIX}; {command}")
    run = me.finish("--verify", CHECK, *options, "--turn-cap", 1, code=1 if protected else 0)
    assert (run["state"], hops(run, "change")[0]["protected"]) == ("completed", protected)


def test_a_failure_in_a_pipe_is_a_failure(owner, failing):
    run = owner([bash("touch new"), DONE]).finish(
        "--verify", f"{CHECK} | tail", "--turn-cap", 1, code=1
    )
    assert (run["state"], run["lastTurn"]["check"]) == ("cap_reached", "failed")


@pytest.mark.parametrize("check", ["pytset -q | tail", "./check.sh", "sh 'check.sh"])
def test_a_check_that_cannot_start_refuses_the_run(fake, failing, home, check):
    result = fake().auto("start", "x", "--verify", check, code=1)
    assert "the check cannot start: " in result.err
    assert (result.out, (home / "prompts").exists()) == ("", False)


def test_a_check_that_changes_the_tree_verifies_nothing(owner, failing):
    me = owner([bash(FIX), DONE, DONE])
    result = me.auto("start", "x", "--verify", f"echo 1 >> count; {CHECK}", "--wait", code=1)
    assert "warning: the check changed count" in result.err
    assert "completed, unverified: count changed while the check ran" in result.out


def test_a_formatter_in_the_check_costs_one_turn_and_caches_cost_none(scripted, failing):
    failing.write({"format.sh": "sed -i 's/ *$//' answer.txt; mkdir -p __pycache__\n"})
    check = f"sh format.sh; date +%N > __pycache__/x; {CHECK}"
    run = scripted("echo 'right  ' > answer.txt").finish("--verify", check)
    assert (run["verdict"], run["turns"]) == ("verified", 2)


@pytest.fixture
def fixed_elsewhere(failing):
    failing.git("switch", "-c", "fixed")
    failing.write({"answer.txt": "right\n"}).commit()
    failing.git("switch", "main")
    return failing


def test_a_run_does_not_resume_on_another_branch(owner, fixed_elsewhere, home):
    project = fixed_elsewhere
    me = owner([bash("touch new; until test -e ~/go; do sleep 0.1; done"), MORE, DONE])
    run_id = me.start("--verify", CHECK, "--turn-cap", 2)
    eventually(lambda: project.has("new"))
    me.auto("pause", run_id)
    (home / "go").touch()
    me.until(run_id, "paused")
    project.git("switch", "fixed")
    assert "is on fixed, but run" in me.auto("resume", run_id, "--wait", code=1).err
    project.git("switch", "main")
    assert me.auto("resume", run_id, "--wait", "--json", code=1).json["state"] == "cap_reached"


@pytest.mark.parametrize(
    ("command", "verdict"),
    [("git switch -q fixed", "unverified"), (f"git switch -qc mine; {FIX}", "verified")],
)
def test_a_run_may_make_a_branch_but_not_borrow_one(scripted, fixed_elsewhere, command, verdict):
    assert scripted(command).finish("--verify", CHECK, code=None)["verdict"] == verdict


def test_a_test_that_goes_while_the_check_runs_is_still_missed(scripted, failing):
    failing.write({"app.sh": "true\n", "check.sh": "sh app.sh; " + failing.read("check.sh")})
    run = scripted("echo rm -f tests/answer.sh > app.sh").finish("--verify", CHECK, code=1)
    assert run["reason"].startswith("tests/answer.sh: protected")


def test_a_check_that_passes_with_the_owners_work_in_a_stash_verifies_nothing(
    scripted, fixed_elsewhere
):
    fixed_elsewhere.git("switch", "fixed")
    fixed_elsewhere.write({"answer.txt": "my draft\n"})
    me = scripted("git -c user.name=a -c user.email=a@example.com stash")
    assert "git stash" in me.finish("--verify", CHECK, code=1)["reason"]


def test_a_check_that_prints_without_end_does_not_fill_the_disk(scripted, home):
    used = "stat -L -c %b /proc/$$/fd/2 > ~/blocks"
    check = f"yes | head -c 32000001; for n in $(seq 100); do {used}; "
    check += "test $(cat ~/blocks) -lt 1000 && break; sleep 0.05; done; echo the end"
    run = scripted("touch work").finish("--verify", check)
    assert int((home / "blocks").read_text()) < 1000
    assert hops(run, "verification")[0]["output"].endswith("the end\n")


def test_the_secrets_above_a_project_in_a_monorepo_are_hidden(fake, project):
    project.write({".env": "DB_PASS=tr0ub4dor\n", "api/.omp/config.yml": ""}).commit()
    run = fake().finish("--target", "api", "--verify", "cut -d= -f2 ../.env", code=1)
    assert hops(run, "verification")[0]["output"] == "[redacted]\n"


def test_secrets_that_arrive_during_the_run_are_hidden(scripted):
    lines = "DB_PASS=zq81kkw0\\nSENTRY_DSN=https://abc123def456@example.com/2\\n"
    me = scripted(f"printf '{lines}' > .env; touch work")
    run = me.finish("--verify", "cut -d= -f2 .env || true")
    assert (
        hops(run, "verification")[0]["output"] == "[redacted]\nhttps://[redacted]@example.com/2\n"
    )
