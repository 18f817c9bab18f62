import json

import pytest

from aiwg_omp.errors import Unreadable
from aiwg_omp.markdown.document import parse_document
from aiwg_omp.render.job import Job
from aiwg_omp.render.resource import render
from aiwg_omp.sources.files import SourceFile
from aiwg_omp.sources.model import Resource
from aiwg_omp.sources.read_facts import resource_name
from tests.support.dialects import dialect_named


def rendered(kind, text, dialect="claude", stem="x", models=None, name=""):
    roles = tuple((word, tuple(ids)) for word, ids in (models or {}).items())
    resource = Resource(
        kind, stem, "b", dialect_named(dialect), SourceFile(f"{stem}.md", "", None, False)
    )
    own_name = resource_name(resource, parse_document(text.encode(), kind))
    job = Job(
        kind, dialect_named(dialect), f"{stem}.md", stem, name or own_name, bool(name), models=roles
    )
    return render(job, text.encode())


def fields(kind, header, dialect="claude", **options):
    output = rendered(kind, f"---\n{header}\n---\nBody\n", dialect, **options)
    lines = output.content.decode().split("\n---\n")[0].split("\n")[1:]
    values = {key: json.loads(value) for key, value in (line.split(": ", 1) for line in lines)}
    return values, {note.code for note in output.notes} - {"header-repaired"}


OMITTED, TASK = {"tool-omitted"}, {"task-removed"}
WITHOUT_BASH = ["read", "write", "edit", "grep", "glob", "web_search", "todo"]


@pytest.mark.parametrize(
    ("header", "tools", "spawns", "codes"),
    [
        ("name: x", None, None, set()),
        ("tools: '*'", None, None, set()),
        ("tools: []", [], None, set()),
        ("tools:", [], None, {"tools-empty"}),
        ("tools: Read, MultiEdit, Edit, WebSearch", ["read", "edit", "web_search"], None, set()),
        ("allowed-tools: [Bash, TodoWrite]", ["bash", "todo"], None, set()),
        ("tools: Frobnicate, mcp__a__b", [], None, OMITTED),
        ("tools: Read, Bash(git:*)", ["read"], None, OMITTED),
        ("tools: Bash(git *, bash, write *), Grep", ["grep"], None, OMITTED),
        ("tools: Bash(git *, bash, write", [], None, OMITTED),
        ("tools:\n  - Bash(git: *)\n  - Read(src/**)", [], None, OMITTED),
        ("tools: [Bash(a, bash, b), Bash(a $(b) bash c), Bash (git *)]", [], None, OMITTED),
        ("tools: Bash(*)", ["bash"], None, set()),
        ("tools: WebFetch, Write", ["write"], None, OMITTED),
        ("tools: WebFetch, Glob", ["glob"], None, OMITTED),
        ("tools: WebFetch, Read", ["read"], None, set()),
        ("tools: WebFetch, Grep", ["grep", "read"], None, set()),
        ("tools: WebFetch, Read\ndisallowedTools: Read", [], None, OMITTED),
        ("tools: WebFetch, Grep\ndisallowedTools: Grep", [], None, OMITTED),
        ("tools: Read, Write\ndisallowedTools: Write", ["read"], None, set()),
        ("disallowedTools: [Bash]", WITHOUT_BASH, None, set()),
        ("tools: {bash: false}", WITHOUT_BASH, None, set()),
        ("tools: {read: true, bash: false}", ["read"], None, set()),
        ("tools: Read, Bash\ndisallowedTools: Bash(rm:*)", ["read"], None, OMITTED),
        ("tools: Read\ndisallowedTools: WebFetch", ["read"], None, {"tool-denial"}),
        ("disallowedTools: '*'", [], None, set()),
        ("tools: Read, Edit\nreadonly: true", ["read"], None, set()),
        ("tools: {Read, Grep}", ["read", "grep"], None, set()),
        ("tools:\n  Read: to view files\n  Bash: never", ["read"], None, set()),
        ("tools: {allow: [Read], deny: [Bash]}", ["read"], None, set()),
        ("tools: {allow: []}", [], None, {"tools-empty"}),
        ("tools: [Read, Grep  # no Bash, Edit", ["read", "grep"], None, set()),
        ("tools: All tools except Bash", [], None, OMITTED),
        ("tools: Grep, Read but never bash, edit, write", ["grep"], None, OMITTED),
        ("tools: ['*', '!Bash']", WITHOUT_BASH, None, set()),
        ("tools: Read, mcp__github__ *", ["read"], None, set()),
        ("permission: {bash: {'*': ask}}", WITHOUT_BASH, None, set()),
        ("excludeTools: [Bash]", WITHOUT_BASH, None, set()),
        ("tools: Read, Task", ["read"], None, TASK),
        ("tools: Agent\nspawns: []", [], None, TASK),
        ("tools: Task\nspawns: *", ["task"], "*", set()),
        ("tools: Task\nspawns: a, b", ["task"], ["a", "b"], set()),
        ("tools: Task(a, b), Read", ["task", "read"], ["a", "b"], set()),
        ("tools: Task\nspawns: '*'\ndisallowedTools: Task", [], None, set()),
    ],
)
def test_tools_are_translated_and_never_widened(header, tools, spawns, codes):
    values, notes = fields("agent", header)
    assert (values.get("tools"), values.get("spawns"), notes) == (tools, spawns, codes)


@pytest.mark.parametrize(
    ("header", "tools", "spawns"),
    [
        (
            "tools: [search/codebase, edit/editFiles]",
            ["read", "grep", "glob", "edit", "write"],
            None,
        ),
        ("tools: [runCommands/terminalLastCommand, runTests, github, 'db/*', db/read]", [], None),
        ("tools: [execute/runInTerminal, web/fetch]", ["bash"], None),
        ("tools: [agent]\nagents: [a]", ["task"], ["a"]),
        ("tools: [read]\nagents: [a]", ["read"], None),
    ],
)
def test_copilots_tool_names(header, tools, spawns):
    values, _ = fields("agent", header, "copilot")
    assert (values.get("tools"), values.get("spawns")) == (tools, spawns)


MODELS = {"reasoning": ["p/big"], "coding": ["p/mid", "@default"], "haiku": ["p/literal"]}


@pytest.mark.parametrize(
    ("header", "dialect", "model", "codes"),
    [
        ("model: inherit", "claude", None, set()),
        ("model: p/x:high, @smol, q/y", "claude", ["p/x:high", "@smol", "q/y"], set()),
        ("model: @smol", "claude", "@smol", set()),
        ("model: Opus", "claude", "p/big", set()),
        ("model: sonnet", "claude", ["p/mid", "@default"], set()),
        ("model: haiku\nmodel-role: reasoning", "claude", "p/literal", set()),
        ("model: sonnet\nmodel-role: reasoning", "claude", "p/big", set()),
        ("model: p/x\nmodel-role: reasoning", "claude", "p/x", set()),
        ("model-role: reasoning", "claude", "p/big", set()),
        ("model: efficiency", "claude", None, {"model-unmapped"}),
        ("model: [efficiency, p/x]", "claude", "p/x", {"model-unmapped"}),
        ("model: GPT-4.1", "copilot", None, {"model-not-an-id"}),
        ("model: Claude Sonnet 4.5", "claude", None, {"model-not-an-id"}),
        ("model: pi/plan, opus", "omp", ["pi/plan", "opus"], set()),
    ],
)
def test_models(header, dialect, model, codes):
    values, notes = fields("agent", header, dialect, models=MODELS)
    assert (values.get("model"), notes) == (model, codes)


def test_an_agent_is_named_by_slug_or_stem_and_keeps_omps_keys():
    assert fields("agent", "name: code-2", stem="file")[0]["name"] == "code-2"
    native = "thinking: HIGH\nblocking: true\noutput: {properties: {n: {minimum: 1}}}\ncolor: red"
    assert fields("agent", f"name: Two Words\ndescription: a <!-- b\n{native}")[0] == {
        "name": "x",
        "description": "a <!-- b",
        "thinkingLevel": "high",
        "blocking": True,
    }
    assert fields("agent", native, "omp")[0]["output"] == {"properties": {"n": {"minimum": 1}}}


@pytest.mark.parametrize(
    ("dialect", "header", "servers"),
    [
        ("claude", "model: inherit", None),
        ("claude", "tools: Read", []),
        ("claude", "tools: Read, mcp__db__query, mcp__docs, mcp__db__list", ["db", "docs"]),
        ("claude", "tools: mcp__*", None),
        ("claude", "disallowedTools: Bash", None),
        ("claude", "disallowedTools: mcp__db", []),
        ("claude", "tools: mcp__db, mcp__docs\ndisallowedTools: mcp__db__drop", ["docs"]),
        ("claude", "mcp: [db]", None),
        ("copilot", "tools: [search/codebase, 'db/*', docs/find, vscode/openUrl]", ["db", "docs"]),
        ("opencode", "tools: {db_*: false}", []),
        ("pi", "tools: read, mcp:db/query", ["db"]),
        ("omp", "tools: read", None),
        ("omp", "mcp: none", []),
        ("omp", "mcp: false", []),
        ("omp", "mcp:", []),
        ("omp", "mcp: '*'", None),
        ("omp", "mcp: db, docs", ["db", "docs"]),
    ],
)
def test_an_agent_gets_only_the_servers_that_it_names(dialect, header, servers):
    assert fields("agent", header, dialect)[0].get("mcp") == servers


def test_another_harness_keys_do_not_pass_as_omps():
    header = "memory: false\nskills: [a]\noutput: notes.md"
    for dialect in ("claude", "pi"):
        values, codes = fields("agent", header, dialect)
        assert values.keys().isdisjoint({"memory", "skills", "output"})
        assert codes == {"key-dropped"}
    assert (
        fields("agent", "memory: false\nskills: []", "omp")[0].items() >= {"memory": False}.items()
    )
    assert fields("agent", "skills: []", "omp")[0]["skills"] == []


def test_a_native_agent_keeps_its_name_and_gains_no_tool():
    values, _ = fields("agent", "name: Code Reviewer\ntools: grep, MultiEdit, WebFetch", "omp")
    assert (values["name"], values["tools"]) == ("Code Reviewer", ["grep"])


@pytest.mark.parametrize(
    ("dialect", "hint", "body", "template"),
    [
        ("claude", "[a] [b]", "$1-$2 in src/$1/hooks", "$1-$2 in src/$1/hooks"),
        ("claude", "", "Run `gh pr view $1`", "Run `gh pr view $1`"),
        ("claude", "", "$ARGUMENTS `$1`, `a $1`", '{{ARGUMENTS}} `$1`, `a {{default or "$"}}1`'),
        ("copilot", "", "Replace with $1", 'Replace with {{default or "$"}}1\n\n{{ARGUMENTS}}'),
    ],
)
def test_which_dollar_signs_are_placeholders(dialect, hint, body, template):
    text = rendered("prompt", f"---\nargument-hint: {hint}\n---\n{body}", dialect).content.decode()
    assert text.partition("\n---\n")[2].strip() == template


def test_reserved_names_are_refused_and_taken_ones_reported():
    with pytest.raises(Unreadable, match="reserves the agent name `Main`"):
        fields("agent", "description: d", stem="Main")
    assert fields("agent", "name: scout")[1] == {"replaces-bundled"}
    assert fields("prompt", "description: d", stem="review")[1] == {"prompt-shadowed"}


@pytest.mark.parametrize(
    ("header", "dialect", "expected"),
    [
        ("paths: [src/**]", "claude", {"globs": ["src/**"]}),
        ("globs: **/*.{ts,tsx}, a/**", "claude", {"globs": ["**/*.{ts,tsx}", "a/**"]}),
        ("globs: [**/*.a, **/*.b]", "claude", {"globs": ["**/*.a", "**/*.b"]}),
        ("globs:\n  - **/*.a\n  - **/*.b", "claude", {"globs": ["**/*.a", "**/*.b"]}),
        ("globs: {a,b}", "claude", {"globs": ["{a,b}"]}),
        ("applyTo: '**'", "copilot", {"globs": ["**"], "alwaysApply": True}),
        ("globs:\nalwaysApply: false", "claude", {}),
        ("alwaysApply: yes", "claude", {"alwaysApply": True}),
        ("alwaysApply: yes", "omp", {}),
        ("enforcement: critical\nscope: all agents", "claude", {}),
        ("condition: a.*b\nscope: [text]", "claude", {"condition": "a.*b", "scope": ["text"]}),
        ("enabled: false\nagents: [main]", "omp", {"enabled": False, "agents": ["main"]}),
    ],
)
def test_rules(header, dialect, expected):
    assert fields("rule", header, dialect)[0] == {"description": "Body", **expected}


def test_a_skill_is_copied_even_with_yaml_that_omp_repairs():
    text = "---\n# why\ndescription: Use when: x\nhint: [a] [b]\n---\nBody <!-- c --> {{x}}"
    assert rendered("skill", text).content.decode() == text


@pytest.mark.parametrize(
    ("header", "name", "expected"),
    [
        ("name: Nice Name\ndescription: d\nextra: [1]", "", ["x", "d", [1]]),
        ("name: x", "", ["x", "Body"]),
        ("description: d", "b-x", ["b-x", "d"]),
        ("description: >-\n  d\nhint: [a] [b]", "", ["x", "d", "[a] [b]"]),
    ],
)
def test_a_skills_header_is_mended_where_omp_would_misread_it(header, name, expected):
    assert list(fields("skill", header, name=name)[0].values()) == expected


CLEAN = "---\nname: x\ndescription: Does it\ntools: Read\n---\n\nFirst\nSecond\n"


@pytest.mark.parametrize("kind", ["agent", "prompt", "rule", "skill"])
@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        "\n \n" + CLEAN,
        "<!-- generated -->\n" + CLEAN,
        CLEAN.replace("name", "Name").replace("description", "DESCRIPTION").replace("too", "Too"),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_bytes(kind, saved):
    assert rendered(kind, saved).content == rendered(kind, CLEAN).content
