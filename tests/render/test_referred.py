import pytest

from aiwg_omp.markdown.document import parse_document
from aiwg_omp.sources.referred import header_references
from tests.support.dialects import dialect_named


@pytest.mark.parametrize(
    ("header", "dialect", "agents", "skills"),
    [
        ("spawns: a, b\nautoloadSkills: [s]\nskills: [t, u*]", "omp", ["a", "b"], ["t", "s"]),
        ("spawns: '*'\nskills: s, kit:t", "claude", [], ["s", "kit:t"]),
        ("tools: [Read, Task(a, b), Agent(crew:digger)]", "claude", ["a", "b", "crew:digger"], []),
        ("agents: [Test Writer]", "copilot", ["Test Writer"], []),
        ("tools: [agent/runSubagent]\nagents: [a]", "claude", ["a"], []),
        ("tools: Read\nagents: [a]", "claude", [], []),
        ("permission: {task: {'*': deny, a: allow, b: ask, c*: allow}}", "opencode", ["a"], []),
    ],
)
def test_the_names_that_a_header_refers_to(header, dialect, agents, skills):
    document = parse_document(f"---\n{header}\n---\nBody".encode(), "agent")
    expected = [("agent", name) for name in agents] + [("skill", name) for name in skills]
    assert header_references(document, dialect_named(dialect)) == expected
