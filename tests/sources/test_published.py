"""Libraries as they are published: manifests, root skills, and other tools' folders."""

import json

import pytest

from aiwg_omp.config.model import SourceChoice
from aiwg_omp.sources.extras import with_extras
from aiwg_omp.sources.opening import read_source
from tests.support.folders import agent, skill

PLUGIN = ".claude-plugin/plugin.json"
MARKETPLACE = ".claude-plugin/marketplace.json"


def read(folder):
    return with_extras(read_source(SourceChoice(str(folder)), "/"), [])


def offered(folder):
    return {f"{r.kind}/{r.stem}": r for bundle in read(folder).bundles for r in bundle.resources}


def left_out(folder):
    source = read(folder)
    found = [*source.diagnostics, *(d for bundle in source.bundles for d in bundle.diagnostics)]
    return sorted(each.subject for each in found if each.code == "left-out")


def support(resource):
    return sorted(path for path, _ in resource.support)


def skills(*folders):
    return {f"{folder}/SKILL.md": skill(folder.rpartition("/")[2]) for folder in folders}


@pytest.mark.parametrize(("strict", "agents"), [(True, ["a", "b"]), (False, ["b"])])
def test_lists_of_agents_are_merged_and_replace_the_folder(library, strict, agents):
    entry = {"name": "p", "source": "./p", "agents": ["./more/b.md"], "strict": strict}
    library.write({MARKETPLACE: json.dumps({"plugins": [entry]})})
    library.write({f"p/{PLUGIN}": '{"agents": "./more/a.md"}', "p/agents/old.md": agent("old")})
    library.write({f"p/more/{name}.md": agent(name) for name in "ab"})
    assert sorted(offered(library)) == [f"agent/{name}" for name in agents]
    assert "p/agents/old.md" in left_out(library)


def test_a_list_of_skills_adds_to_one_level_of_the_folder(library):
    library.write({PLUGIN: '{"skills": ["./skills/ready/a", "./more"]}'})
    library.write(skills("skills/top", "skills/ready/a", "skills/mine/b", "more/c", "site/d"))
    assert sorted(offered(library)) == ["skill/a", "skill/c", "skill/top"]
    assert left_out(library) == ["site/d", "skills/mine/b"]


def test_a_plugin_with_only_deeper_skills_offers_them(library):
    library.write({PLUGIN: "{}"} | skills("skills/web/a", "skills/deprecated/b"))
    assert list(offered(library)) == ["skill/a"]


def test_dependencies_come_along(project, library):
    needs = ["base@shop", {"name": "Tools", "version": "^1"}]
    entries = [{"name": name, "source": f"./{name}"} for name in ("app", "base", "tools", "other")]
    library.write({MARKETPLACE: json.dumps({"plugins": entries})})
    library.write({f"{e['name']}/agents/{e['name']}.md": agent(e["name"]) for e in entries})
    project.deploy(library.write({f"app/{PLUGIN}": json.dumps({"dependencies": needs})}), "app")
    assert project.names(".omp/agents") == ["app", "base", "tools"]


def test_drafts_are_left_out_but_a_skill_may_be_called_archive(library):
    library.write(skills("skills/archive", "skills/_drafts/a", "skills/in-progress/b"))
    library.write({"commands/draft/mail.md": "x", "agents/deprecated/c.md": agent("c")})
    assert sorted(offered(library)) == ["prompt/mail", "skill/archive"]
    assert left_out(library) == [
        "agents/deprecated/c.md",
        "skills/_drafts/a",
        "skills/in-progress/b",
    ]


def test_a_root_skill_takes_what_it_uses_and_leaves_the_rest(library):
    text = "Run `bin/tool`, read FORMS.md and rules/tone.md, look in src/, and see ship/SKILL.md."
    library.write({"SKILL.md": skill("toolkit", body=text), "agents/helper.md": agent("helper")})
    library.write(skills("ship") | {"bin/tool": "Only data.\n", "commands/go.md": "x"})
    needed = ["FORMS.md", "references/a.md", "rules/tone.md"]
    library.write(dict.fromkeys([*needed, "src/main.rs", "Cargo.toml", "README.md", "site/a"], "x"))
    found = offered(library)
    assert sorted(found) == ["agent/helper", "prompt/go", "skill/library", "skill/ship"]
    assert support(found["skill/library"]) == sorted(["bin/tool", *needed])


def test_a_repository_that_is_one_skill_with_a_script_comes_whole(library):
    library.write({"SKILL.md": skill("solo"), "scripts/run.py": "from helper import x\n"})
    others = ["helper.py", "themes/a.css", "src/main.rs", "tests/t.py", ".github/ci.yml", "go.mod"]
    library.write(dict.fromkeys(others, "x"))
    (found,) = offered(library).values()
    assert support(found) == [
        "go.mod",
        "helper.py",
        "scripts/run.py",
        "src/main.rs",
        "themes/a.css",
    ]


def test_a_plugin_may_be_a_skill_with_commands(library):
    library.write({PLUGIN: '{"name": "p"}', "SKILL.md": skill("p"), "commands/go.md": "x"})
    assert sorted(offered(library)) == ["prompt/go", "skill/p"]


def test_other_tools_folders_have_their_dialects(library):
    library.write(
        {
            ".opencode/agent/team/a.md": agent("a"),
            ".opencode/commands/b.md": "x",
            ".opencode/prompts/text.md": "x",
            ".apm/instructions/c.instructions.md": "x",
            ".gemini/commands/git/d.toml": 'prompt = "x"\n',
            "commands/e.toml": 'description = "E"\nprompt = """\nx"""\n',
            ".pi/prompts/f.md": "x",
            ".github/copilot-instructions.md": "x",
            ".cursorrules": "x",
            "rules/react/.cursorrules": "x",
            "src/agent/not.md": "x",
        }
        | skills(".opencode/skill/g")
    )
    assert {name: resource.dialect.name for name, resource in offered(library).items()} == {
        **dict.fromkeys(["agent/a", "prompt/b", "skill/g"], "opencode"),
        **dict.fromkeys(["rule/c", "rule/copilot-instructions"], "copilot"),
        **dict.fromkeys(["prompt/d", "prompt/e"], "gemini"),
        **dict.fromkeys(["rule/cursorrules", "rule/react"], "claude"),
        "prompt/f": "pi",
    }
    assert offered(library / ".opencode/agent")["agent/a"].dialect.name == "opencode"


def test_a_librarys_instructions_for_its_own_authors_are_left_out(library):
    library.write(skills("skills/a") | dict.fromkeys(["README.md", ".cursorrules"], "x"))
    assert list(offered(library)) == ["skill/a"]
    assert left_out(library) == [".cursorrules"]


def test_one_resource_for_several_tools_counts_once(project, library):
    library.write({"commands/go.md": "Go.", ".claude/commands/go.md": "Go."})
    library.write({".opencode/command/go.md": "Go on.", "commands/go.toml": 'prompt = "Go!"'})
    assert left_out(library) == [".opencode/command/go.md", "commands/go.toml"]
    project.deploy(library)
    assert project.names(".omp/prompts") == ["go"]


def test_an_installers_copy_of_a_plugin_counts_once(library):
    library.write({f"plugins/p/{PLUGIN}": "{}", "plugins/p/agents/a.md": agent("a")})
    library.write({"src/p/agents/a.md": agent("a", body="Older."), "src/p/commands/b.md": "x"})
    paths = sorted(resource.file.path for resource in offered(library).values())
    assert paths == ["plugins/p/agents/a.md", "src/p/commands/b.md"]


@pytest.mark.parametrize(
    "files",
    [{"team/b.md": "# B\n"}, {"team/b.md": agent("b"), PLUGIN: '{"agents": ["./team/a.md"]}'}],
)
def test_a_file_that_is_passed_over_beside_an_agent_is_reported(library, files):
    library.write({"team/a.md": agent("a"), "team/README.md": "x"} | files)
    assert left_out(library) == ["team/b.md"]


def test_what_only_looks_like_a_resource_is_reported(library):
    looks = {
        ".kiro/skills": {".kiro/skills/x/SKILL.md": skill("x")},
        ".opencode/agent/f.md": {".opencode/agent/f.md": agent("f", "disable: true\n")},
        "agents/b.toml": {"agents/b.toml": 'name = "b"'},
        "agents/team/c.md": {"agents/team/c.md": "# C\n\n" + agent("c")},
        "commands/d.toml": {"commands/d.toml": 'description = "D"'},
        "skills/links.md": {"skills/links.md": "# Links\n"},
        "templates/commands": {"templates/commands/e.md": "x"},
    }
    for files in looks.values():
        library.write(files)
    library.write({"agents/a.md": agent("a"), "agents/openai.yaml": "", "agents/team/n.md": "Note"})
    assert list(offered(library)) == ["agent/a"]
    assert left_out(library) == list(looks)


@pytest.mark.parametrize("path", ["agents/team/x.md", "skills/x.md", "team/x.md"])
@pytest.mark.parametrize(
    "content",
    [
        agent("x", "tools: Read\n").encode("utf-16"),
        '+++\nname = "x"\ndescription = "X"\ntools = ["Read"]\n+++\nWork.\n',
        '{\n  "name": "x", "description": "X", "tools": ["Read"]\n}\nWork.\n',
    ],
)
def test_a_header_in_another_form_does_not_hide_a_resource(library, path, content):
    (found,) = offered(library.write({path: content})).values()
    assert found.file.path == path


def test_a_package_declares_its_resources(library):
    declared = {
        "prompts": ["./text/**/*.md", "!old.md"],
        "skills": ["./skills/a"],
        "extensions": ["./code/*.ts", "./code/two"],
    }
    library.write({"package.json": json.dumps({"pi": declared})} | skills("skills/a", "skills/b"))
    files = ["text/go.md", "text/deep/on.md", "text/old.md", "code/one.ts", "code/two/util.ts"]
    library.write(dict.fromkeys(files, "x") | {"code/two/index.ts": 'import "./util.ts";'})
    assert sorted(offered(library)) == [
        *("extension/one", "extension/two", "prompt/go", "prompt/on", "skill/a")
    ]


def test_an_extension_that_imports_its_package_loads_in_omp(omp, project, library):
    library.write(
        {
            "package.json": json.dumps({"pi": {"extensions": ["./.pi/extensions/main.ts"]}}),
            ".pi/extensions/main.ts": 'export { default } from "../../lib/a.ts";\n',
            "lib/a.ts": 'export default () => console.error("the package is loaded");\n',
            "tests/a.ts": "",
        }
    )
    project.deploy(library, "--allow-extensions")
    assert project.names(".omp/extensions/library") == ["lib", "package.json"]
    assert "the package is loaded" in omp.run(project.path, "Hello", ["Done."]).stderr


def test_a_plugin_with_no_skills_folder_offers_the_skills_at_its_top(library):
    library.write({PLUGIN: '{"name": "p"}', "commands/go.md": "Go."})
    library.write(skills("plan", "ship", "template", "drafts/next"))
    assert sorted(offered(library)) == ["prompt/go", "skill/plan", "skill/ship"]
    library.write(skills("skills/main"))
    assert sorted(offered(library)) == ["prompt/go", "skill/main"]


def test_who_names_one_plugin_hears_nothing_of_unlisted_ones(project, library):
    plugins = [{"name": name, "source": f"./{name}"} for name in ("one", "two")]
    library.write({".claude-plugin/marketplace.json": json.dumps({"plugins": plugins})})
    library.write({f"{name}/commands/{name}.md": "Go.\n" for name in ("one", "two")})
    library.write({"three/skills/spare/SKILL.md": skill("spare")})
    assert "spare" not in project.aiwg("add", library, "one", "--dry-run").err
    assert "spare" in project.aiwg("add", library, "--dry-run").err
