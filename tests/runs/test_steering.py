"""Pause, handoff, stop and approvals, in the real OMP."""

from tests.runs.owner import DONE, MORE, bash, eventually, hops, processes_of
from tests.support.mock_model import tool_results


def test_pause_handoff_and_resume_go_on_in_one_session_with_the_new_model(owner, project, home):
    me = owner([bash("touch began; until test -e go; do sleep 0.1; done"), MORE, DONE])
    settings = (home / ".omp/agent/config.yml").read_bytes()
    run_id = me.start()
    eventually(lambda: project.has("began"))
    assert "its state is running" in me.auto("handoff", run_id, "--model", "mock/beta", code=1).err
    assert me.auto("pause", run_id).out.startswith("pausing")
    assert me.auto("resume", run_id, "--json").json["state"] == "running"
    me.auto("pause", run_id)
    project.write({"go": ""})
    paused = me.until(run_id, "paused")
    assert [turn["status"] for turn in hops(paused, "turn")] == ["answered"]
    eventually(lambda: not processes_of(run_id))

    assert "keeps mock/alpha" in me.auto("handoff", run_id, "--model", "mock/bta", code=1).err
    assert me.auto("handoff", run_id, "--model", "mock/beta", "--json").json["model"] == "mock/beta"
    run = me.auto("resume", run_id, "--wait", "--json").json
    assert [request["model"] for request in me.model.requests] == ["alpha", "alpha", "beta"]
    assert [turn["model"] for turn in hops(run, "turn")] == ["mock/alpha", "mock/beta"]
    assert run["session"] == paused["session"]
    assert "Not yet" in me.conversation()
    assert "handed off" not in me.conversation()
    assert (home / ".omp/agent/config.yml").read_bytes() == settings
    for command in ("pause", "resume", "stop", "retry", "approve"):
        assert "its state is completed" in me.auto(command, run_id, code=1).err


def test_stop_ends_a_long_bash_call_and_all_that_it_started(owner, project):
    me = owner([bash("touch began; setsid sleep 300 & sleep 300; touch finished")])
    run_id = me.start()
    eventually(lambda: project.has("began"))
    assert "already has a run" in me.auto("start", "Another", code=1).err
    run = me.auto("stop", run_id, "--json").json
    assert run["state"] == hops(run, "turn")[0]["status"] == "stopped"
    assert hops(run, "change")[0]["files"][0]["path"] == "began"
    eventually(lambda: not processes_of(run_id))
    assert not project.has("finished")
    me.auto("wait", run_id, code=1)


def guard(project):
    project.aiwg("deploy", "omp", "--policy", "guard")
    rules = "  alwaysDeny: {bash: touch never}\n  alwaysConfirm: {bash: touch ask*}\n"
    project.write({".omp/aiwg.yml": project.read(".omp/aiwg.yml") + rules})


def test_the_guard_denies_and_a_confirmation_waits_for_the_owner(owner, project):
    guard(project)
    me = owner(
        [
            bash("touch never"),
            bash("touch ask1"),
            bash("touch ask2"),
            bash("aiwg auto start x"),
            DONE,
        ]
    )
    assert "does not hold the policy" in me.auto("start", "x", code=1).err
    project.aiwg("refresh")
    started = me.auto("start", "The objective")
    run_id = started.out.strip()
    assert "project guard waits on bash: touch ask*" in started.err

    assert "touch ask1" in me.until(run_id, "waiting-for-approval")["question"]
    assert (project.has("ask1"), me.show(run_id)["cost"]) == (False, 0.0024)
    me.auto("approve", run_id)
    assert "touch ask2" in me.until(run_id, "waiting-for-approval")["question"]
    me.auto("deny", run_id)
    run = me.auto("wait", run_id, "--json").json
    assert [project.has(name) for name in ("never", "ask1", "ask2")] == [False, True, False]
    assert [note["text"].split(":")[0] for note in run["notes"]] == ["approved", "denied"]
    assert "a run cannot start" in tool_results(me.model.requests[-1])[-1]


def test_what_omps_own_settings_ask_waits_and_an_approval_is_for_one_call(owner, project):
    settings = {"tools": {"approval": {"bash": "prompt"}}}
    me = owner([bash("touch one"), bash("touch two"), DONE], settings=settings)
    run_id = me.start()
    assert "touch one" in me.until(run_id, "waiting-for-approval")["question"]
    me.auto("approve", run_id)
    assert "touch two" in me.until(run_id, "waiting-for-approval")["question"]
    me.auto("deny", run_id)
    me.auto("wait", run_id)
    assert (project.has("one"), project.has("two")) == (True, False)


def test_an_extension_that_does_not_load_keeps_the_run_from_starting(owner, project):
    project.write(
        {".omp/extensions/mine.ts": "export default (", ".gitignore": "mine.ts\n"}
    ).commit()
    me = owner([DONE])
    assert "mine.ts" in me.auto("start", "x", code=1).err
    assert me.model.requests == []
