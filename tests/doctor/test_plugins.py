"""The doctor names what would keep a plugin's hooks and servers from starting."""

import pytest

from tests.support.plugins import CHECK, EXTENSION, hooks_json, plugin

SCRIPT = ".omp/aiwg/kit/hooks/check.sh"
NOT_ABOUT_PLUGINS = ("omp-missing", "omp-failed", "aiwg-not-on-path")


def findings(project):
    found = project.aiwg("doctor", "--json", code=None).json["findings"]
    return {(f["code"], f["subject"]) for f in found if f["code"] not in NOT_ABOUT_PLUGINS}


@pytest.fixture
def hooked(project, library):
    library.write(plugin(db={"command": "sh"}) | {"hooks/hooks.json": hooks_json(CHECK)})
    (library / "hooks/check.sh").chmod(0o755)
    project.aiwg("add", library, "--allow-hooks", "--allow-mcp")
    assert findings(project) == set()
    return project


def test_a_script_that_lost_its_mode(hooked):
    (hooked / SCRIPT).chmod(0o644)
    assert findings(hooked) == {("not-executable", SCRIPT)}


def test_a_file_that_a_clone_would_lack(hooked):
    hooked.write({".gitignore": "*.sh\n"}).commit()
    assert findings(hooked) == {("not-in-git", SCRIPT)}
    hooked.write({".gitignore": "*.sh\n!.omp/aiwg/**\n"})
    assert findings(hooked) == set()


def test_programs_and_packages_that_are_not_installed(hooked, library):
    library.write(plugin(db={"command": "no-such-server", "args": ["${CLAUDE_PLUGIN_ROOT}"]}))
    library.write({"hooks/hooks.json": hooks_json("no-such-hook -x"), "a.js": ""})
    library.write({"package.json": '{"dependencies": {"left-pad": "1"}}'})
    hooked.aiwg("refresh")
    assert findings(hooked) == {
        ("program-missing", "no-such-server"),
        ("program-missing", "no-such-hook"),
        ("packages-missing", ".omp/aiwg/kit/package.json"),
    }


def test_hooks_that_do_not_run(hooked, library):
    hooked.write({".omp/config.yml": "disabledExtensions: ['extension-module:aiwg-hooks']\n"})
    assert ("hooks-off", EXTENSION) in findings(hooked)
    (hooked / ".omp/config.yml").unlink()
    hooked.write({EXTENSION: "// mine\n"})
    assert ("hooks-not-in-force", EXTENSION) in findings(hooked)
    hooked.aiwg("restore", EXTENSION)
    hooked.aiwg("add", library, "--no-allow-hooks")
    assert findings(hooked) == {("hooks-skipped", "bundle kit")}
