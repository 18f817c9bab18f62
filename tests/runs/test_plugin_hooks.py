"""A plugin's hooks in an unattended run."""

from tests.runs.owner import DONE
from tests.support.plugins import hooks_json, plugin


def test_a_blocked_prompt_ends_the_run_with_the_hooks_reason(owner, project, library):
    refusal = hooks_json("echo Not on Fridays >&2; exit 2", "UserPromptSubmit")
    library.write(plugin() | {"hooks/hooks.json": refusal})
    project.aiwg("add", library, "--allow-hooks")
    me = owner([DONE])
    ended = me.auto("wait", me.start(), "--timeout", 60, code=1)
    assert "Not on Fridays" in ended.out + ended.err
    assert me.model.requests == []
