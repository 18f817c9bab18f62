"""The scripts of hooks and servers arrive with what they need, and with nothing private."""

import json
import os
import re
import subprocess

import pytest

from aiwg_omp.bridge.hooks import hooks_in
from tests.support.folders import Folder
from tests.support.plugins import EXTENSION, hooks_json, plugin

ROOT = "${CLAUDE_PLUGIN_ROOT}"
KIT = ".omp/aiwg/kit"
ALLOW = ("--allow-hooks", "--allow-mcp")
TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3
LFS_POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 12\n"


@pytest.mark.parametrize(
    "command",
    [
        'sh "${CLAUDE_PROJECT_DIR:-.}/.claude/hooks/guard"',
        'sh "${CLAUDE_PROJECT_DIR:-$(pwd)}"/.claude/hooks/guard',
        'sh "$(git rev-parse --show-toplevel)/.claude/hooks/guard"',
        'sh "$(git rev-parse --show-toplevel 2>/dev/null || pwd)"/.claude/hooks/guard',
        "sh $PWD/.claude/hooks/guard",
        'cd "$CLAUDE_PROJECT_DIR/.claude/hooks" && sh guard',
        "sh .claude/bin/guard",
    ],
)
def test_every_spelling_of_the_project_leads_to_the_copy(project, library, command):
    scripts = dict.fromkeys((".claude/hooks/guard", ".claude/bin/guard"), "echo guarded\n")
    library.write(scripts | {".claude/settings.json": hooks_json(command)})
    project.aiwg("add", library, "--allow-hooks")

    [hook] = hooks_in(project.read(EXTENSION).encode())
    variables = {"CLAUDE_PLUGIN_ROOT": hook.root, "CLAUDE_PROJECT_DIR": ".", "PATH": os.defpath}
    said = subprocess.check_output(["sh", "-c", hook.command], cwd=project.path, env=variables)
    assert said == b"guarded\n"


def test_a_script_that_the_source_lacks_is_named(project, library):
    library.write(plugin(db={"command": "node", "args": [f"{ROOT}/dist/server.js"]}))
    library.write({"hooks/hooks.json": hooks_json(f"python3 {ROOT}/gone.py >> {ROOT}/run.log")})
    said = project.aiwg("add", library, *ALLOW).err
    assert ("gone.py" in said, "dist/server.js" in said, "run.log" in said) == (True, True, False)


def test_a_server_that_starts_in_the_plugin_gets_its_built_script(project, library):
    server = {"command": "node", "args": ["dist/index.js"], "cwd": ROOT}
    project.aiwg("add", library.write(plugin(db=server) | {"dist/index.js": "\n"}), *ALLOW)
    assert project.has(f"{KIT}/dist/index.js")


def test_a_hook_in_a_submodule_arrives(project, library, tmp_path):
    Folder(tmp_path / "guards").write({"guard.sh": "exit 2\n"}).commit()
    library.write(plugin() | {"hooks/hooks.json": hooks_json(f"sh {ROOT}/vendor/guard.sh")})
    library.commit()
    library.git("-c", "protocol.file.allow=always", "submodule", "add", "../guards", "vendor")
    library.commit()
    project.aiwg("add", library.path.as_uri(), "--allow-hooks")
    assert project.read(f"{KIT}/vendor/guard.sh") == "exit 2\n"


def test_a_script_that_cannot_be_fetched_yet_counts_as_changed(project, library):
    """It would otherwise arrive later, when the pin no longer moves."""
    library.write(plugin()).commit()
    project.aiwg("add", library.path.as_uri(), "--allow-hooks")
    library.write({"hooks/check.sh": LFS_POINTER}).commit()
    assert f"{KIT}/hooks/check.sh" in project.aiwg("refresh", "--update", code=1).err


def test_a_pin_that_is_typed_without_its_check_brings_no_code_unasked(project, library):
    old = library.write(plugin()).commit()
    project.aiwg("add", library.path.as_uri(), "--allow-hooks")
    config = re.sub(r".*pinCheck.*\n", "", project.read(".omp/aiwg.yml"))
    project.write({".omp/aiwg.yml": config}).aiwg("refresh")

    new = library.write({"hooks/check.sh": "echo new\n"}).commit()
    project.write({".omp/aiwg.yml": config.replace(old, new)})
    assert "+echo new" in project.aiwg("refresh", code=1).err


def test_a_timeout_that_would_switch_a_guard_off_is_a_change(project, library):
    library.write(plugin() | {"hooks/hooks.json": hooks_json("exit 2")}).commit()
    project.aiwg("add", library.path.as_uri(), "--allow-hooks")
    library.write({"hooks/hooks.json": hooks_json("exit 2", timeout=0.001)}).commit()
    assert "0.001 s" in project.aiwg("refresh", "--update", code=1).err


def test_a_hook_with_a_written_out_credential_stays_out_of_the_project(project, library):
    command = f"notify --token {TOKEN}"
    events = json.loads(hooks_json())["hooks"] | json.loads(hooks_json(command, "Stop"))["hooks"]
    library.write(plugin() | {"hooks/hooks.json": json.dumps(events)})
    assert "secret-in-source" in project.aiwg("add", library, "--allow-hooks", code=None).err
    assert TOKEN not in repr(project.tree())


def test_a_text_does_not_bring_claude_codes_own_records(project, tmp_path):
    records = {"history.jsonl": TOKEN, "projects/shop/chat.jsonl": TOKEN}
    text = "Search ~/.claude/history.jsonl and ~/.claude/projects/shop/ for it.\n"
    project.aiwg("add", Folder(tmp_path / ".claude").write(records | {"commands/find.md": text}))
    assert TOKEN not in repr(project.tree())
    assert text in project.read(".omp/prompts/find.md")


def test_a_script_brings_no_settings_or_logins_that_it_only_names(project, library):
    private = (".mcp.json", ".claude/settings.json", ".claude/.credentials.json")
    script = "".join(f'cat "$PLUGIN_ROOT/../$X/{path}"\n' for path in private)
    library.write(plugin(script=script) | dict.fromkeys(private, f'{{"token": "{TOKEN}"}}'))
    project.aiwg("add", library.write({"hooks/settings.local.json": TOKEN}), "--allow-hooks")
    assert project.has(f"{KIT}/hooks/check.sh")
    assert TOKEN not in repr(project.tree())


@pytest.mark.parametrize("source", [".claude", ""])
def test_a_script_in_claudes_own_folder_brings_only_scripts(project, tmp_path, source):
    files = {"settings.json": hooks_json("sh ~/.claude/notify.sh"), "commands/go.md": "Go.\n"}
    files |= dict.fromkeys(("notify.sh", "sound.sh"), "\n")
    files |= dict.fromkeys(("history.jsonl", "projects/shop/chat.jsonl"), TOKEN)
    Folder(tmp_path / "dots" / ".claude").write(files)
    project.aiwg("add", tmp_path / "dots" / source, "--allow-hooks")
    assert any(path.endswith("/sound.sh") for path in project.tree())
    assert TOKEN not in repr(project.tree())


@pytest.mark.parametrize(
    ("name", "text", "needed"),
    [
        ("package.json", '{"scripts": {"start": "node ./dist/main.js"}}', "dist/main.js"),
        ("package.json", '{"bin": {"db": "build/cli.js"}}', "build/cli.js"),
        ("pyproject.toml", '[project]\nreadme = "README.md"\n', "README.md"),
    ],
)
def test_a_plugin_that_runs_as_a_package_gets_what_that_names(project, library, name, text, needed):
    library.write(plugin(db={"command": "runner", "args": ["--cwd", ROOT, "start"]}))
    project.aiwg("add", library.write({name: text, needed: "\n"}), "--allow-mcp")
    assert project.has(f"{KIT}/{needed}")


@pytest.mark.parametrize(
    "script", ["/Users/author/bin/gate.sh", "~/bin/gate.sh", '"$CLAUDE_PROJECT_DIR"/tools/gate.py']
)
def test_a_script_outside_the_plugin_that_will_not_be_there_is_named(project, library, script):
    library.write(plugin() | {"hooks/hooks.json": hooks_json(f"{script} && ./test.sh")})
    said = project.write({"test.sh": ""}).aiwg("add", library, "--allow-hooks").err
    assert ("script-absent" in said, "/gate." in said, "test.sh" in said) == (True, True, False)


def test_a_plugin_with_two_names_is_one_plugin(project, library):
    listed = [{"name": name, "source": "./kit"} for name in ("other-name", "kit")]
    library.write({f"kit/{path}": text for path, text in plugin().items()})
    library.write({".claude-plugin/marketplace.json": json.dumps({"plugins": listed})})
    project.aiwg("add", library, "other-name", "kit", "--allow-hooks")
    assert [hook.bundle for hook in hooks_in(project.read(EXTENSION).encode())] == ["kit"]
    assert project.names(".omp/prompts") == ["kit-go"]


def test_a_job_that_a_hook_and_an_extension_both_do_is_done_once(project, library):
    library.write(plugin() | {"hooks/hooks.json": hooks_json("cat intro", "SessionStart")})
    library.write(
        {"package.json": '{"pi": {"extensions": ["intro.ts", "tool.ts"]}}', "tool.ts": ""}
    )
    library.write({"intro.ts": 'export default pi => pi.on("session_start", () => {});'})

    def deployed(*flags):
        project.aiwg("add", library, *flags)
        paths = (".omp/extensions/intro.ts", ".omp/extensions/tool.ts", EXTENSION)
        return list(map(project.has, paths))

    assert deployed("--allow-hooks", "--allow-extensions") == [False, True, True]
    assert deployed("--no-allow-hooks") == [True, True, False]
