"""What a deployment adds so that AIWG's own content works: slash commands, digests, its root."""

import pytest

from tests.support.aiwg_root import CODE, FILES, HINT, SDLC
from tests.support.folders import skill

WIZARD = ".omp/prompts/intake-wizard.md"
ROOT_EXTENSION = ".omp/extensions/aiwg-root.ts"


@pytest.fixture
def root(library):
    return library.write(FILES)


def test_a_skill_with_a_command_hint_gets_a_prompt_and_stays_in_its_source(project, root):
    project.deploy(root, "sdlc")
    assert project.names(".omp/prompts") == ["intake-wizard"]
    assert project.header(WIZARD)["argument-hint"] == "<idea> [--fast]"
    assert "`aiwg-omp show skill sdlc/skill/intake-wizard`" in project.read(WIZARD)
    assert "intake-wizard" not in project.names(".agents/skills")
    assert not project.aiwg("show", "intake-wizard", "--json").json["installed"]

    project.aiwg("deploy", "omp", "--copy-all")
    assert "`skill://intake-wizard`" in project.read(WIZARD)


def test_a_skill_also_answers_to_the_name_of_its_folder(project, root):
    project.deploy(root.write({f"{SDLC}/skills/ralph/SKILL.md": skill("al", HINT)}), "sdlc")
    assert "sdlc/skill/al`" in project.read(".omp/prompts/al.md")
    assert "sdlc/skill/al`" in project.read(".omp/prompts/ralph.md")


@pytest.mark.parametrize("hint", ["[--json]", '[--turns N] [--guidance "text"]'])
def test_a_hint_without_quotes_arrives_as_it_was_typed(project, root, hint):
    header = f"commandHint:\n  argumentHint: {hint}\n  model: opus\n"
    project.deploy(root.write({f"{SDLC}/skills/spin/SKILL.md": skill("spin", header)}), "sdlc")
    assert project.header(".omp/prompts/spin.md")["argument-hint"] == hint


def test_a_real_command_wins(project, root):
    root.write({f"{SDLC}/commands/intake-wizard.md": "The real one.\n"})
    assert project.deploy(root, "sdlc").err == ""
    assert project.names(".omp/prompts") == ["intake-wizard"]
    assert "The real one." in project.read(WIZARD)


@pytest.mark.parametrize("path", [WIZARD, ".omp/prompts/team/intake-wizard.md"])
def test_the_operators_prompt_wins_without_a_warning(project, root, path):
    project.write({path: "Mine.\n"})
    assert project.deploy(root, "sdlc").err == ""
    prompts = {p: text for p, text in project.tree().items() if "intake-wizard" in p}
    assert prompts == {path: b"Mine.\n"}


def test_each_namesake_is_reached_and_none_hides_behind_omps_command(project, root):
    root.write(
        {
            f"{CODE}/frameworks/ops/skills/intake-wizard/SKILL.md": skill("intake-wizard", HINT),
            f"{SDLC}/skills/session/SKILL.md": skill("session", "commandHint:\n  model: haiku\n"),
        }
    )
    project.deploy(root, "sdlc", "ops", "--prefer", "sdlc")
    reached = {
        name: project.read(f".omp/prompts/{name}.md").split("`")[1].split()[-1]
        for name in project.names(".omp/prompts")
    }
    assert reached == {
        "intake-wizard": "sdlc/skill/intake-wizard",
        "ops-intake-wizard": "ops/skill/intake-wizard",
        "sdlc-session": "sdlc/skill/session",
    }


@pytest.mark.parametrize(
    ("option", "pattern", "has_prompt", "has_skill"),
    [
        ("--exclude", "intake-wizard", False, False),
        ("--exclude", "skill/intake-wizard", False, False),
        ("--exclude", "prompt/intake-wizard", False, False),
        ("--only", "scribe", False, False),
        ("--only", "skill/intake-wizard", True, True),
        ("--only", "prompt/intake-wizard", True, False),
    ],
)
def test_the_prompt_follows_the_filters(project, root, option, pattern, has_prompt, has_skill):
    assert "choice-unused" not in project.deploy(root, "sdlc", option, pattern).err
    assert project.has(WIZARD) == has_prompt
    assert project.has(".agents/skills/intake-wizard") == has_skill


def test_a_skill_that_breaks_keeps_its_prompt(project, root):
    project.deploy(root, "sdlc")
    root.write({f"{SDLC}/skills/intake-wizard/SKILL.md": b"\xff"})
    project.aiwg("refresh", code=1)
    assert project.has(WIZARD)


def test_only_the_digest_of_a_core_rule_is_always_on(project, root):
    core = "---\nactivation: core\n---\n# Care\n\nAll the details.\n"
    rules = {"care.md": core, "care.core.md": "Take care.\n", "lone.md": core}
    root.write({f"{SDLC}/rules/{name}": text for name, text in rules.items()})
    project.deploy(root, "sdlc")
    assert "alwaysApply" not in project.header(".omp/rules/care.md")
    assert project.header(".omp/rules/care.core.md")["alwaysApply"]
    assert project.header(".omp/rules/lone.md")["alwaysApply"]

    root.write({f"{SDLC}/rules/care.md": b"\xff"})
    project.aiwg("refresh", code=1)
    assert project.has(".omp/rules/care.core.md")
    project.aiwg("deploy", "omp", "--exclude", "rule/care")
    assert not project.has(".omp/rules/care.core.md")


def test_only_an_aiwg_source_brings_the_root_extension(project, root):
    project.aiwg("deploy", "omp")
    assert not project.has(ROOT_EXTENSION)
    project.aiwg("root", code=1)
    project.deploy(root / SDLC)
    assert str(root) not in project.read(ROOT_EXTENSION)
    assert project.aiwg("root").out == f"{root.path.resolve()}\n"
