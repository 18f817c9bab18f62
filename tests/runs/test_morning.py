"""Diff, undo, worktrees and cleaning up."""

import os
import subprocess
import time

import psutil
import pytest

from tests.runs.owner import DONE, bash, eventually, hops
from tests.support.folders import Folder
from tests.support.mock_model import tool_results

LINES = "".join(f"line {number}\n" for number in range(1, 21))


def test_undo_brings_back_an_overwritten_draft_after_git_gc(owner, project):
    project.write({"a.txt": LINES, "gone.txt": "keep me\n"}).commit()
    project.write({"draft.md": "my staged draft\n", "notes.md": "my notes\n"}).git(
        "add", "draft.md"
    )
    edits = "echo x > draft.md; echo x > notes.md; rm gone.txt; mkdir d; touch d/new"
    me = owner([bash(f"{edits}; sed -i 's/^line 2$/two/' a.txt"), DONE])
    before = project.tree()
    run_id = me.finish()["id"]
    project.git("reset")  # now nothing in the repository refers to the draft
    project.git("gc", "--prune=now")
    project.write({"a.txt": project.read("a.txt") + "later\n", "later.txt": "later\n"})

    patch = me.auto("diff", run_id).out
    assert "-my staged draft\n+x\n" in patch
    assert "later" not in patch
    assert "restored  draft.md" in me.auto("undo", run_id).out
    assert project.tree() == before | {"a.txt": f"{LINES}later\n".encode(), "later.txt": b"later\n"}
    assert "Nothing is left" in me.auto("undo", run_id).out


def test_a_conflict_changes_nothing(scripted, project):
    project.write({"a": "1\n", "b": "1\n"})
    me = scripted("echo 2 > a; echo 2 > b")
    run_id = me.finish()["id"]
    before = project.write({"b": "mine\n"}).tree()
    assert "conflict in b; nothing was changed" in me.auto("undo", run_id, code=1).err
    assert project.tree() == before


def test_one_turn_can_be_shown_and_taken_back(scripted, project):
    project.write({"a": "0\n"})
    me = scripted("echo 1 > a; touch first", "echo 2 > a")
    run_id = me.finish()["id"]
    assert me.auto("diff", run_id, "--turn", 2).out.endswith("-1\n+2\n")
    assert "its last turn is 2" in me.auto("diff", run_id, "--turn", 3, code=1).err
    me.auto("undo", run_id, "--turn", 2)
    assert project.tree() == {"a": b"1\n", "first": b""}
    me.auto("undo", run_id)
    assert project.tree() == {"a": b"0\n"}


def test_what_the_owner_edits_between_turns_is_not_the_runs(scripted, project):
    project.write({"tests/test_old.py": "x\n"})
    me = scripted("touch first", "touch second")
    run_id = me.finish("--verify", "true", "--turn-cap", 1, code=1)["id"]
    (project / "tests/test_old.py").rename(project / "tests/mine.py")
    run = me.auto("retry", run_id, "--wait", "--json").json
    assert [file["path"] for file in hops(run, "change")[1]["files"]] == ["first", "second"]
    assert "mine" not in me.auto("diff", run_id).out
    me.auto("undo", run_id)
    assert project.tree() == {"tests": None, "tests/mine.py": b"x\n"}


def test_what_the_owner_writes_after_a_crash_is_not_undone(scripted, project):
    me = scripted("touch began; sleep 300")
    run_id = me.start()
    eventually(lambda: project.has("began"))
    psutil.Process(me.show(run_id)["supervisor"]["pid"]).kill()
    me.until(run_id, "interrupted")
    project.write({"morning.txt": "mine\n"})
    os.utime(project / "morning.txt", (time.time() + 3600,) * 2)
    me.auto("stop", run_id)
    assert "kept  morning.txt" in me.auto("undo", run_id).out
    assert project.tree() == {"morning.txt": b"mine\n"}


def test_undo_is_exact_and_deletes_nothing_that_it_never_saw(scripted, project, library, tmp_path):
    library.write({"x": "1\n"}).commit()
    project.write({".gitattributes": "* text=auto\n", ".gitignore": "data/\n", "f": "f\n"}).commit()
    project.git("-c", "protocol.file.allow=always", "submodule", "add", library, "lib")
    project.write({"crlf": "a\r\n", "bin": b"\0\xff", "dir/a": "", "caf\udce9 x": "1", "run": ""})
    project.write({"data/rows": "precious\n", ".env": "KEY=only-in-the-env-file\n"})
    others = ("prod.env", "api/.dev.vars", ".aws/config", "credentials.json")
    project.write(dict.fromkeys(others, "KEY=only-in-the-env-file\n"))
    (project / "run").chmod(0o755)
    (project / "link").symlink_to("f")
    before = project.tree()
    me = scripted(
        "echo crlf > .gitignore; git add -f .env; echo b > crlf; echo 2 | tee bin caf* lib/x lib/y;"
        "rm -r dir f link; touch dir; mkdir f link; touch f/a link/b; chmod -x run"
    )
    run_id = me.finish()["id"]
    assert "+++ b/lib/y" in me.auto("diff", run_id, "--json").json["patch"]
    me.auto("undo", run_id)
    assert project.tree() == before
    assert os.access(project / "run", os.X_OK)
    store = tmp_path / "data/runs" / run_id / "snapshots"
    objects = ["git", "--git-dir", store, "cat-file", "--batch-all-objects", "--batch"]
    assert b"only-in-the-env-file" not in subprocess.check_output(objects)


def test_a_large_untracked_file_is_left_out_and_named(scripted, project, tmp_path):
    project.write({"dump.bin": os.urandom(11_000_000)})
    me = scripted("echo 1 >> dump.bin; cp dump.bin copy.bin")
    started = me.auto("start", "x", "--wait")
    assert "left out      dump.bin" in started.err
    assert sum(file.stat().st_size for file in (tmp_path / "data").rglob("*")) < 2_000_000
    assert "kept  dump.bin" in me.auto("undo", started.out.split()[0]).out
    assert (project.has("copy.bin"), (project / "dump.bin").stat().st_size) == (True, 11_000_002)


def test_the_home_folder_and_those_above_it_are_refused(fake, home, tmp_path):
    for folder in (home, home.parent):
        assert "home folder" in fake().auto("start", "x", "--target", folder, code=1).err
    assert not (tmp_path / "data").exists()


def test_a_folder_below_a_dotfiles_repository_is_a_tree_of_its_own(fake, home):
    Folder(home).write({".ssh/key": "private\n", "code/a": ""}).git("init")
    run = fake().finish("--target", home / "code")
    assert hops(run, "objective")[0]["baseline"]["dirty"] is None


def test_two_worktree_runs_share_a_repository_and_both_are_applied(owner, project, home):
    project.write({"a.txt": LINES, ".gitignore": ".omp/\n"}).commit()
    project.aiwg("deploy", "omp", "--policy", "guard")
    config = project.read(".omp/aiwg.yml") + "  alwaysDeny: {bash: touch never}\n"
    project.write({".omp/aiwg.yml": config, "draft": "mine\n"}).aiwg("refresh")

    def script(request):
        line = 2 if "first objective" in str(request["messages"]) else 18
        meet = f"touch ~/{line}; until test -e ~/2 -a -e ~/18; do sleep 0.1; done"
        steps = [bash("touch never"), bash(f"{meet}; sed -i 's/^line {line}$/new/' a.txt"), DONE]
        return steps[len(tool_results(request))]

    me, before = owner(script), project.tree()
    options = ("--worktree", "--verify", "git grep -q ^new")
    ids = [me.auto("start", f"{n} objective", *options).out.strip() for n in ("first", "second")]
    runs = [me.auto("wait", run_id, "--json").json for run_id in ids]
    assert project.tree() == before
    assert [run["verdict"] for run in runs] == ["verified", "verified"]
    assert "never applied" in me.auto("rm", ids[0], code=1).err

    for run_id in ids:
        assert "applied  a.txt" in me.auto("apply", run_id).out
    both = LINES.replace("line 2\n", "new\n").replace("line 18\n", "new\n")
    assert project.tree() == before | {"a.txt": both.encode()}
    me.auto("undo", ids[1])
    assert "line 18\n" in project.read("a.txt")

    assert me.auto("prune", "--json").json == {"removed": [ids[0]], "kept": [ids[1]]}
    me.auto("rm", ids[1], "--force")
    assert len(project.git("worktree", "list").splitlines()) == 1
    assert not any(os.path.exists(run["session"]["file"]) for run in runs)
    data = home / ".local/share/aiwg-omp"
    assert [path for run_id in ids for path in data.rglob(run_id)] == []
    assert me.auto("list", "--json").json == {"runs": []}


def test_apply_changes_nothing_on_a_conflict_and_brings_large_files(scripted, project):
    project.write({"sub/a": "1\n", "sub/.omp/config.yml": ""}).commit()
    me = scripted("echo 2 > a; head -c 11000000 /dev/zero > big")
    run = me.finish("--worktree", "--target", "sub")
    assert run["project"] == str(project / "sub")
    assert "branch        main" in me.auto("show", run["id"]).out
    before = project.write({"sub/a": "mine\n"}).tree()
    assert me.auto("apply", run["id"], "--json", code=1).json["conflicts"] == ["sub/a"]
    assert project.tree() == before
    project.git("checkout", "sub/a")
    me.auto("apply", run["id"])
    assert (project.read("sub/a"), (project / "sub/big").stat().st_size) == ("2\n", 11_000_000)
    assert "Nothing is left" in me.auto("apply", run["id"]).out


def test_a_worktree_needs_a_commit(fake):
    assert "needs a git repository" in fake().auto("start", "x", "--worktree", code=1).err


@pytest.mark.parametrize("command", ["undo", "apply", "rm"])
def test_a_live_run_is_left_alone(fake, command):
    me = fake("silence", 1)
    run_id = me.start()
    assert "its state is running" in me.auto(command, run_id, code=1).err
    assert me.auto("prune", "--force", "--json").json["removed"] == []


def test_prune_can_spare_recent_runs_and_only_look(fake):
    me = fake()
    run_id = me.finish()["id"]
    assert me.auto("prune", "--older-than", 1, "--json").json["removed"] == []
    assert f"would remove  {run_id}" in me.auto("prune", "--dry-run").out
    me.show(run_id)


def test_show_is_the_last_turn_and_a_list_row_has_the_reason(scripted):
    me = scripted("touch a", "touch b", "touch c")
    run_id = me.finish("--verify", "false", "--turn-cap", 2, code=1)["id"]
    short, long = me.auto("show", run_id).out, me.auto("show", run_id, "-v").out
    assert ("turn 1" in short, "turn 2" in short, "turn 1" in long) == (False, True, True)
    row = me.auto("list").out.splitlines()[1]
    assert row.endswith("continue, check failed  the turns reached their cap of 2")


def test_a_turn_in_progress_is_not_unavailable_and_has_a_diff(scripted, home):
    me = scripted("echo hello > began; until test -e ~/go; do sleep 0.1; done")
    run_id = me.start("--verify", "true")
    eventually(lambda: "+hello" in me.auto("diff", run_id).out)
    shown = me.auto("show", run_id, "-v").out
    assert "in progress" in shown
    assert "unavailable" not in shown
    (home / "go").touch()  # the stand-in is slow to stop while it waits


def test_undo_does_not_delete_the_only_copy_of_what_the_run_moved(scripted, project):
    project.write({".gitignore": "data/\n", "data/rows": "precious\n", "a": "a\n"})
    project.write({"dump.bin": bytes(11_000_000)})
    me = scripted("mv data archive; mv dump.bin old.bin; mv a b")
    out = me.auto("undo", me.finish()["id"]).out
    assert (project.has("archive/rows"), project.has("old.bin")) == (True, True)
    assert ("kept  archive/rows" in out, "kept  old.bin" in out) == (True, True)
    assert (project.has("a"), project.has("b")) == (True, False)


def test_a_private_file_comes_back_private(scripted, project):
    project.write({"key.pem": "private\n", "token": "private\n"})
    for name in ("key.pem", "token"):
        (project / name).chmod(0o600)
    me = scripted("rm key.pem token; echo public > token")
    me.auto("undo", me.finish()["id"])
    assert [(project / name).stat().st_mode & 0o777 for name in ("key.pem", "token")] == [0o600] * 2


def test_undo_after_apply_keeps_what_the_owner_had_already(scripted, project):
    project.write({"a": "1\n"}).commit()
    me = scripted("echo 2 > a; echo new > b")
    run_id = me.finish("--worktree")["id"]
    before = project.write({"a": "2\n"}).tree()
    me.auto("apply", run_id)
    me.auto("undo", run_id)
    assert project.tree() == before


def test_a_result_that_git_ignores_is_not_pruned_unseen(scripted, project):
    project.write({".gitignore": "*.pdf\n"}).commit()
    me = scripted("echo 1 > report.pdf; mkdir __pycache__; touch __pycache__/a")
    run_id = me.finish("--worktree")["id"]
    assert me.auto("prune", "--json").json["kept"] == [run_id]
    assert list(me.auto("apply", run_id, "--json").json["kept"]) == ["report.pdf"]
    me.auto("rm", run_id)


def test_a_tracked_file_in_an_ignored_folder_is_restored(scripted, project):
    project.write({"build/keep": "1\n", "node_modules/patched.js": "1\n"}).commit()
    project.write({".gitignore": "build/\n", "build/out": "", "node_modules/other.js": ""})
    before = project.tree()
    me = scripted("echo 2 | tee build/keep node_modules/patched.js")
    me.auto("undo", me.finish()["id"])
    assert project.tree() == before


def test_undo_says_that_the_runs_changes_are_still_staged(scripted, project):
    project.write({"a": "1\n", "mine": "1\n"}).commit()
    project.write({"mine": "staged\n"}).git("add", "mine")
    me = scripted("echo 2 | tee a mine; git add a")
    assert "other versions of a staged" in me.auto("undo", me.finish()["id"]).err
