"""The doctor reports what the real OMP misses, and nothing that it loads."""

import json

from tests.doctor.examining import context, details, doctor, edit, loaded
from tests.support.folders import Folder, agent, skill

GUARD = ".omp/extensions/aiwg-guard.ts"
BRIDGE = ".omp/extensions/aiwg-bridge.ts"


def stock(library, agents="", rules="", skills="", prompts=""):
    return library.write(
        {f"agents/{name}.md": agent(name, "tools: Read\n") for name in agents.split()}
        | {f"rules/{name}.md": f"# On {name}\n\nMind {name}.\n" for name in rules.split()}
        | {f"skills/{name}/SKILL.md": skill(name, "kernel: true\n") for name in skills.split()}
        | {f"commands/{name}.md": f"Do {name}\n" for name in prompts.split()}
    )


def paths(pattern, names):
    return {pattern.format(name) for name in names.split()}


def test_edits_that_omp_drops_or_misreads_are_found(project, library, omp, offline):
    block_list = 'description: "d"\ntools:\n  - read\n'
    headers = {
        "bom": '\ufeff---\nname: bom\ndescription: "d"\n',
        "banner": '<!-- mine -->\n---\nname: banner\ndescription: "d"\n',
        "number": "---\nname: number\ndescription: 12\n",
        "reserved": "---\nname: Main\ndescription: d\n",
        "broken": f"---\nname: broken\nmodel: @smol\n{block_list}",
        "null": '---\nname: "null"\ndescription: d\ntools:\n',
        "claude": "---\nname: claude\ndescription: d\nallowed-tools: [read]\n",
        "twice": "---\nname: twice\ndescription: d\ntools: [read]\ntools:\n",
        "cut": "---\nname: cut\ndescription: d\n---\ntools: [read]\n",
        "lossy": "---\nname: lossy\ndescription: d\nmodel: @smol\ntools: [read]\n",
        "colon": "---\nname: colon\ndescription: Use when: it fails\ntools:\n  - read\n",
        "date": "---\nname: date\ndescription: 2024-01-01\ntools: []\n",
        "blank": '---\nname: blank\ndescription: d\ntools: ""\n',
        "freed": "---\nname: freed\ndescription: d\n# tools: [read]\n",
    }
    stock(library, " ".join(headers), "bare yes empty off marked always", "off bare")
    edit(library, "agents/null.md", "name: null", 'name: "null"')
    project.deploy(library)
    project.write({f".omp/agents/{n}.md": f"{text}---\nWork.\n" for n, text in headers.items()})
    project.write(
        {
            ".omp/rules/bare.md": "No header.\n",
            ".omp/rules/yes.md": "---\nalwaysApply: yes\n---\nText.\n",
            ".omp/rules/empty.md": "---\ndescription: d\n---\n",
            ".omp/rules/off.md": "---\ndescription: d\nenabled: false\n---\nText.\n",
            ".omp/rules/marked.md": "\ufeff---\r\ndescription: d\r\n---\r\nText.\r\n",
            ".omp/rules/always.md": "---\nalways-apply: true\n---\nYou MUST NOT  a | b -> c\n",
            ".agents/skills/off/SKILL.md": skill("off", "enabled: false\n"),
            ".agents/skills/bare/SKILL.md": "No header.\n",
        }
    )

    found, probe = doctor(project, "--live"), omp.probe(project)

    # OMP 19 looks past a comment, and takes an empty text for no tools, as in a lost list.
    old = omp.major < 19
    without_limit = "null claude twice cut" + " broken blank" * old
    assert found == doctor(project)
    assert found == {
        "dropped": paths(".omp/agents/{}.md", "bom number reserved" + " banner" * old)
        | paths(".omp/rules/{}.md", "bare yes empty"),
        "all-tools": paths(".omp/agents/{}.md", without_limit),
        "header-broken": paths(".omp/agents/{}.md", "lossy" if old else "lossy broken"),
        "disabled": {".omp/rules/off.md", ".agents/skills/off/SKILL.md"},
    }
    files = {p for p in project.tree() if p.endswith(".md") and p.count("/") > 1}
    files -= {path for path in files if "/prompts/" in path}
    assert files - loaded(probe, project) == found["dropped"] | found["disabled"]
    unlimited = ["freed"] if old else ["freed", "banner"]  # as they mean to be
    ours = [each for each in probe["agents"] if each["source"] == "project"]
    assert {a["name"] for a in ours if a["tools"] is None} == {*without_limit.split(), *unlimited}


def test_ignored_disabled_and_shadowed_resources_are_found(project, library, home, omp, offline):
    stock(
        library,
        "off copied fine",
        "hid global off listed fine",
        "off glob-a theirs mine same unasked",
        "mine command fine",
    )
    project.commit()
    project.deploy(library, "--policy", "guard")
    settings = {
        "task": {"disabledAgents": ["off"]},
        "ttsr": {"disabledRules": ["listed"]},
        "disabledExtensions": [
            "rule:off",
            "skill:off",
            "prompt:fine",
            "extension-module:aiwg-bridge",
        ],
        "skills": {"ignoredSkills": ["{glob,other}-*"]},
    }
    project.write(
        {
            ".omp/config.yml": json.dumps(settings),
            ".gitignore": ".omp/\n.omp/rules/hid.md\n",
            ".ignore": "aiwg-guard.*\n",
            ".omp/agents/copied_old.md": agent("copied"),
            ".claude/skills/other-folder/SKILL.md": skill("theirs", body="Else.\n"),
            ".claude/commands/deep/command.md": "Else.\n",
        }
    )
    Folder(home).write(
        {
            ".config/git/ignore": "global.md\n",
            ".omp/agent/agents/fine.md": agent("fine"),
            ".omp/agent/prompts/mine.md": "Else.\n",
            ".omp/agent/skills/mine/SKILL.md": skill("mine", body="Else.\n"),
            ".omp/agent/skills/same/SKILL.md": project.read(".agents/skills/same/SKILL.md"),
            ".claude/skills/unasked/SKILL.md": skill("unasked", body="Else.\n"),
        }
    )

    found, probe = doctor(project, "--live"), omp.probe(project)

    prompts = paths(".omp/prompts/{}.md", "mine command")
    assert found == {
        "guard-off": {GUARD},
        "ignored": {".omp/rules/hid.md", ".omp/rules/global.md", GUARD},
        "disabled": {".omp/agents/off.md", BRIDGE}
        | paths(".omp/rules/{}.md", "off listed")
        | paths(".agents/skills/{}/SKILL.md", "off glob-a"),
        "shadowed": {".omp/agents/copied.md", *prompts}
        | paths(".agents/skills/{}/SKILL.md", "theirs mine"),
    }
    assert not loaded(probe, project) & set().union(*found.values())
    for name, text in [("mine", "Else."), ("command", "Else.")]:
        sent = json.dumps(omp.run(project, f"/{name}", []).requests[0]["messages"][-1])
        assert text in sent
        assert f"Do {name}" not in sent


def test_a_disabled_provider_hides_all_but_agents_and_prompts(project, stocked, omp, offline):
    project.deploy(stocked, "--exclude", "aiwg-*")
    off = ["native", "agents", "ollama", "llama.cpp", "lm-studio"]
    project.write({".omp/config.yml": json.dumps({"disabledProviders": off})})

    hidden = {".omp/AGENTS.md", ".omp/rules/style.md", ".agents/skills/pack/SKILL.md", BRIDGE}
    assert doctor(project, "--live") == {"disabled": hidden}
    assert loaded(omp.probe(project), project) == {".omp/agents/helper.md"}


def test_lost_context_is_found_and_the_fixes_bring_it_back(project, stocked, omp, offline):
    project.deploy(stocked)
    chain = {f"docs/{n}.md": f"LEVEL{n} @{n + 1}.md\n" for n in range(2, 6)}
    notes = "Ask @alice of @types/node. `see @./a.md`\n```\n@./b.md\n```\n@docs/2.md @./gone.md\n"
    project.write({"WORKSPACE.md": notes, "AGENTS.md": "OWN NOTES\n", **chain})
    project.write({"docs/6.md": "LEVEL6\n", "late.md": "LATE\n"})
    edit(project, ".omp/AGENTS.md", "end -->", "end -->\n````\n```\n@../late.md")

    assert doctor(project, "--live") == {
        "import-fenced": {".omp/AGENTS.md:5"},
        "import-dangling": {"WORKSPACE.md:5", "docs/5.md:1"},
        "context-hidden": {"AGENTS.md"},
        "outdated": {".omp/AGENTS.md"},
    }
    seen = context(omp.probe(project))
    assert "LEVEL5" in seen
    assert "@./gone.md" in seen
    assert not any(word in seen for word in ("LEVEL6", "LATE", "OWN NOTES"))

    edit(project, ".omp/AGENTS.md", "````\n```\n", "@../docs/6.md\n")
    project.write({"gone.md": "BACK\n"}).aiwg("refresh")
    assert doctor(project) == {}
    seen = context(omp.probe(project))
    assert all(word in seen for word in ("LEVEL6", "LATE", "OWN NOTES", "BACK"))


def test_starts_below_the_root_and_nested_folders_are_found(project, stocked, omp, offline):
    project.commit()
    project.deploy(stocked, "--policy", "guard")
    project.write({"mended/.omp/AGENTS.md": "@../../.omp/AGENTS.md\n"})
    for folder in ("plain", "empty/.omp", "apps/web/.omp/agents", "own"):
        (project / folder).mkdir(parents=True)
    own = Folder(project / "own")
    own.deploy("starter", "--target", ".")

    nested = {"nested-omp": {"apps/web/.omp"}}
    assert doctor(project) == nested
    assert doctor(Folder(project / "plain")) == {**nested, "subdirectory": {"plain"}}
    assert doctor(own) == {"nested-omp": {".omp"}}

    probe = omp.probe(project / "plain")
    outside_skills = {path for path in loaded(probe, project) if path.startswith(".omp")}
    assert outside_skills == {".omp/AGENTS.md", ".omp/agents/helper.md"}
    assert probe["prompts"] == []
    for folder in ("apps/web", "own"):
        assert not outside_skills & loaded(omp.probe(project / folder), project)
    assert "Agent resources in this project" in context(omp.probe(project / "mended"))


def test_drift_is_what_omp_lacks(project, library, omp, offline):
    project.write({".omp/agents/taken.md": "notes\n"})
    project.deploy(stock(library, "gone taken old"))
    (project / ".omp/agents/gone.md").unlink()
    edit(stock(library, "new"), "agents/old.md", "The old", "The improved")

    assert doctor(project) == {
        "file-missing": {".omp/agents/gone.md"},
        "blocked": {".omp/agents/taken.md"},
        "outdated": paths(".omp/agents/{}.md", "new old"),
    }
    agents = [a["description"] for a in omp.probe(project)["agents"] if a["source"] == "project"]
    assert agents == ["The old agent"]


def test_user_scope_loses_to_the_project_that_omp_starts_in(project, library, home, omp, offline):
    stock(library, "rival fine", "rival fine", "rival bare", "fine")
    project.deploy(library, "--scope", "user", "--policy", "guard")
    assert doctor(project, "--scope", "user", "--live") == {}

    Folder(home).write({".omp/agent/skills/bare/SKILL.md": "No header.\n"})
    project.write(
        {
            ".omp/agents/other.md": agent("rival"),
            ".omp/rules/rival.mdc": "---\ndescription: d\n---\nElse.\n",
            ".omp/skills/rival/SKILL.md": skill("rival"),
            ".omp/prompts/fine.md": "Else.\n",
            ".omp/extensions/aiwg-user-guard.ts": "export default () => {};\n",
        }
    )
    found = doctor(project, "--scope", "user", "--live")

    lost = "agents/rival.md rules/rival.md skills/rival/SKILL.md extensions/aiwg-user-guard.ts"
    assert found == {
        "guard-off": {"~/.omp/agent/extensions/aiwg-user-guard.ts"},
        "dropped": {"~/.omp/agent/skills/bare/SKILL.md"},
        "shadowed": paths("~/.omp/agent/{}", lost),
    }
    used = {f"~/{path}" for path in loaded(omp.probe(project), home)}
    assert "~/.omp/agent/agents/fine.md" in used
    assert not used & (found["dropped"] | found["shadowed"])


def test_a_setting_that_keeps_a_server_from_starting_is_found(project, omp, offline, tmp_path):
    names = {"notes", "playwright", "listed", "other"}
    for name in names:
        project.aiwg("mcp", "add", name, "--command", "touch", "--arg", tmp_path / name)
    project.aiwg("mcp", "inject")

    def why_not_started(settings):
        project.write({".omp/config.yml": json.dumps(settings)})
        found = {path.partition("#")[2]: why for path, why in details(project).items()}
        assert not any((tmp_path / name).exists() for name in names)
        omp.run(project, "hello", [])
        assert {name for name in names if not (tmp_path / name).exists()} == found.keys()
        for name in names:
            (tmp_path / name).unlink(missing_ok=True)
        return {name: why.split()[0] for name, why in found.items()}

    assert why_not_started({"disabledExtensions": ["mcp:listed"]}) == {
        "playwright": "browser.enabled:",
        "listed": "disabledExtensions",
    }
    allowed = {"allowedServers": ["notes", "playwright", "listed"]}
    assert why_not_started({"browser": {"enabled": False}, "mcp": allowed}) == (
        {"other": "mcp.allowedServers"} if omp.major >= 19 else {}
    )
    assert why_not_started({"mcp": {"enableProjectConfig": False}}).keys() == names


def test_an_agent_that_cannot_spawn_is_told_which_setting_it_needs(project, library, omp, offline):
    project.deploy(
        library.write({"agents/lead.md": agent("lead", "tools: Read\nspawns: [task]\n")})
    )
    needed = {".omp/agents/lead.md": "task.maxRecursionDepth: 2"}

    assert details(project) == (needed if omp.major >= 19 else {})  # OMP's own default
    project.write(
        {".omp/config.yml": f"task: {{maxRecursionDepth: {2 if omp.major >= 19 else 1}}}"}
    )
    assert details(project) == ({} if omp.major >= 19 else needed)
