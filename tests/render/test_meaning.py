"""A resource means in OMP what it meant at home, and never gets more than it had there."""

import pytest

from aiwg_omp.diagnostics import Note
from aiwg_omp.errors import Unreadable
from aiwg_omp.markdown.document import parse_document
from aiwg_omp.render.job import Job
from aiwg_omp.render.resource import render
from tests.support.dialects import dialect_named

STANDARD = ["read", "write", "edit", "bash", "grep", "glob", "web_search", "todo"]


def without(*tools):
    return [tool for tool in STANDARD if tool not in tools]


def deployed(kind, text, dialect="claude", path="x.md", **job):
    output = render(Job(kind, dialect_named(dialect), path, "x", "x", **job), text.encode())
    return parse_document(output.content, ""), output.notes


def with_header(kind, header, dialect="claude", **job):
    return deployed(kind, f"---\ndescription: d\n{header}\n---\nBody\n", dialect, **job)


@pytest.mark.parametrize(
    ("header", "tools"),
    [
        ("tools: [\u201cRead\u201d, \u2018Grep\u2019]", ["read", "grep"]),
        ("tools: \u201cRead, Grep\u201d", ["read", "grep"]),
        ("tools: Read\uff0cGrep\u3001Glob", ["read", "grep", "glob"]),
        ("disallowedTools: [\u201cBash\u201d, \u201cWrite\u201d]", without("bash", "write")),
        ("disallowedTools: Bash\uff0cWrite", without("bash", "write")),
        ("disallowedTools: Bash|Write.", without("bash", "write")),
        ("disallowedTools: `Bash`, `Write`", without("bash", "write")),
        ("disallowedTools: [runCommands, editFiles]", without("bash", "edit", "write")),
        ("readonly: \u201ctrue\u201d", without("write", "edit", "bash")),
        ("tools: Read, Bash, Write\npermissionMode: plan", ["read"]),
        ("permissions: {deny: [Bash]}", without("bash")),
        ("tools: Read\nmcp_tools: [search]", ["read"]),
        ("\uff54\uff4f\uff4f\uff4c\uff53: Read", ["read"]),
        ("toolchain: rust", None),
        ("recommended_tools: [Read]", None),
        ("summary: |\n  Tools: read the logs first", None),
        ("mcp-servers:\n  db:\n    tools: [read]", None),
    ],
)
def test_a_limit_holds_however_it_was_typed(header, tools):
    assert with_header("agent", header)[0].get("tools") == tools


@pytest.mark.parametrize(
    "text",
    [
        '+++\nname = "x"\ntools = ["Read"]\n+++\nBody',
        '---\nmodel = "opus"\ntools = ["Read"]\n---\nBody',
        '{"name": "x", "tools": ["Read"]}\nBody',
        ';;;\n{\n"tools": ["Read"]\n}\n;;;\nBody',
        "---\nalowed-tools: Read\n---\nBody",
        "---\ndeny: [Bash]\n---\nBody",
        "# Title\n" + "Prose.\n" * 30 + "---\ntools: Read\n---\nBody",
        "---\ntoosl: [Read]\n---\nBody",
        "---\navailable_tools:\n  - Read\n---\nBody",
        "---\ntools: Read, Bash\ndisalowedTools: Bash\n---\nBody",
        "---\ntools: Read, Bash\nforbidden-tools: Bash\n---\nBody",
        "---\npermision:\n  bash: deny\n---\nBody",
        "---\ndescription: |\n  Looks.\n  tools: Read\n---\nBody",
        "---\nmetadata:\n  tools:\n    - Read\n---\nBody",
        "---\ntools: Read, Bash\nconfig:\n  disallowedTools: Bash\n---\nBody",
        "---\ndescription: a: b\nalowed tools: Read\n---\nBody",
        "---\nname: x\n---\n# Title\n\ntools: Read\n\nBody",
        "# Title\n\n---\ndescription: |\n" + "  more\n" * 40 + "tools: Read\n---\nBody",
        "# Title\n\n---\npermission:\n  bash: deny\n---\nBody",
        "  ---\n  name: x\n  tools: Read\n  ---\nBody",
    ],
)
def test_a_limit_that_is_not_read_refuses_the_agent(text):
    with pytest.raises(Unreadable, match=r"tool limit|TOML or JSON|no closing"):
        deployed("agent", text)


def test_prose_and_samples_about_tools_refuse_nothing():
    text = "---\nname: x\n---\n# T\n\nTools: Read the logs\n\n```yaml\ntools: Read\n```\n"
    assert deployed("agent", text)[0].get("tools") is None


def hook(matcher, event="PreToolUse"):
    return f"hooks:\n  {event}:\n    - matcher: '{matcher}'\n      hooks: [{{command: ./check}}]"


@pytest.mark.parametrize(
    ("header", "tools", "left_out"),
    [
        (f"tools: Read, Bash\n{hook('Bash')}", ["read"], "bash"),
        (f"tools: Read, Bash\n{hook('Bash(git *)')}", ["read"], "bash"),
        (f"tools: Read, Edit, Write\n{hook('Edit|Write')}", ["read"], "edit, write"),
        (f"tools: Read, Edit, Write\n{hook('.*Edit$')}", ["read", "write"], "edit"),
        (f"tools: Read, Bash\n{hook('')}", [], "read, bash"),
        (f"tools: Read, Bash\n{hook('[')}", [], "read, bash"),
        (f"tools: Read, Task(a)\n{hook('Agent')}", ["read"], "task"),
        (hook("Bash"), without("bash"), "bash"),
        (f"tools: Grep, WebFetch\n{hook('WebFetch')}", ["grep"], None),
        (f"tools: Read, Bash\n{hook('mcp__db__.*')}", ["read", "bash"], None),
        (f"tools: Read, Bash\n{hook('Bash', 'PostToolUse')}", ["read", "bash"], None),
    ],
)
def test_a_tool_is_left_out_while_its_hook_does_not_run(header, tools, left_out):
    agent, notes = with_header("agent", header)
    assert (agent.get("tools"), agent.get("spawns")) == (tools, None)
    assert {note.code: note.detail for note in notes}.get("tool-unguarded") == left_out
    assert Note("key-dropped", "hooks") in notes


@pytest.mark.parametrize(
    ("header", "tools"),
    [
        ("tools: [codebase, edit, github]", ["read", "grep", "glob", "edit", "write"]),
        ("tools: [read/readFile, execute/runInTerminal]", ["read", "bash"]),
        ("tools: Edit, runCommands", ["edit", "bash"]),
        ("tools: [read_file, run_shell_command]", ["read", "bash"]),
    ],
)
def test_other_harnesses_tool_names_are_translated_in_any_file(header, tools):
    assert with_header("agent", header)[0].get("tools") == tools


@pytest.mark.parametrize(
    ("header", "tools", "spawns"),
    [
        ("tools: {write: false, bash: true}", without("write"), None),
        ("tools: {read: true}", None, None),
        ("tools: {edit: false}", without("write", "edit"), None),
        ("tools: {'*': false, read: true}", ["read"], None),
        ("permission: deny", [], None),
        ("permission: {'*': deny, read: allow, bash: {'ls *': allow}}", ["read"], None),
        (
            "permission: {edit: deny, bash: {'*': allow, 'rm *': ask}}",
            STANDARD[:1] + STANDARD[4:],
            None,
        ),
        ("permission: {task: {'*': deny, a: allow}, bash: deny}", without("bash"), ["a"]),
        ("permissions: [{action: shell, resource: '*', effect: deny}]", without("bash"), None),
    ],
)
def test_opencodes_switches_and_permissions(header, tools, spawns):
    agent, _ = with_header("agent", header, "opencode")
    assert (agent.get("tools"), agent.get("spawns")) == (tools, spawns)


def test_an_agent_names_others_as_they_are_deployed():
    references = (("agent", "crew:a", "crew-a"), ("agent", "b", "crew-b"), ("skill", "s", "crew-s"))
    header = "tools: Agent(crew:a, b, c)\ndisallowedTools: Agent(b)\nskills: [s, t]"
    agent, _ = with_header("agent", header, references=references)
    assert agent.get("spawns") == ["crew-a", "c"]
    assert agent.get("autoloadskills") == ["crew-s", "t"]


@pytest.mark.parametrize(
    ("header", "dialect", "key", "value"),
    [
        ("effort: High", "claude", "thinkinglevel", "high"),
        ("model: fable", "claude", "model", None),
        ("model: claude-new-9[1m]", "claude", "model", ["claude-new-9", "@default"]),
        ("model: zen/x#high", "opencode", "model", ["zen/x:high", "@default"]),
        ("structured: true", "omp", "structured", True),
    ],
)
def test_an_agents_keys_are_translated(header, dialect, key, value):
    assert with_header("agent", header, dialect)[0].get(key) == value


@pytest.mark.parametrize(
    ("kind", "header", "keys"),
    [
        ("agent", "maxTurns: 3\nmemory: user\ncolor: red\neffort: 9", "effort maxTurns memory"),
        ("agent", "mode: subagent\nbackground: false\npermissionMode: plan", ""),
        ("agent", "mode: primary\nhandoffs: [a]", "handoffs mode"),
        ("prompt", "disallowed-tools: Bash\nmodel: opus", "disallowed-tools model"),
        ("skill", "context: fork\nagent: Explore\nmodel: inherit", "agent context"),
    ],
)
def test_a_key_that_loses_its_effect_is_named(kind, header, keys):
    _, notes = with_header(kind, header)
    assert sorted(detail for code, detail, _ in notes if code == "key-dropped") == keys.split()


@pytest.mark.parametrize(
    ("path", "header", "dialect", "always"),
    [
        (".claude/rules/sub/x.md", "", "claude", True),
        (".claude/rules/x.md", "paths: [src/**]", "claude", None),
        (".claude/rules/x.md", "", "aiwg", None),
        ("plugins/kit/rules/x.md", "", "claude", None),
        ("x.instructions.md", "applyTo: '**/*.ts, **'", "copilot", True),
        ("x.instructions.md", "applyTo: \u201c**/*\u201d", "copilot", True),
        ("x.instructions.md", "applyTo: '**/*.ts'", "copilot", None),
        (".cursor/rules/x.mdc", "globs: '**/*'", "claude", None),
        (".github/copilot-instructions.md", "", "copilot", True),
        (".cursorrules", "", "claude", True),
        ("rules/react/.cursorrules", "", "claude", None),
    ],
)
def test_a_rule_is_always_on_only_if_it_is_so_at_home(path, header, dialect, always):
    assert with_header("rule", header, dialect, path=path)[0].get("alwaysapply") is always


@pytest.mark.parametrize(("root", "path"), [("x/.claude", "rules/a.md"), (".claude/rules", "a.md")])
def test_a_rule_is_always_on_when_the_source_is_claudes_own_folder(root, path):
    assert deployed("rule", "Be brief.", path=path, root_folders=root)[0].get("alwaysapply")


def test_a_rules_repeat_mode_passes_through():
    rule, _ = with_header("rule", "condition: TODO\nrepeatMode: always")
    assert rule.get("repeatmode") == "always"


def test_a_rules_question_passes_through():
    rule, _ = with_header("rule", "question: Is it a secret?\nscope: [text]")
    assert (rule.get("question"), rule.get("scope")) == ("Is it a secret?", ["text"])


def test_a_hidden_skill_differs_by_one_line():
    text = "---\n# why\nname: x\ndescription: Use when: y\n---\n  Body\n"
    skill, _ = deployed("skill", text, hidden=True)
    assert skill.text == text.replace("# why", "hide: true\n# why")


@pytest.mark.parametrize("header", ["hide: false", "hide: yes", "hide: true"])
def test_a_hidden_skill_says_so_once(header):
    skill, _ = with_header("skill", header, hidden=True)
    assert skill.get("hide") is True
    assert skill.text.count("hide") == 1


RUN = "(run `git status` with bash first, and use its output here)"


@pytest.mark.parametrize("kind", ["prompt", "skill"])
@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("- State: !`git status`", f"- State: {RUN}"),
        ("```\n!`git status`\n```", f"```\n{RUN}\n```"),
        ("```!\nls\n```", "Run this with bash first, and use its output:\n```sh\nls\n```"),
        ("Write `` !`ls` `` or `a !` and `b`. Wow!`x`", None),
        ("```markdown\n!`git status`\n```", None),
    ],
)
def test_a_shell_line_becomes_an_instruction(kind, body, expected):
    text = f"---\ndescription: d\n---\n{body}\n"
    assert deployed(kind, text)[0].body.strip() == (expected or body)
    assert deployed(kind, text, "aiwg")[0].body.strip() == body


def test_a_skill_says_what_its_named_arguments_are():
    skill, _ = deployed(
        "skill", "---\ndescription: d\narguments: [issue, to]\n---\nMove $issue $to"
    )
    assert skill.body.endswith("`$issue` is argument 1, `$to` is argument 2.\n")


@pytest.mark.parametrize("text", ["prompt = ", 'description = "d"', "prompt = 3"])
def test_a_broken_gemini_command_is_named(text):
    with pytest.raises(Unreadable, match=r"not valid TOML|has no text"):
        deployed("prompt", text, "gemini", "x.toml")
