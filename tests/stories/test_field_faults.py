"""One test for each fault that users of similar tools report."""

import json
import shutil

import pytest

from aiwg_omp.deploy import locking
from tests.support.deployments import (
    AGENT_RECEIPTS,
    CONTEXT,
    END,
    HELPER,
    PACK,
    actions,
    clone,
    edit,
    helper_source,
    receipt,
    refused,
    sha256,
    stamps,
    start,
    states,
)
from tests.support.folders import Folder, agent, skill

# Operator work lost


def test_a_skill_update_keeps_an_edit_and_an_added_script(deployed, stocked):
    mine = {f"{PACK}/references/list.md": "mine\n", f"{PACK}/own.sh": "echo mine\n"}
    deployed.write(mine)
    edit(stocked, "skills/pack/SKILL.md", "these steps", "newer steps")
    deployed.aiwg("refresh", "--force")
    assert "newer steps" in deployed.read(f"{PACK}/SKILL.md")
    deployed.aiwg("remove", "omp")
    assert {path: deployed.read(path) for path in mine} == mine


def test_an_agent_that_looks_like_our_output_is_not_cleaned_up(deployed):
    deployed.write({".omp/agents/twin.md": deployed.read(HELPER)})
    deployed.aiwg("refresh")
    deployed.aiwg("remove", "omp")
    assert deployed.names(".omp/agents") == ["twin"]


def test_a_source_that_overlaps_the_destination_is_refused(project):
    project.write({f"{PACK}/SKILL.md": skill("pack")})
    assert "overlaps" in refused(project, "deploy", "omp", "--source", ".agents/skills")


def test_a_missing_or_unreadable_source_keeps_what_it_deployed(deployed, stocked):
    before = deployed.tree()
    stocked.write({"agents/helper.md": b"---\nname: \xff\xfe\0"})
    assert "agents/helper.md" in deployed.aiwg("refresh", code=1).err
    assert deployed.tree() == before
    shutil.rmtree(stocked)
    assert "does not exist" in refused(deployed, "refresh")


def test_a_merge_never_runs_against_an_outdated_base(deployed, stocked):
    edit(deployed, HELPER, "five", "mine")
    # Against the first base, the last merge would see no update, and keep "second".
    for first in ("second", "one"):
        stocked.write(helper_source(first=first))
        deployed.aiwg("merge")
        assert deployed.read(HELPER).endswith(f"\n{first}\ntwo\nthree\nfour\nmine\n")


# Deployed but dead


def test_a_model_alias_is_a_role_and_inherit_is_no_key(project, library):
    models = ("opus", "haiku", "inherit")
    library.write({f"agents/{model}.md": agent(model, f"model: {model}\n") for model in models})
    project.deploy(library, "--reasoning-model", "mock/alpha")
    opus, *others = (project.header(f".omp/agents/{model}.md").get("model") for model in models)
    assert (opus in ("mock/alpha", ["mock/alpha"]), others) == (True, [None, None])


def test_a_tool_list_in_another_vocabulary_never_grants_every_tool(project, library):
    lists = {"known": "Read, Grep", "alien": "Teleport"}
    library.write({f"agents/{n}.md": agent(n, f"tools: {tools}\n") for n, tools in lists.items()})
    project.deploy(library)
    assert [project.header(f".omp/agents/{n}.md")["tools"] for n in lists] == [["read", "grep"], []]


def test_skills_under_category_folders_deploy_flat_and_can_clash(project, library):
    project.deploy(library.write({"skills/travel/pack/SKILL.md": skill("pack")}), "--copy-all")
    assert project.has(f"{PACK}/SKILL.md")
    library.write({"skills/shipping/pack/SKILL.md": skill("pack", body="Other steps.\n")})
    assert "skills/shipping/pack" in refused(project, "refresh")


def test_a_rule_without_a_header_can_still_activate(deployed):
    assert deployed.header(".omp/rules/style.md")["description"]


def test_a_reference_that_dies_in_the_move_gets_a_diagnostic(project, library):
    bodies = {"root": "Run ${CLAUDE_PLUGIN_ROOT}/go.sh\n", "up": "See [this](../docs/guide.md)\n"}
    library.write({f"agents/{name}.md": agent(name, body=body) for name, body in bodies.items()})
    found = project.deploy(library, "--json").json["diagnostics"]
    dead = {each["subject"] for each in found if each["code"] == "dead-reference"}
    assert dead == {"agent/root"}
    assert "agents/up.md:6: warning[dead-link]" in library.aiwg("lint", code=1).out


def test_files_go_to_the_active_profile_which_is_printed(project, stocked, home, monkeypatch):
    monkeypatch.setenv("OMP_PROFILE", "work")
    monkeypatch.setenv("PI_PROFILE", "outranked")
    assert "~/.omp/profiles/work/agent" in project.deploy(stocked, "--scope", "user").out
    assert Folder(home).names(".omp/profiles/work/agent/agents") == ["helper"]
    assert not (home / ".omp/agent").exists()


# Leftovers


def test_a_renamed_resource_is_pruned_unless_it_was_edited(deployed, stocked):
    for path in ("commands/ship.md", "rules/style.md"):
        (stocked / path).rename((stocked / path).with_name("renamed.md"))
    out = deployed.write({".omp/rules/style.md": "mine\n"}).aiwg("refresh").out
    assert deployed.names(".omp/prompts") == ["renamed"]
    assert {"renamed", "style"} <= set(deployed.names(".omp/rules"))
    assert "kept  .omp/rules/style.md (edited, and no longer wanted)" in out


def test_what_was_deleted_by_hand_counts_as_removed(deployed):
    shutil.rmtree(deployed / PACK)
    (deployed / HELPER).unlink()
    deployed.aiwg("remove", "omp")
    assert deployed.tree() == {}


# Wrong receipts


def test_autocrlf_is_no_edit_but_the_same_change_in_a_binary_is(deployed, stocked, tmp_path):
    stocked.write({"skills/pack/logo.bin": b"\0\n"})
    deployed.aiwg("refresh")
    deployed.commit()
    theirs = clone(deployed, tmp_path / "clone", "--config", "core.autocrlf=true")
    assert "\r\n" in theirs.read(HELPER)
    assert states(theirs.write({f"{PACK}/logo.bin": b"\0\r\n"})) == {f"{PACK}/logo.bin": "edited"}


def test_a_repeat_run_writes_nothing(deployed, stocked):
    before = stamps(deployed)
    (stocked / "agents/helper.md").touch()
    deployed.deploy(stocked)
    deployed.aiwg("refresh", "--force")
    assert stamps(deployed) == before


def test_the_slower_of_two_runs_saves_no_old_hash(deployed, stocked, monkeypatch):
    def overtaken(ledger):
        monkeypatch.setattr(locking, "locked", locked)
        stocked.write(helper_source(first="newest"))
        deployed.aiwg("refresh")
        return locked(ledger)

    locked = locking.locked
    monkeypatch.setattr(locking, "locked", overtaken)
    stocked.write(helper_source(first="newer"))
    assert actions(deployed.aiwg("refresh", "--json")) == {}
    assert "newest" in deployed.read(HELPER)
    assert receipt(deployed, HELPER)["hash"] == f"sha256:{sha256(deployed.read(HELPER))}"


def test_a_damaged_receipt_is_not_read_as_empty(deployed):
    deployed.write({AGENT_RECEIPTS: deployed.read(AGENT_RECEIPTS)[:40]})
    assert AGENT_RECEIPTS in refused(deployed, "refresh")


# Collisions


def test_two_plugins_with_one_name_fail_before_writing(project, tmp_path):
    options = []
    for name in ("alpha", "beta"):
        plugin = {".claude-plugin/plugin.json": json.dumps({"name": name})}
        options += ["--source", Folder(tmp_path / name).write(plugin | helper_source(name))]
    err = refused(project, "deploy", "omp", *options)
    assert all(word in err for word in ("alpha", "beta", "agents/helper.md", "--prefer"))


def test_another_installers_skills_are_not_cleaned_up(project, stocked):
    entry = {"hash": f"sha256:{sha256('theirs')}", "provider": "codex"}
    manifest = json.dumps({"managed": {"SKILL.md": entry}})
    for folder in (PACK, ".agents/skills/other"):
        project.write({f"{folder}/SKILL.md": "theirs", f"{folder}/.aiwg-manifest.json": manifest})
    before = project.tree()
    project.deploy(stocked)
    project.aiwg("remove", "omp")
    assert project.tree() == before


# Fidelity


def test_a_colon_in_a_description_does_not_drop_the_resource(project, library):
    text = "---\nname: helper\ndescription: Use when: tests fail\n---\nBody\n"
    project.deploy(library.write({"agents/helper.md": text}))
    assert project.header(HELPER)["description"] == "Use when: tests fail"


def test_bytes_and_the_executable_bit_carry_over_but_read_only_does_not(project, stocked):
    binary = bytes(range(256))
    stocked.write({"skills/pack/run.sh": "#!/bin/sh\r\n", "skills/pack/logo.bin": binary})
    (stocked / "skills/pack/run.sh").chmod(0o555)
    (stocked / "skills/pack/logo.bin").chmod(0o444)
    project.deploy(stocked)
    script, logo = project / f"{PACK}/run.sh", project / f"{PACK}/logo.bin"
    assert (script.read_bytes(), script.stat().st_mode & 0o700) == (b"#!/bin/sh\r\n", 0o700)
    assert (logo.read_bytes(), logo.stat().st_mode & 0o700) == (binary, 0o600)


def test_the_locale_neither_garbles_text_nor_crashes_printing(deployed, stocked, monkeypatch):
    for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, value)
    stocked.write(helper_source(first="naïve 日本語"))
    assert "+naïve 日本語" in start(deployed, "diff").communicate()[0]
    assert start(deployed, "refresh").communicate()[1] == ""
    assert "naïve 日本語" in deployed.read(HELPER)


# Markers and links


def test_a_lost_end_marker_never_costs_the_text_below(deployed):
    edit(deployed, CONTEXT, END, "my own text")
    for command in ("refresh", "refresh", "remove omp"):
        assert "markers" in refused(deployed, *command.split())


def test_a_linked_context_file_is_never_replaced(project, stocked):
    project.write({"AGENTS.md": "mine\n"})
    (project / ".omp").mkdir()
    (project / CONTEXT).symlink_to("../AGENTS.md")
    before = project.tree()
    assert f"kept  {CONTEXT} (a link)" in project.deploy(stocked).out
    project.aiwg("remove", "omp")
    assert project.tree() == before


@pytest.mark.parametrize("scope", ["project", "user"])
def test_a_linked_project_home_or_scope_root_is_fine(tmp_path, stocked, monkeypatch, scope):
    real, dotfiles = Folder(tmp_path / "real"), Folder(tmp_path / "dotfiles")
    (real / ".omp").symlink_to(dotfiles)
    (tmp_path / "link").symlink_to(real)
    if scope == "user":
        monkeypatch.setenv("HOME", str(tmp_path / "link"))
    where = ["--scope", "user"] if scope == "user" else ["--target", tmp_path / "link"]
    stocked.deploy(stocked, *where)
    assert dotfiles.names("agent/agents" if scope == "user" else "agents") == ["helper"]
    stocked.aiwg("remove", "omp", *where)
    assert (dotfiles.tree(), (real / ".omp").is_symlink()) == ({}, True)


# Misleading previews


def test_a_dry_run_creates_no_folder_and_lists_the_real_removals(project, stocked):
    project.deploy(stocked, "--dry-run")
    assert project.tree() == {}
    project.deploy(stocked)
    project.write({f"{PACK}/SKILL.md": "mine\n"})
    before = project.tree()
    preview = actions(project.aiwg("remove", "omp", "--dry-run", "--json"))
    project.aiwg("remove", "omp")
    gone = {path for path in before.keys() - project.tree() if path.endswith((".md", ".ts"))}
    assert gone == {path for path, action in preview.items() if action == "delete"}


def test_choices_add_up_and_a_mistyped_name_is_an_error(project, library):
    library.write({f"skills/{name}/SKILL.md": skill(name) for name in ("first", "second")})
    project.deploy(library, "--only", "first")
    project.deploy(library, "--only", "second")
    assert {"first", "second"} <= set(project.names(".agents/skills"))
    assert "did you mean second?" in refused(project, "deploy", "omp", "--only", "secnod")
