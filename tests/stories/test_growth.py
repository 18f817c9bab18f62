"""What grew, hung or never came to rest."""

import subprocess

import pytest

from aiwg_omp.deploy.locking import plan_and_apply
from aiwg_omp.deploy.status import refresh_plan
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.scope import project_scope
from tests.support.deployments import HELPER, PACK, clone, edit, fake_folders, helper_source, states
from tests.support.folders import Folder, agent, skill


@pytest.fixture
def git_calls(monkeypatch):
    calls, real = [], subprocess.Popen.__init__

    def recording(process, command, *arguments, **options):
        calls.append(command)
        real(process, command, *arguments, **options)

    monkeypatch.setattr(subprocess.Popen, "__init__", recording)
    return calls


def test_one_git_process_makes_all_diffs_whatever_the_users_settings(
    deployed, stocked, home, git_calls
):
    (home / ".gitconfig").write_text("[diff]\ncontext = 0\nsuppressBlankEmpty = true\n")
    edit(deployed, HELPER, "five\n", "diff --git a/old/0 b/new/0\nmine")
    stocked.write(helper_source(first="newer") | {"commands/ship.md": "Newer\n"})
    git_calls.clear()
    files = {each["path"]: each for each in deployed.aiwg("diff", "--json").json["files"]}
    assert len([call for call in git_calls if "diff" in call]) == 1
    assert files[HELPER]["edit"].startswith(f"--- {HELPER} (deployed)\n+++ {HELPER} (yours)\n@@ ")
    assert files[HELPER]["edit"].endswith(
        " @@\n two\n three\n four\n-five\n+diff --git a/old/0 b/new/0\n+mine\n"
        "\\ No newline at end of file\n"
    )
    assert "\n \n-one\n+newer\n" in files[HELPER]["update"]
    assert "\n+Newer\n" in files[".omp/prompts/ship.md"]["update"]


def test_files_that_lack_a_base_share_one_fetch(project, library, tmp_path, monkeypatch, git_calls):
    def version(text):
        return {f"agents/{name}.md": agent(name, body=f"{text}\n") for name in "abc"}

    library.write(version("old")).commit()
    project.deploy(f"file://{library}")
    for name in "abc":
        edit(project, f".omp/agents/{name}.md", "old", "mine")
    library.write(version("new")).commit()
    project.aiwg("refresh", "--update")
    project.commit()
    monkeypatch.setenv("HOME", str(tmp_path / "teammate"))
    theirs = clone(project, tmp_path / "clone")
    theirs.aiwg("status")
    git_calls.clear()
    assert theirs.aiwg("diff").out.count("-old\n+mine\n") == 3
    assert len([call for call in git_calls if "fetch" in call]) == 1


@pytest.mark.parametrize("own_file", [False, True])
@pytest.mark.parametrize(
    ("old", "new"), [("Docs", "docs"), ("Docs/Deep", "Docs/deep"), ("Docs/A.md", "Docs/a.md")]
)
def test_a_rename_that_changes_only_case_comes_to_rest(fs, old, new, own_file):
    project, library = fake_folders(fs)
    fs.is_case_sensitive = False
    support = {f"skills/pack/{path}": "text\n" for path in ("Docs/A.md", "Docs/Deep/b.md")}
    project.deploy(library.write(support | {"skills/pack/SKILL.md": skill("pack")}), "--copy-all")
    mine = {f"{PACK}/Docs/Deep/own.md": "mine\n"} if own_file else {}
    project.write(mine)
    (library / f"skills/pack/{old}").rename(library / "aside")
    (library / "aside").rename(library / f"skills/pack/{new}")
    project.aiwg("refresh", "--force")
    assert states(project) == {}
    project.aiwg("status", "--strict")
    assert project.read(f"{PACK}/docs/deep/b.md") == "text\n"
    if not own_file:
        assert f"{PACK}/{new}" in project.tree()
    project.aiwg("remove", "omp")
    assert [path for path, content in project.tree().items() if content] == list(mine)


def test_a_dotfiles_repository_is_not_the_project(home, stocked):
    dotfiles = Folder(home).write({".profile": "mine\n"})
    dotfiles.commit()
    project = Folder(home / "work/new")
    project.deploy(stocked)
    assert (project.has(HELPER), dotfiles.has(".omp")) == (True, False)
    dotfiles.deploy(stocked)
    Folder(home / "work/empty").aiwg("remove", "omp")
    assert dotfiles.has(HELPER)


def test_a_render_that_fails_late_changes_nothing(deployed, stocked):
    stocked.write(helper_source(first="newer") | {"skills/pack/references/new.txt": "Newer."})
    scope = project_scope(str(deployed))
    plan = refresh_plan(scope)
    stocked.write({"skills/pack/references/new.txt": "Newest."})
    before = deployed.tree()
    with pytest.raises(AiwgError, match="changed during this run"):
        plan_and_apply(scope, lambda: plan)
    assert deployed.tree() == before
