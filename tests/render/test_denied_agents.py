"""An agent that the source denies is never among those that the deployed agent may start."""

import pytest

from tests.support.folders import agent


@pytest.mark.parametrize(
    ("allowed", "denied"),
    [("digger", "crew:digger"), ("crew:digger", "digger"), ("digger", "Digger"), ("digger", "d*")],
)
def test_a_denial_holds_however_the_name_is_spelled(project, library, allowed, denied):
    limits = f"tools: Read, Task({allowed}, scribe)\ndisallowedTools: Task({denied})\n"
    library.write({".claude-plugin/plugin.json": '{"name": "crew"}'})
    library.write({f"agents/{name}.md": agent(name) for name in ("digger", "scribe")})
    project.aiwg("add", library.write({"agents/lead.md": agent("lead", limits)}))
    assert project.header(".omp/agents/lead.md")["spawns"] == ["scribe"]
