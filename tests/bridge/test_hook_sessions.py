"""Hooks around a session and its turns, in the real OMP."""

import json
from pathlib import Path

import pytest

from aiwg_omp.bridge import HOOK_FILES
from aiwg_omp.bridge.hooks import PROMPT_BLOCKED, render_hooks
from aiwg_omp.omp.rpc.errors import CommandRefused
from tests.bridge.hook_steps import KIT, answers, hook, notices, recorder, seen, times_in
from tests.bridge.steps import bash, turn, until
from tests.support.mock_model import Reply, tool_results

DONE = Reply("done")
EAGER_COMPACTION = {"compaction": {"keepRecentTokens": 1, "methodOrder": ["soft"]}}


@pytest.fixture
def project(tmp_path):
    folder = tmp_path.resolve() / "Ada's $project"
    folder.mkdir()
    return folder


def test_the_start_text_arrives_once_also_after_a_resume(omp, project, hooks):
    hooks(
        hook("SessionStart", "echo START-TEXT"),
        hook("UserPromptSubmit", answers(additionalContext="PROMPT-TEXT")),
        recorder("SessionStart"),
    )
    first = omp.run(project, "go", [bash("true"), DONE])
    second = omp.run(project, "again", [DONE], "--continue")
    assert [times_in(each, "START-TEXT") for each in first.requests + second.requests] == [1, 1, 1]
    assert times_in(second.requests[-1], "PROMPT-TEXT") == 2
    assert [each["source"] for each in seen(project)] == ["startup", "resume"]


def test_a_compaction_can_be_blocked_and_brings_the_start_text_back(session, project, hooks):
    hooks(
        hook("SessionStart", "echo START-TEXT"),
        hook("PreCompact", "grep -q forbidden && exit 2; true", matcher="manual"),
        recorder("SessionStart"),
    )
    with session(lambda _: DONE, settings=EAGER_COMPACTION) as (client, model):
        turn(client)
        turn(client)
        with pytest.raises(CommandRefused, match="cancel"):
            client.request("compact", customInstructions="forbidden")
        client.request("compact")
        turn(client)
    assert [each["source"] for each in seen(project)] == ["startup", "compact"]
    assert times_in(model.requests[-1], "START-TEXT") == 1


def test_clear_starts_the_session_again(omp, session, project, hooks):
    if omp.major < 19:
        pytest.skip("OMP 18 has /clear only in the terminal, and no event for it")
    hooks(hook("SessionStart", "echo START-TEXT"), recorder("SessionStart"))
    with session([DONE, DONE]) as (client, model):
        turn(client, "before-it")
        client.request("clear_context")  # This is what /clear does in the terminal.
        turn(client)
    assert [each["source"] for each in seen(project)] == ["startup", "clear"]
    assert [times_in(model.requests[-1], text) for text in ("before-it", "START-TEXT")] == [0, 1]


def test_bash_gets_the_variables_and_programs_also_in_a_new_session(session, project, hooks):
    export = """echo "export GREETING='hi $(grep -o 'startup\\|clear')'" >> "$CLAUDE_ENV_FILE" """
    hooks(hook("SessionStart", export), recorder("SessionStart"), recorder("SessionEnd"))
    program = project / KIT / "bin" / "kit-tool"
    program.parent.mkdir()
    program.write_text('#!/bin/sh\necho "$GREETING $CLAUDE_CODE_SESSION_ID"\n')
    program.chmod(0o755)
    with session([bash("kit-tool"), DONE] * 2) as (client, model):
        turn(client)
        client.request("new_session")
        turn(client)

    first, second = (each["session_id"] for each in seen(project, "SessionStart"))
    outputs = [tool_results(request)[0].splitlines()[0] for request in model.requests[1::2]]
    assert outputs == [f"hi startup {first}", f"hi clear {second}"]
    assert [each["reason"] for each in seen(project, "SessionEnd")][:1] == ["clear"]


def test_the_plugins_folder_is_found_however_it_is_quoted(omp, project, hooks):
    forms = ["${CLAUDE_PLUGIN_ROOT}/a", "'${CLAUDE_PLUGIN_ROOT}/a'", '"$CLAUDE_PLUGIN_ROOT"/a']
    hooks(
        *(hook("Stop", f"echo found >> {form}") for form in forms),
        hook("Stop", "sh", args=("-c", 'echo found >> "$0"', "${CLAUDE_PLUGIN_ROOT}/a")),
        hook("Stop", f"test -d $CLAUDE_PLUGIN_DATA && echo found >> $CLAUDE_PROJECT_DIR/{KIT}/a"),
        hook("Stop", "true '\"}]; throw 1; // `${x}` */ \u2028'"),
    )
    run = omp.run(project, "go", [DONE])
    assert (project / KIT / "a").read_text() == "found\n" * 5
    assert "AIWG hooks" not in run.stderr


def test_a_blocked_prompt_never_reaches_the_model_and_ends_with_a_notice(session, hooks):
    hooks(hook("UserPromptSubmit", "grep -q hunter2 && { echo no secrets >&2; exit 2; }; true"))
    with session([DONE]) as (client, model):
        client.request("prompt", message="my password is hunter2")
        frames = until(client, lambda frame: notices([frame]))
        turn(client)
    assert notices(frames) == [PROMPT_BLOCKED + "no secrets"]
    assert [times_in(request, "hunter2") for request in model.requests] == [0]


def test_a_stop_hook_reads_the_transcript_and_cannot_loop_for_ever(omp, project, hooks):
    transcript = """sed 's/.*"transcript_path":"\\([^"]*\\)".*/\\1/'"""
    hooks(
        hook("Stop", f'cp "$({transcript})" copy; echo go on >&2; exit 2'),
        *map(recorder, ("Stop", "UserPromptSubmit")),
    )
    run = omp.run(project, "go", [bash("true"), *(Reply(f"reply {n}") for n in range(20))])

    stops = seen(project, "Stop")
    assert [each["stop_hook_active"] for each in stops] == [False, *[True] * 8]
    assert stops[-1]["last_assistant_message"] == "reply 8"
    assert "so the agent stops" in run.stderr
    assert [each["prompt"] for each in seen(project, "UserPromptSubmit")] == ["go"]
    lines = (project / "copy").read_text().splitlines()
    contents = [json.loads(line)["message"]["content"] for line in lines]
    assert contents[0] == "go"
    assert [block["name"] for block in contents[1] if block["type"] == "tool_use"] == ["Bash"]
    assert contents[3:] == [[{"type": "text", "text": f"reply {n}"}] for n in range(9)]
    assert not Path(stops[0]["transcript_path"]).parent.exists()


def test_a_loop_that_makes_progress_goes_on_as_far_as_omp_allows(omp, project, hooks):
    hooks(
        hook("Stop", "echo >> rounds; n=$(wc -l < rounds); [ $n = 11 ] || { echo $n >&2; exit 2; }")
    )
    run = omp.run(project, "go", lambda _: DONE)
    if omp.major < 19:
        assert (len(run.requests), "after 8 rounds" in run.stderr) == (9, True)
    else:
        assert len(run.requests) == 11


def test_a_background_hook_holds_nothing_up_and_its_text_comes_later(omp, project, hooks):
    late = f"until [ -e go ]; do sleep 0.05; done; {answers(additionalContext='LATE')}; touch said"
    hooks(hook("PreToolUse", late, condition="Bash(touch go)", background=True))
    wait = bash("until [ -e said ]; do sleep 0.05; done; sleep 0.3")
    run = omp.run(project, "go", [bash("touch go"), wait, bash("true"), DONE])
    assert times_in(run.requests[-1], "LATE") == 1


def test_the_users_hooks_run_beside_the_projects_and_a_shared_one_runs_once(
    omp, project, home, hooks
):
    shared = hook("SessionStart", "echo >> shared")
    hooks(shared)
    root = ".omp/agent/aiwg/kit"
    own = hook("SessionStart", 'printf %s "$CLAUDE_PLUGIN_ROOT" > root')
    file = home / ".omp/agent/extensions" / HOOK_FILES["user"]
    file.parent.mkdir(parents=True)
    file.write_bytes(render_hooks([each._replace(root=root) for each in (shared, own)], "user"))
    omp.run(project, "go", [DONE])
    assert (project / "root").read_text() == str(home / root)
    assert (project / "shared").read_text() == "\n"
