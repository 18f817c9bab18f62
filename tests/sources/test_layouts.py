import json

import pytest

from aiwg_omp.config.model import SourceChoice
from aiwg_omp.errors import AiwgError
from aiwg_omp.sources.opening import read_source
from tests.support.folders import Folder, agent, skill


def found(folder):
    source = read_source(SourceChoice(str(folder)), "/")
    return sorted(f"{r.bundle}/{r.kind}/{r.stem}" for b in source.bundles for r in b.resources)


def diagnostics(folder):
    source = read_source(SourceChoice(str(folder)), "/")
    return sorted((d.code, d.subject) for b in source.bundles for d in b.diagnostics)


def test_an_aiwg_root(library):
    sdlc = "agentic/code/frameworks/sdlc-complete"
    library.write(
        {
            f"{sdlc}/agents/builder.md": agent("builder"),
            f"{sdlc}/agents/builder.soul.md": "x",
            f"{sdlc}/agents/README.md": "x",
            f"{sdlc}/agents/agent-template.md": "x",
            f"{sdlc}/agents/drafts/idea.md": agent("idea"),
            f"{sdlc}/commands/flows/release.md": "x",
            f"{sdlc}/commands/templates/basic.md": "x",
            f"{sdlc}/rules/RULES-INDEX.md": "x",
            f"{sdlc}/rules/tidy.md": "x",
            f"{sdlc}/skills/flat.md": skill("flat"),
            f"{sdlc}/skills/deep/SKILL.md": skill("deep"),
            f"{sdlc}/templates/skills/sample/SKILL.md": skill("sample"),
            "agentic/code/addons/x/manifest.json": '{"id": "moved", "entry": {"agents": "team/"}}',
            "agentic/code/addons/x/team/member.md": agent("member"),
            "agentic/code/addons/bad/manifest.json": "{",
            "agentic/code/addons/bad/rules/still.md": "x",
            "agentic/code/agents/personas/host.md": agent("host"),
            "plugins/copy/agents/builder.md": agent("builder"),
        }
    )
    assert found(library) == [
        "moved/agent/member",
        "personas/agent/host",
        "sdlc-complete/agent/builder",
        "sdlc-complete/prompt/release",
        "sdlc-complete/rule/tidy",
        "sdlc-complete/skill/deep",
        "sdlc-complete/skill/flat",
    ]
    assert diagnostics(library) == [("manifest-invalid", "agentic/code/addons/bad/manifest.json")]


def test_a_marketplace_reports_what_it_does_not_deploy(library):
    plugins = [
        {"name": "one", "source": "./plugins/one"},
        {"name": "docs", "source": "./", "skills": ["./skills/pdf"]},
        {"name": "far", "source": {"source": "github", "repo": "team/far"}},
        {"name": "outside", "source": "../elsewhere"},
    ]
    library.write(
        {
            ".claude-plugin/marketplace.json": json.dumps({"plugins": plugins}),
            "plugins/one/.claude-plugin/plugin.json": '{"commands": "./extra/go.md"}',
            "plugins/one/agents/a.md": agent("a"),
            "plugins/one/commands/git/sync.md": "x",
            "plugins/one/extra/go.md": "x",
            "skills/pdf/SKILL.md": skill("pdf"),
            "skills/unlisted/SKILL.md": skill("unlisted"),
            "../elsewhere/agents/secret.md": agent("secret"),
        }
    )
    assert found(library) == ["docs/skill/pdf", "one/agent/a", "one/prompt/go"]
    assert diagnostics(library) == [
        ("plugin-elsewhere", "far"),
        ("plugin-elsewhere", "outside"),
    ]


def test_plugins_without_a_marketplace_are_bundles(library):
    library.write({"x/p/.claude-plugin/plugin.json": "{}", "x/p/agents/a.md": agent("a")})
    assert found(library) == ["p/agent/a"]


def test_tool_folders(library):
    library.write(
        {
            ".claude/agents/team/a.md": agent("a"),
            ".claude/commands/docs/build.md": "x",
            ".cursor/hooks.json": '{"hooks": {"stop": []}}',
            ".cursor/rules/web/css.mdc": "x",
            ".github/agents/b.agent.md": "x",
            ".github/instructions/go.instructions.md": "x",
            ".github/prompts/explain.prompt.md": "x",
            ".github/ISSUE_TEMPLATE/bug.md": agent("bug"),
            ".omp/prompts/p.md": "x",
            ".omp/extensions/e.ts": "x",
            ".omp/AGENTS.md": "x",
            "docs/agents/how-to.md": "x",
            "tests/fixtures/skills/fake/SKILL.md": skill("fake"),
            "node_modules/dep/agents/z.md": agent("z"),
        }
    )
    assert [name.removeprefix("library/") for name in found(library)] == [
        *("agent/a", "agent/b", "extension/e", "prompt/build", "prompt/explain", "prompt/p"),
        *("rule/css", "rule/go"),
    ]
    assert diagnostics(library) == [("hook-not-carried", "bundle library")]
    assert found(library / ".claude") == ["claude/agent/a", "claude/prompt/build"]


def test_skills_at_any_depth_own_what_is_inside_them(library):
    library.write(
        {
            "science/bio/blast/SKILL.md": skill("blast"),
            "science/bio/blast/agents/inner.md": agent("inner"),
            "science/bio/blast/setup/SKILL.md": skill("setup"),
            "science/bio/notes.md": agent("notes"),
            "skills/.curated/docs/SKILL.md": skill("docs"),
            "skills/shared/reading.md": "x",
            "template/SKILL.md": skill("template"),
        }
    )
    assert found(library) == ["library/skill/blast", "library/skill/docs"]
    assert found(library / "science/bio/blast") == ["blast/skill/blast"]


def test_a_loose_tree_of_agents(tmp_path):
    repository = Folder(tmp_path / "agents").write(
        {
            "categories/core/api.md": agent("api"),
            "categories/core/README.md": agent("readme"),
            "guide.md": "---\ntitle: A page\n---\n",
        }
    )
    assert found(repository) == ["agents/agent/api"]


def test_names_alone_neither_hide_a_resource_nor_make_one(library):
    resources = ["commands/changelog.md", "commands/readme.md", "x/readme.prompt.md"]
    resources += ["rules/rules-indexing.md", ".cursor/rules/web/RULE.md", ".omp/RULES.md"]
    notes = ["agents/QUICKSTART.md", "agents/shared/notes.md", "src/agents/a.md", "skills/HOW.md"]
    library.write(dict.fromkeys([*resources, *notes], "Text\n"))
    library.write({"manifest.json": '{"name": "Ours"}', "agents/team/b.md": agent("b")})
    library.write({"build/SKILL.md": skill("build"), "low/skill.md": skill("low")})
    assert [name.removeprefix("library/") for name in found(library)] == [
        *("agent/b", "prompt/changelog", "prompt/readme", "prompt/readme"),
        *("rule/library-rules", "rule/rules-indexing", "rule/web", "skill/build", "skill/low"),
    ]


def test_loose_agents_count_beside_a_repositorys_own_tool_folder(library):
    library.write({"eng/x.md": "<!-- MIT -->\n" + agent("x"), ".claude/agents/y.md": agent("y")})
    assert found(library) == ["library/agent/x", "library/agent/y"]


def test_a_copilot_plugins_copy_is_the_same_agent(project, library):
    text = agent("x", "tools: [codebase]\n")
    library.write({"agents/x.agent.md": text, "plugins/p/agents/x.md": text})
    project.deploy(library.write({"plugins/p/.github/plugin/plugin.json": "{}"}))
    assert project.names(".omp/agents") == ["x"]


def test_a_mirror_behind_a_link_is_not_a_second_resource(library):
    library.write({"skills/a/SKILL.md": skill("a"), "shared/b.md": agent("b"), ".claude/x": ""})
    (library / ".claude/skills").symlink_to("../skills")
    (library / "agents").mkdir()
    (library / "agents/b.md").symlink_to("../shared/b.md")
    (library / ".codex/skills/b").mkdir(parents=True)
    (library / ".codex/skills/b/SKILL.md").symlink_to("../../../shared/b.md")
    assert found(library) == ["library/agent/b", "library/skill/a"]


def test_a_source_with_nothing_in_it_says_what_was_looked_for(library):
    library.write({"README.md": "x", "notes/idea.md": "x"})
    with pytest.raises(AiwgError, match=r"no resources found; looked for .*SKILL\.md"):
        found(library)
