"""What we deploy, as the real OMP loads it."""

import json
import random
import re
from difflib import SequenceMatcher
from pathlib import Path

import pytest

from aiwg_omp.markdown.document import parse_document
from aiwg_omp.omp.templates import template_fault
from aiwg_omp.render.job import Job
from aiwg_omp.render.resource import render
from tests.support.dialects import dialect_named
from tests.support.folders import Folder, agent
from tests.support.mock_model import Reply, is_subagent

DONE = Reply("finished")
# Written apart from the product's own table: which of a source's words justify each OMP tool.
JUSTIFIED_BY = {
    "read": "read grep codebase readfile",
    "grep": "grep search codebase usages",
    "glob": "glob search codebase findtestfiles",
    "edit": "edit multiedit editfiles",
    "write": "write editfiles edit",
    "bash": "bash shell runcommands runinterminal terminalcommand",
    "web_search": "websearch web_search",
    "todo": "todo todos todowrite",
    "task": "agent task",
}


def receipts(project, folder):
    manifests = (project / folder).rglob(".aiwg-manifest.json")
    return {
        str(path.parent / name): receipt
        for path in manifests
        for name, receipt in json.loads(path.read_text())["managed"].items()
    }


def is_as_written(seen, written, receipt):
    """Exactly, unless the receipt says that references in it were rewritten."""
    if "reference-rewritten" not in str(receipt.get("diagnostics")):
        return seen == written
    words = [re.findall(r"\w+", text) for text in (seen, written)]
    return SequenceMatcher(None, *words, autojunk=False).ratio() > 0.95


def visible(text):
    """OMP tidies white space and the padding of tables."""
    return re.sub(r"[\s-]+", "", text)


def source_of(root, receipt):
    return parse_document((root / receipt["source"]).read_bytes(), "")


@pytest.mark.parametrize(
    ("corpus", "agents", "prompts", "rules", "skills"),
    [
        ("aiwg", 190, 187, 101, 428),
        ("claude-plugins", 64, 32, 0, 38),
        ("copilot", 37, 0, 31, 1),
        ("cursor", 0, 0, 37, 0),
        ("omp-native", 9, 0, 0, 15),
    ],
)
def test_omp_loads_all_of_a_public_collection(
    omp, project, corpora, corpus, agents, prompts, rules, skills
):
    root = corpora / corpus
    project.write({"AGENTS.md": "The project's own words.\n"}).commit()
    prefer = ["--prefer", "sdlc"] * (corpus == "aiwg")
    project.deploy(root, "--copy-all", "--on-collision", "prefix", *prefer)
    loaded = omp.probe(project.path)

    deployed = receipts(project, ".omp/agents")
    seen = {each["filePath"]: each for each in loaded["agents"] if each["source"] == "project"}
    assert seen.keys() == deployed.keys()
    assert len(seen) == agents
    for path, each in seen.items():
        source = source_of(root, deployed[path])
        assert each["name"] == Path(path).stem
        assert each["description"] == source.string("description")
        written = re.sub(r"(?s)<!--.*?-->", "", source.body) if omp.major < 19 else source.body
        written = written.strip()
        assert is_as_written(each["systemPrompt"], written, deployed[path]), path
        declared = source.get("tools", "allowedtools")
        assert (declared is None) == (each["tools"] is None)
        words = set(re.findall(r"\w+(?![\w(/])", str(declared).lower()))
        for tool in set(each["tools"] or ()) - {"yield"}:
            assert words & set(JUSTIFIED_BY.get(tool, tool).split()), (path, tool)
        assert each["spawns"] is None or source.get("spawns", "agents")

    deployed = receipts(project, ".omp/prompts")
    assert len(loaded["prompts"]) == len(deployed) == prompts
    for each in loaded["prompts"]:
        receipt = deployed[str(project / f".omp/prompts/{each['name']}.md")]
        source = source_of(root, receipt)
        if "commandhint" in source.header.fields:
            address, _, request = each["expanded"].partition("` ")
            assert project.has(f".agents/skills/{address.removeprefix('Read `skill://')}/SKILL.md")
            assert request.endswith("\nARG1 ARG2")
            continue
        appended = "" if "$ARGUMENTS" in source.body else "ARG1 ARG2"
        expected = source.body.replace("$ARGUMENTS", "ARG1 ARG2") + appended
        assert is_as_written(visible(each["expanded"]), visible(expected), receipt), each["name"]

    seen = {
        each["path"]: each["bucket"] for each in loaded["rules"] if each["provider"] == "native"
    }
    assert seen.keys() == receipts(project, ".omp/rules").keys()
    always = 11 if corpus == "copilot" else 0  # those whose `applyTo` is every file
    expected = ["always"] * always + ["rulebook"] * (rules - always)
    assert sorted(seen.values()) == expected

    deployed = {str(path) for path in (project / ".agents/skills").glob("*/SKILL.md")}
    assert {each["filePath"] for each in loaded["skills"]} == deployed
    assert len(deployed) == skills + 2
    assert all(
        s["description"] and s["name"] == Path(s["filePath"]).parent.name for s in loaded["skills"]
    )

    assert [each["path"] for each in loaded["shadowed"]] == [str(project / "AGENTS.md")]
    assert "The project's own words." in loaded["contextFiles"][0]["content"]


def test_use_sdlc_fits_one_screen(project, corpora):
    result = project.aiwg("use", "sdlc", "--provider", "omp", "--source", corpora / "aiwg")
    assert sum(len(line) // 80 + 1 for line in (result.out + result.err).splitlines()) <= 22
    assert len(project.names(".omp/agents")) == 114


def tools(request):
    return {tool["function"]["name"] for tool in request.get("tools", ())}


def delegating_to(name):
    """The main agent starts `name`, and waits for it."""
    has_ended = []

    def script(request):
        if is_subagent(request):
            has_ended.append(True)
            return Reply(tool="yield", args={"data": "done"}) if "yield" in tools(request) else DONE
        if not any(message["role"] == "tool" for message in request["messages"]):
            tasks = [{"agent": name, "task": "Do it.", "solutionSpace": "one"}]
            return Reply(tool="task", args={"context": "None.", "tasks": tasks})
        return Reply(tool="wait") if "wait" in tools(request) and not has_ended else DONE

    return script


def test_a_turn_has_the_context_and_spawns_an_agent_with_exactly_its_tools(omp, project, library):
    header = (
        "allowed-tools: Read, MultiEdit, WebFetch, Bash(git:*), Task\nmodel: opus\nx: [a] [b]\n"
    )
    library.write({"agents/fixer.md": agent("Fixer Of Things", header, "FIXER-BODY {{kept}}\n")})
    project.write({"CLAUDE.md": "@more.md\n", "more.md": "ROOT-CONTEXT\n"})
    project.write({"WORKSPACE.md": "WORKSPACE-NOTES\n"}).commit()
    project.deploy(library, "--reasoning-model", "mock/beta")

    run = omp.run(
        project.path, "go", delegating_to("fixer"), settings={"async": {"enabled": False}}
    )
    assert run.returncode == 0, run.stderr
    for text in ("ROOT-CONTEXT", "WORKSPACE-NOTES", "Agent resources in this project"):
        assert json.dumps(run.requests[0]["messages"]).count(text) == 1
    child = next(filter(is_subagent, run.requests))
    assert child["model"] == "beta"
    assert json.dumps(child["messages"]).count("ROOT-CONTEXT") == 1
    assert "FIXER-BODY {{kept}}" in json.dumps(child["messages"][0])
    added_by_omp = {"yield", "hub"} if omp.major < 19 else set()
    assert tools(child) == {"read", "edit"} | added_by_omp


def test_a_turn_has_its_arguments_rules_and_preloaded_skill(omp, project, library):
    hook = "hooks:\n  PreToolUse:\n    - matcher: Bash\n      hooks: [{command: ./check}]\n"
    header = f"tools: Read, Bash\nskills: [style]\nmodel: fable, unknown-9\n{hook}"
    library.write(
        {
            "commands/carry.md": "---\narguments: [what]\n---\nCarry $what to $1.\n",
            "agents/writer.md": f"---\ndescription: Writes.\n{header}---\nWrite.\n",
            ".claude/rules/keys.md": "# Keys\n\nThe summary.\n\nRULE-ONE\n",
            "b.instructions.md": "---\napplyTo: '**'\ndescription: b\n---\nRULE-TWO\n",
        }
    )
    skills = {"style": "description: HIDDEN-LINE", "odd": "description: HIDDEN-LINE\nx: [a] [b]"}
    for name, fields in skills.items():
        job = Job("skill", dialect_named("claude"), "SKILL.md", name, name, hidden=True)
        output = render(job, f"---\n{fields}\n---\nSKILL-BODY\n".encode())
        project.write({f".agents/skills/{name}/SKILL.md": output.content.decode()})
    project.commit()
    project.deploy(library)

    settings = {"async": {"enabled": False}}
    run = omp.run(project.path, '/carry box "the shed"', delegating_to("writer"), settings=settings)
    assert run.returncode == 0, run.stderr
    first = json.dumps(run.requests[0]["messages"])
    for text in ("Carry box to the shed.", "RULE-ONE", "RULE-TWO"):
        assert text in first
    assert "HIDDEN-LINE" not in first
    child = next(filter(is_subagent, run.requests))
    assert "SKILL-BODY" in json.dumps(child["messages"])
    assert "read" in tools(child)
    assert "bash" not in tools(child)


PROMPTS = {
    "Fix $1 in ${2}; all: $ARGUMENTS, ${ARGUMENTS}, $@.": (
        "Fix ARG1 in ARG2; all: ARG1 ARG2, ARG1 ARG2, ARG1 ARG2."
    ),
    "Second: $ARGUMENTS[1]": "Second: ARG2",
    "{$ARGUMENTS} {{$1}}": "{ARG1 ARG2} {{ARG1}}",
    "$ARGUMENTS costs $100, $1.50, $5, $2k or \\$1": "ARG1 ARG2 costs $100, $1.50, $5, $2k or \\$1",
    "$ARGUMENTS\n```sh\necho $1 $@\n```": "ARG1 ARG2\n```sh\necho $1 $@\n```",
    "Use {{arguments}} <!-- c -->": "Use {{arguments}} <!-- c -->\n\nARG1 ARG2",
    "echo ${#a[@]} {#top#} '{%s}' {% raw %}": "echo ${#a[@]} {#top#} '{%s}' {% raw %}\n\nARG1 ARG2",
    "Plain": "Plain\n\nARG1 ARG2",
}
PIECES = [
    *("{", "}", "{{", "}}", "{%", "%}", "{#", "#}", "%", "#", "-", "$", "$100", "$0.5"),
    *("<!--", "-->", "\\", '"', "'", "#if a", "!", "~", " x", "!\n!"),
]


def test_a_prompt_gives_the_authors_text(omp, project, library):
    noise = random.Random(1)
    cases = dict(PROMPTS)
    for _ in range(1500):
        before, after = ("".join(noise.choices(PIECES, k=4)) for _ in "12")
        if not before.endswith("\\"):
            cases[f"a{before}$ARGUMENTS{after}z"] = f"a{before}ARG1 ARG2{after}z"
    library.write({f"commands/p{number}.md": body for number, body in enumerate(cases)})
    library.write({".omp/prompts/native.md": "Got $1 of {{arguments}}"})
    project.deploy(library)
    expanded = {p["name"]: p["expanded"] or p["error"] for p in omp.probe(project.path)["prompts"]}
    assert {body: expanded[f"p{number}"] for number, body in enumerate(cases)} == cases
    assert expanded["native"] == "Got ARG1 of ARG1 ARG2"


NATIVE_TEMPLATES = [
    *("{{#if args}}Got{{/if}}", "{{!}}", '{{default "a" ""}}', "echo ${#a[@]}", "'{%s}'", "a {#"),
    *("{{Project Name}}", '{{ color: "red" }}', "{{.State}}", "{{ a * 2 }}", "{{ f(x) }}", "{{"),
    *("{% if args %}open", "{% include 'a' %}", "{{ args[1:] }}", "{% macro a() %}{% endmacro %}"),
    *("{{ARGUMENTS}}", "${{ secrets.X }}", '{{ args[2] | default("d") }}', "{# note #}", "{{_}}"),
    *('{{ args[0] ?? "d" }}', "{% raw %}{{#x}}{% endraw %}", "{% slot end %}", "{ {a} }"),
    '{% for a in args sep ", " %}{{ a ~ "!" if a != "x" else none }}{% endfor %}',
    "{% set a = {'b': [1]} %}{% if a.b is not defined %}no{% elif 1 in a.b %}yes{% endif %}",
]


def test_a_native_prompt_that_would_throw_is_named(omp, project, library):
    if omp.major < 19:
        pytest.skip("the warning is about the template engine of OMP 19")
    library.write({f".omp/prompts/p{n}.md": body for n, body in enumerate(NATIVE_TEMPLATES)})
    diagnostics = project.aiwg("add", library, "--json").json["diagnostics"]
    named = {each["subject"] for each in diagnostics if each["code"] == "prompt-throws"}
    throwing = {f"prompt/{p['name']}" for p in omp.probe(project.path)["prompts"] if p["error"]}
    assert named == throwing
    assert len(named) == 16
    assert project.aiwg("lint", library, code=1).out.count("error[prompt-throws]") == 16
    assert template_fault("Fine.\nOpen {{ here\n\nand on.") == "Open {{ here"


def test_every_command_of_the_official_plugins_expands(omp, project, corpora):
    project.aiwg("add", corpora / "claude-official", "--yes")
    prompts = omp.probe(project.path)["prompts"]
    assert len(prompts) == len(project.names(".omp/prompts")) > 5
    assert [each["error"] for each in prompts if "ARG1" not in (each["expanded"] or "")] == []


def test_the_estimate_of_agents_is_near_what_the_model_gets(omp, project, library):
    if omp.major < 19:
        pytest.skip("the estimate follows OMP 19, which also lists each agent's tools and models")
    models = ("p/big", '[pi/advisor, "@slow"]', '"@smol"')
    headers = (f"tools: read, grep, glob, edit\nmodel: {model}\n" for model in models)
    library.write({f".omp/agents/a{n}.md": agent(f"a{n}", h) for n, h in enumerate(headers)})
    estimate = project.aiwg("add", library, "--exclude", "skill/*", "--json").json["tokensAdded"]
    sent = omp.run(project.path, "go", [DONE]).requests[0]["tools"]
    [task] = [tool["function"] for tool in sent if tool["function"]["name"] == "task"]
    listing = "\n".join(re.findall(r"(?m)^- `a\d`.*", task["description"]))
    assert estimate == pytest.approx(len(listing) / 4, rel=0.15)


def test_any_description_survives_the_header(omp, project, library):
    text = 'a: "b" <!-- c --> \\ #d\n---\n\t😀\u2028\x85 é'
    library.write({"agents/a.md": f"---\ndescription: {json.dumps(text)}\n---\nBody"})
    project.deploy(library)
    assert {a["name"]: a["description"] for a in omp.probe(project.path)["agents"]}["a"] == text


@pytest.mark.parametrize(
    "variables",
    [
        {},
        {"OMP_PROFILE": "work", "PI_PROFILE": "other", "PI_CODING_AGENT_DIR": "{tmp}/ignored"},
        {"PI_PROFILE": "other", "PI_CONFIG_DIR": ".alt"},
        {"OMP_PROFILE": "", "PI_PROFILE": "other", "XDG_CONFIG_HOME": "{tmp}/xdg"},
        {"PI_CODING_AGENT_DIR": "{tmp}/agent-dir"},
    ],
    ids=lambda variables: "+".join(variables) or "default",
)
def test_omp_loads_the_user_scope(omp, project, stocked, tmp_path, monkeypatch, variables):
    variables = {name: value.format(tmp=tmp_path) for name, value in variables.items()}
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    project.deploy(stocked, "--scope", "user")
    loaded = omp.probe(project.path, env=variables)
    for kind, name in {
        "agents": "helper",
        "prompts": "ship",
        "rules": "style",
        "skills": "pack",
    }.items():
        assert name in [each["name"] for each in loaded[kind]]
    assert [Path(path).name for path in loaded["extensions"]] == [
        "aiwg-bridge.ts",
        "aiwg-subfolders.ts",
    ]
    assert project.tree() == {}


def test_the_block_imports_whichever_context_file_omp_read_before(omp, tmp_path):
    names = [
        ".claude/CLAUDE.md",
        ".agents/AGENTS.md",
        ".github/copilot-instructions.md",
        "AGENTS.md",
    ]
    for first in (0, 2):
        project = Folder(tmp_path / str(first)).write({name: f"<{name}>" for name in names[first:]})
        project.commit()
        (before,) = omp.probe(project.path)["contextFiles"]
        project.aiwg("deploy", "omp")
        (after,) = omp.probe(project.path)["contextFiles"]
        assert after["content"].count(before["content"]) == 1
