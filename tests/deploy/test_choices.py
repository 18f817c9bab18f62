import json
import os
import shutil
import time

import pytest

from tests.support.folders import Folder, agent, skill

KERNEL = ["aiwg-find", "aiwg-maintain"]


@pytest.fixture
def root(library):
    """An AIWG root in which each bundle has one agent, named after it."""
    manifests = {
        "frameworks/sdlc-complete": {"dependencies": {"required": ["al"], "optional": ["dev"]}},
        "frameworks/ops": {"modeAliases": ["Run"]},
        "addons/utils": {},
        "addons/loop": {"aliases": ["al"], "dependencies": ["base"]},
        "addons/base": {"dependencies": ["loop"]},
        "addons/dev": {"devOnly": True},
        "extensions/net": {"id": "net", "requires": ["ops"]},
        "extensions/draft": None,
    }
    for folder, manifest in manifests.items():
        name = folder.partition("/")[2]
        library.write({f"agentic/code/{folder}/agents/{name}.md": agent(name)})
        if manifest is not None:
            library.write({f"agentic/code/{folder}/manifest.json": json.dumps(manifest)})
    skills = "agentic/code/frameworks/ops/skills"
    return library.write({f"{skills}/{name}/SKILL.md": skill(name) for name in ("one", "two")})


def agents(project):
    return " ".join(project.names(".omp/agents"))


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("sdlc", "base loop net sdlc-complete utils"),
        ("sdlc --no-utils", "base loop sdlc-complete"),
        ("run --no-utils", "ops"),
        ("dev", "dev"),
        ("net", "net"),
        ("all --no-utils", "base loop ops sdlc-complete"),
        ("", "base dev draft loop net ops sdlc-complete utils"),
        ("--only agents/o* --only net", "net ops"),
        ("sdlc --exclude *t* --exclude loop/*/*", "base"),
    ],
)
def test_what_a_choice_selects(project, root, arguments, expected):
    project.deploy(root, *arguments.split())
    assert agents(project) == expected
    assert project.aiwg("refresh", "--json").json["changed"] is False


def test_choices_add_up_and_a_removed_bundle_stays_removed(project, root):
    project.aiwg("use", "dev", "--provider", "oh-my-pi", "--source", root)
    project.aiwg("use", "run")
    project.aiwg("remove", "utils")
    project.aiwg("remove", "dev")
    project.deploy(root)
    project.aiwg("use", "sdlc")
    assert agents(project) == "base loop net ops sdlc-complete"
    project.aiwg("use", "utils")
    assert "utils" in agents(project)


def test_removing_a_framework_takes_what_it_brought(project, root):
    project.deploy(root, "sdlc")
    project.aiwg("remove", "sdlc")
    project.aiwg("deploy", "omp")
    assert agents(project) == ""


def test_a_bundle_whose_source_is_gone_can_be_removed(project, stocked):
    project.deploy(stocked)
    shutil.rmtree(stocked)
    assert f"{stocked} does not exist" in project.aiwg("refresh", code=1).err
    assert agents(project) == "helper"
    project.aiwg("remove", "library")
    assert agents(project) == ""


def test_a_bundle_that_left_its_source_keeps_its_files_until_it_is_removed(project, root):
    project.deploy(root, "dev", "net")
    shutil.rmtree(root / "agentic/code/addons/dev")
    assert "bundle-missing" in project.aiwg("refresh", code=1).err
    assert agents(project) == "dev net"
    project.aiwg("remove", "dev")
    assert agents(project) == "net"


def test_standard_skills_deploy_by_exact_name_or_with_copy_all(project, root):
    assert "Not copied: 2 skills" in project.deploy(root, "ops", "--only", "*").out
    project.aiwg("deploy", "omp", "--only", "skill/one")
    assert project.names(".agents/skills") == [*KERNEL, "one"]
    project.aiwg("deploy", "omp", "--copy-all")
    project.aiwg("refresh")
    assert project.names(".agents/skills") == [*KERNEL, "one", "two"]
    project.aiwg("deploy", "omp", "--no-copy-all")
    assert project.names(".agents/skills") == [*KERNEL, "one"]


def test_naming_a_skill_adds_it_and_narrowing_says_how_to_undo_it(project, root):
    project.deploy(root, "ops", "--no-utils")
    project.aiwg("deploy", "omp", "--only", "one")
    assert (agents(project), project.names(".agents/skills")) == ("ops", [*KERNEL, "one"])
    assert "the bundle dev has it" in project.aiwg("deploy", "omp", "--only", "dev", code=1).err
    project.aiwg("remove", "omp")
    project.deploy(root, "ops", "--no-utils")
    assert "`--only '*'` undoes that" in project.deploy(root, "--only", "one").out
    project.aiwg("deploy", "omp", "--only", "*")
    assert agents(project) == "ops"


def test_only_narrows_just_the_source_given_with_it(project, root, tmp_path):
    other = Folder(tmp_path / "other").write({f"agents/{n}.md": agent(n) for n in "xy"})
    project.deploy(root, "dev", "net")
    project.deploy(other, "--only", "x")
    assert agents(project) == "dev net x"


def test_a_new_bundle_neither_narrows_the_others_nor_is_hidden_by_them(project, root):
    project.deploy(root, "dev", "--no-utils")
    project.aiwg("use", "ops", "--only", "one")
    assert agents(project) == "dev"
    project.aiwg("use", "net")
    assert agents(project) == "dev net"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("sdcl", "did you mean sdlc"),
        ("--prefer opz", "did you mean ops"),
        ("--only utlis", "did you mean utils"),
        ("--exclude rule/ops", "matches nothing"),
        ("--source nowhere", "does not exist"),
        ("--source ..", "overlaps .omp/agents"),
    ],
)
def test_a_mistyped_choice_changes_nothing(project, root, arguments, message):
    result = project.deploy(root, *arguments.split(), "--json", code=1)
    assert message in result.err
    assert result.json["outcome"] == "failed"
    assert project.tree() == {}


def test_one_bundle_name_in_two_sources_is_ambiguous(project, root, tmp_path):
    project.deploy(root, "net")
    project.deploy(Folder(tmp_path / "dev").write({"rules/r.md": "Text"}))
    assert "say which with --source" in project.aiwg("use", "dev", code=2).err


def test_the_default_source_is_recorded_as_the_variable(project, root, monkeypatch):
    monkeypatch.setenv("AIWG_ROOT", str(root))
    project.aiwg("use", "dev")
    assert str(root) not in project.read(".omp/aiwg.yml")
    monkeypatch.delenv("AIWG_ROOT")
    assert "the variable is not set" in project.aiwg("refresh", code=1).err
    assert agents(project) == "dev"


def test_the_default_applies_to_a_first_deploy_only(project, root, monkeypatch):
    project.aiwg("deploy", "omp")
    monkeypatch.setenv("AIWG_ROOT", str(root))
    assert project.aiwg("deploy", "omp", "--json").json["bundles"] == ["starter"]


def test_a_relative_source_is_recorded_from_the_project(project, stocked):
    project.commit()
    Folder(project / "a/b").deploy("../../../library")
    project.deploy(stocked)
    assert project.read(".omp/aiwg.yml").count("source: ") == 1
    assert "source: ../library\n" in project.read(".omp/aiwg.yml")


def test_project_local_bundles_come_with_a_framework_and_may_override_it(project, root):
    project.write(
        {
            ".aiwg/addons/ours/manifest.json": '{"id": "ours", "overrides": ["ops"]}',
            ".aiwg/addons/ours/agents/ops.md": agent("ops", body="Our way"),
            ".aiwg/frameworks/data/agents/no.md": agent("no"),
        }
    )
    project.deploy(root, "ops", "--no-utils")
    assert agents(project) == "ops ops-ops"
    assert "Our way" in project.read(".omp/agents/ops.md")
    project.aiwg("remove", "ours")
    assert agents(project) == "ops"
    assert project.has(".aiwg/addons/ours/agents/ops.md")


def test_an_unreadable_resource_keeps_its_files_and_the_rest_deploys(project, stocked):
    project.deploy(stocked)
    broken = {"agents/helper.md": "---\nname: helper\n", "skills/pack/SKILL.md": b"\n\xff"}
    stocked.write(broken | {"rules/new.md": "New\n"})
    err = project.aiwg("refresh", code=1).err
    assert "agents/helper.md (line 1: the header" in err
    assert "pack/SKILL.md (line 2: not UTF-8" in err
    assert project.header(".omp/agents/helper.md")["tools"] == ["read", "grep"]
    assert project.has(".agents/skills/pack/references/list.md")
    assert project.has(".omp/rules/new.md")


MARKETPLACE = {".claude-plugin/marketplace.json": '{"plugins": [{"source": "a"}, {"source": "b"}]}'}
PLUGIN = ".claude-plugin/plugin.json"


@pytest.mark.parametrize(
    ("files", "arguments", "damage"),
    [
        ({"agents/file.md": agent("x")}, ["--only", "x"], {"agents/file.md": "---\nname: x\n"}),
        ({"eng/x.md": agent("x"), "eng/y.md": agent("y")}, [], {"eng/x.md": "<<<<<<< HEAD\n"}),
        (
            {PLUGIN: '{"agents": "team/x.md"}', "team/x.md": agent("x"), "rules/r.md": "Text"},
            [],
            {PLUGIN: '{"agents": "team/x.md",}'},
        ),
        (MARKETPLACE | {"a/rules/r.md": "Text", "b/agents/x.md": agent("x")}, [], None),
    ],
    ids=["chosen by its header", "loose", "broken manifest", "empty plugin"],
)
def test_what_cannot_be_read_is_not_pruned(project, library, files, arguments, damage):
    project.deploy(library.write(files), *arguments)
    library.write(damage) if damage else shutil.rmtree(library / "b/agents")
    said = project.aiwg("refresh", code=1).err
    assert ("correct that file" if PLUGIN in files else "what it had deployed is kept") in said
    assert project.has(".omp/agents/x.md")


def test_an_only_that_an_exclude_overrules_is_reported(project, stocked):
    project.deploy(stocked, "--exclude", "agent/helper")
    assert "agent/helper wins" in project.deploy(stocked, "--only", "*", "--only", "helper").err


def test_a_same_size_edit_within_one_clock_tick_is_seen(project, stocked):
    for word in ("aaaa", "bbbb", "cccc"):
        stocked.write({"rules/style.md": word})
        os.utime(stocked / "rules/style.md", (1, 1))
        project.deploy(stocked)
        assert word in project.read(".omp/rules/style.md")


def test_a_cached_walk_sees_every_kind_of_change(project, stocked):
    def settled_refresh():
        time.sleep(0.06)  # past the clock tick, within which nothing is cached
        project.aiwg("refresh")

    project.deploy(stocked)
    settled_refresh()
    stocked.write({"skills/pack/references/more.md": "hat"})
    settled_refresh()
    assert project.read(".agents/skills/pack/references/more.md") == "hat"
    before = (stocked / "skills/pack/references/more.md").stat()
    stocked.write({"skills/pack/references/more.md": "cap"})
    os.utime(
        stocked / "skills/pack/references/more.md", ns=(before.st_atime_ns, before.st_mtime_ns)
    )
    settled_refresh()
    assert project.read(".agents/skills/pack/references/more.md") == "cap"
    (stocked / "skills/pack/references/more.md").chmod(0o755)
    settled_refresh()
    assert os.access(project / ".agents/skills/pack/references/more.md", os.X_OK)
    (stocked / "agents/helper.md").unlink()
    settled_refresh()
    assert agents(project) == ""


def test_a_system_without_executable_bits_sees_no_drift(project, stocked, monkeypatch):
    script = stocked.write({"skills/pack/run.sh": "true"}) / "skills/pack/run.sh"
    script.chmod(0o755)
    project.deploy(stocked)
    script.chmod(0o644)
    project.aiwg("status", "--check", code=1)
    monkeypatch.setattr("aiwg_omp.deploy.ownership.HAS_MODES", False)
    project.aiwg("status", "--check")


def test_only_matches_the_name_in_a_header_as_it_does_a_files(project, stocked):
    stocked.write({"skills/react/SKILL.md": skill("react-habits")})
    project.deploy(stocked, "--skills", "none")
    project.aiwg("deploy", "omp", "--only", "react-habits")
    assert (agents(project), "react-habits" in project.names(".agents/skills")) == ("helper", True)


@pytest.mark.parametrize("pattern", ["skill/[ot]*", "[ot][nw]*", "ops/skills/*"])
def test_a_glob_that_matches_only_skills_adds_them_and_narrows_nothing(project, root, pattern):
    project.deploy(root, "ops", "--no-utils")
    project.aiwg("deploy", "omp", "--only", pattern)
    assert (agents(project), project.names(".agents/skills")) == ("ops", [*KERNEL, "one", "two"])
    root.write({"agentic/code/frameworks/ops/agents/twin.md": agent("twin")})
    project.aiwg("refresh")
    assert project.names(".agents/skills") == [*KERNEL, "one", "two"]


def test_naming_a_skill_of_one_source_leaves_the_others_alone(project, root, tmp_path):
    project.deploy(root, "ops", "--no-utils")
    project.deploy(Folder(tmp_path / "other").write({f"agents/{n}.md": agent(n) for n in "xy"}))
    project.aiwg("deploy", "omp", "--only", "one", "--only", "x")
    assert (agents(project), project.names(".agents/skills")) == ("ops x", [*KERNEL, "one"])


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("exclude: [agent/helpr]", "exclude: agent/helpr"),
        ("modelsConfig: {omp: {reasonning: p/x}}", "did you mean reasoning"),
    ],
)
@pytest.mark.parametrize("command", ["refresh", "status"])
def test_a_recorded_choice_with_no_effect_is_reported_every_time(
    project, stocked, line, said, command
):
    project.deploy(stocked)
    project.write({".omp/aiwg.yml": project.read(".omp/aiwg.yml") + line + "\n"})
    for _ in range(2):
        assert said in project.aiwg(command).err


def test_a_model_word_that_an_agent_asks_for_is_no_unknown_role(project, library):
    library.write({"agents/a.md": agent("a", "model: GPT-4.1\n")})
    project.write({"models.json": '{"omp": {"gpt-4.1": "p/x", "coding": "p/y"}}'})
    assert project.deploy(library).err == ""


def test_curly_quotes_on_the_command_line_are_an_error(project, stocked):
    for option in ("--only", "--exclude", "--coding-model"):
        assert "curly quotes" in project.deploy(stocked, option, "\u201chelper\u201d", code=1).err


def test_a_misspelled_bundle_in_the_config_removes_nothing(project, root):
    project.deploy(root, "sdlc")
    before = agents(project)
    project.write({".omp/aiwg.yml": project.read(".omp/aiwg.yml").replace("sdlc-c", "sdcl-c")})
    assert "bundle-missing" in project.aiwg("refresh", code=1).err
    assert agents(project) == before
