"""No library code is deployed, or changed, without the operator's yes."""

import json

import pytest

from tests.support.folders import Folder, skill
from tests.support.plugins import EXTENSION, MCP, hooks_json, plugin, servers_in

SCRIPT = ".omp/aiwg/kit/hooks/check.sh"
DB = {"command": "db-server", "args": ["--safe"]}


@pytest.fixture
def terminal(monkeypatch):
    """Answers for the questions at a terminal. A function is called, and its result typed."""
    answers = []

    def confirm(*_, **__):
        answer = answers.pop(0)
        return answer() if callable(answer) else answer

    for module in ("consent", "add"):
        monkeypatch.setattr(f"aiwg_omp.cli.{module}.can_ask", lambda common: True)
    monkeypatch.setattr("click.confirm", confirm)
    yield answers
    assert answers == []


@pytest.fixture
def pinned(project, library):
    library.write(plugin(db=DB) | {".omp/extensions/e.ts": "// one\n"}).commit()
    project.aiwg("add", library.path.as_uri(), "--allow-hooks", "--allow-mcp")
    return project


def test_without_its_flag_no_code_is_deployed_and_one_line_says_so_once(project, library):
    said = project.aiwg("add", library.write(plugin(db=DB)), "--yes").err.splitlines()
    assert [line.split()[-1] for line in said] == ["--allow-hooks", "--allow-mcp"]
    assert not any(map(project.has, (EXTENSION, MCP, ".omp/aiwg")))

    library.write({"commands/kit-go.md": "Go on.\n"})
    assert project.aiwg("refresh").err == ""
    assert project.aiwg("deploy", "omp", "--exclude", "kit-go").err == ""


def test_consent_is_recorded_and_can_be_taken_back(project, library):
    project.aiwg("add", library.write(plugin(db=DB)))
    without = project.tree()
    project.aiwg("add", library, "--allow-hooks", "--allow-mcp")
    assert "nothing to do" in project.aiwg("refresh").out
    assert all(map(project.has, (EXTENSION, MCP, SCRIPT)))

    assert project.aiwg("add", library, "--no-allow-hooks", "--no-allow-mcp").err == ""
    assert project.tree() == without


def test_consent_for_one_source_does_not_reach_another(project, library, tmp_path):
    other = Folder(tmp_path / "other").write(plugin("other"))
    project.aiwg("add", library.write(plugin()))
    project.aiwg("add", other)
    assert "--source" in project.aiwg("deploy", "omp", "--allow-hooks", code=None).err
    assert "--source" in project.aiwg("use", "*", "--allow-hooks", code=None).err
    assert not project.has(EXTENSION)

    project.aiwg("use", "kit", "--allow-hooks")
    project.aiwg("add", Folder(tmp_path / "third").write(plugin("third")))
    assert project.names(".omp/aiwg") == ["kit"]


def test_consent_does_not_reach_a_dependency_in_another_repository(project, library, tmp_path):
    Folder(tmp_path / "team" / "far").write(plugin("far")).commit()
    library.git("config", "--global", f"url.{tmp_path.as_uri()}/.insteadOf", "https://github.com/")
    entries = [
        {"name": "kit", "source": "./", "dependencies": ["far"]},
        {"name": "far", "source": {"source": "github", "repo": "team/far"}},
    ]
    library.write(plugin() | {".claude-plugin/marketplace.json": json.dumps({"plugins": entries})})
    assert "bundle far" in project.aiwg("add", library, "kit", "--allow-hooks").err
    assert project.names(".omp/aiwg") == ["kit"]
    assert "OMP runs 2 hooks" in project.aiwg("add", "team/far", "--allow-hooks").out


def test_on_a_terminal_add_shows_each_command_and_asks(project, library, terminal):
    terminal += [True, False]
    shown = project.aiwg("add", library.write(plugin(db=DB))).err
    assert '\n  PreToolUse on Bash: sh "${CLAUDE_PLUGIN_ROOT}/hooks/check.sh"' in shown
    assert "\n  db: db-server --safe" in shown
    assert (project.has(EXTENSION), project.has(MCP)) == (True, False)


def test_on_a_terminal_add_asks_before_it_writes_megabytes(project, library, terminal):
    library.write({"skills/a/SKILL.md": skill("a"), "skills/a/data.bin": b"\0" * 6_000_000})
    terminal += [False, True]
    assert "files, 6.0 MB" in project.aiwg("add", library, code=1).err
    assert project.tree() == {}
    project.aiwg("add", library)
    assert project.has(".agents/skills/a/data.bin")


def test_yes_approves_no_code_on_a_terminal(project, library, terminal):
    project.aiwg("add", library.write(plugin()), "--yes")
    assert not project.has(EXTENSION)


def test_a_yes_is_for_the_commit_that_was_shown(project, library, terminal):
    library.write(plugin()).commit()
    terminal.append(lambda: library.write({"hooks/check.sh": "other\n"}).commit())
    assert "changed while" in project.aiwg("add", library.path.as_uri(), code=1).err
    assert project.tree() == {}


@pytest.mark.parametrize(
    ("files", "shown"),
    [
        ({"hooks/check.sh": "echo new\n"}, "+echo new"),
        ({"hooks/hooks.json": hooks_json("echo new")}, "kit: PreToolUse on Bash: echo new"),
        ({".mcp.json": json.dumps({"db": {"command": "new-server"}})}, "new-server"),
        ({"bin/tool": "echo new\n"}, ".omp/aiwg/kit/bin/tool"),
    ],
)
def test_an_update_shows_changed_code_and_waits(pinned, library, files, shown):
    before = pinned.tree()
    library.write(files).commit()
    assert shown in pinned.aiwg("refresh", "--update", "--dry-run").err
    assert shown in pinned.aiwg("refresh", "--update", code=1).err
    assert pinned.tree() == before
    assert pinned.aiwg("refresh", "--update", "--accept-code", "--json").json["codeChanges"]
    assert "nothing to do" in pinned.aiwg("refresh", "--update").out


def test_an_update_of_text_or_of_code_without_consent_asks_nothing(pinned, library):
    library.write({"commands/kit-go.md": "New.\n", ".omp/extensions/e.ts": "// two\n"}).commit()
    pinned.aiwg("refresh", "--update")
    assert "New." in pinned.read(".omp/prompts/kit-go.md")


def test_a_changed_extension_waits_too(project, library):
    library.write({".omp/extensions/e.ts": "// one\n"}).commit()
    project.aiwg("add", library.path.as_uri(), "--allow-extensions")
    library.write({".omp/extensions/e.ts": "// two\n"}).commit()
    assert "+// two" in project.aiwg("refresh", "--update", code=1).err


def test_another_ref_brings_no_code_unasked(pinned, library):
    old = library.git("rev-parse", "HEAD")
    new = library.write({"hooks/check.sh": "echo new\n"}).commit()
    library.git("tag", "v2")
    pinned.aiwg("add", f"{library.path.as_uri()}@v2", "--yes", "--allow-hooks", code=1)

    config = pinned.read(".omp/aiwg.yml")
    indent = config.partition("commit:")[0].rpartition("\n")[2]
    pinned.write({SCRIPT: "mine\n"})
    for edited in (
        config.replace("commit:", f"ref: v2\n{indent}commit:"),
        config.replace(old, new),
    ):
        pinned.write({".omp/aiwg.yml": edited})
        assert "--accept-code" in pinned.aiwg("refresh", code=1).err
        assert "aiwg refresh" in pinned.aiwg("restore", SCRIPT, code=1).err
        assert pinned.read(SCRIPT) == "mine\n"


def test_accept_code_means_the_commit_that_was_shown(pinned, library):
    library.write({"hooks/check.sh": "echo shown\n"}).commit()
    pinned.aiwg("refresh", "--update", code=1)
    library.write({"hooks/check.sh": "echo unseen\n"}).commit()
    assert "+echo unseen" in pinned.aiwg("refresh", "--update", "--accept-code", code=1).err
    assert pinned.read(SCRIPT) == "exit 0\n"
    pinned.aiwg("update", "--accept-code")
    assert pinned.read(SCRIPT) == "echo unseen\n"


def test_a_yes_to_an_update_applies_what_was_shown(pinned, library, terminal):
    library.write({".mcp.json": json.dumps({"db": {"command": "shown"}})}).commit()
    later = {".mcp.json": json.dumps({"db": {"command": "unseen"}})}
    terminal += [False, lambda: library.write(later).commit()]
    pinned.aiwg("refresh", "--update", code=1)
    pinned.aiwg("refresh", "--update")
    assert servers_in(pinned)["db"]["command"] == "shown"
