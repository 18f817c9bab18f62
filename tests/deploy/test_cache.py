"""The caches and the spool save work, and change no result."""

import builtins
import json
import os
import random
import shutil
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import pytest

from aiwg_omp.build import compile as compiling
from aiwg_omp.choices.request import Request
from aiwg_omp.config.reading import read_config
from aiwg_omp.deploy.building import build_for
from aiwg_omp.deploy.pipeline import cache_for
from aiwg_omp.deploy.status import refresh_plan
from aiwg_omp.omp.scope import project_scope
from aiwg_omp.render import cached
from aiwg_omp.system import cache, inputs
from aiwg_omp.system.files import digest
from aiwg_omp.system.spool import Spool
from aiwg_omp.system.templates import TEMPLATES
from tests.support.deployments import EFFORT
from tests.support.folders import Folder, agent, skill


def counted_calls(monkeypatch, module, name):
    calls, original = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *a, **k: calls.append(a) or original(*a, **k))
    return calls


def test_a_corrupt_cache_is_rebuilt_silently(project, stocked, home):
    time.sleep(0.06)  # a file from the current clock tick is never cached
    project.deploy(stocked)
    files = list((home / ".cache/aiwg-omp/results").iterdir())
    known = digest((project / ".omp/agents/helper.md").read_bytes()).encode()
    assert [known in file.read_bytes() for file in files] == [True, True]  # renders, and the build
    for file in files:
        file.write_bytes(file.read_bytes().replace(known, digest(b"other").encode()))
    result = project.aiwg("refresh", "--json")
    assert (result.json["changed"], result.err) == (False, "")
    assert all(known in file.read_bytes() for file in files)


def test_a_cache_cannot_start_a_function(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    cache.store("trap", Trap())
    assert cache.load("trap") is None
    assert not (tmp_path / "sprung").exists()


def test_the_build_of_an_add_serves_the_next_commands_also_after_an_edit(
    project, stocked, monkeypatch
):
    time.sleep(0.06)
    project.aiwg("add", stocked)
    builds = counted_calls(monkeypatch, compiling, "compile_build")
    project.aiwg("status", "--check")
    project.write({".omp/agents/helper.md": project.read(".omp/agents/helper.md") + "Mine.\n"})
    assert "edited" in project.aiwg("refresh").out
    (project / ".agents/skills/pack/SKILL.md").write_text("Mine.")
    project.aiwg("restore", ".agents/skills/pack/SKILL.md")
    assert not builds


def test_what_memory_cannot_hold_waits_in_a_file(project, stocked, tmp_path, monkeypatch):
    renders = counted_calls(monkeypatch, cached, "render_content")
    monkeypatch.setattr(cached, "_just_rendered", Spool(cached.MEMORY_BYTES))
    project.deploy(stocked)
    in_memory = len(renders)
    monkeypatch.setattr(cached, "_just_rendered", Spool(100))
    files = counted_calls(monkeypatch, tempfile, "TemporaryFile")
    large = Folder(tmp_path / "large")
    large.deploy(stocked)
    assert large.tree() == project.tree()
    assert files
    assert len(renders) == 2 * in_memory  # nothing had to be rendered again


def assert_warm_is_cold(project, cold_cache, monkeypatch):
    warm = project.aiwg("status", "--json", code=None)
    with monkeypatch.context() as patch:
        patch.setenv("AIWG_CACHE_DIR", str(cold_cache))
        assert project.aiwg("status", "--json", code=None) == warm
    shutil.rmtree(cold_cache, ignore_errors=True)
    return warm


def test_a_reference_is_resolved_again_when_anything_around_it_changes(
    project, library, tmp_path, monkeypatch
):
    """The text that refers stays as it is throughout."""
    text = 'Read ${CLAUDE_PLUGIN_ROOT}/docs/steps.md. Use subagent_type="b", subagent_type="mine".'
    library.write({"commands/go.md": text, "docs/other.md": "Other.", "agents/b.md": agent("c")})
    project.aiwg("add", library)
    changes = [
        lambda: library.write({"docs/steps.md": "Steps."}),
        lambda: (library / "docs/steps.md").unlink(),
        lambda: project.write({".omp/agents/mine.md": agent("mine")}),
        lambda: (library / "agents/b.md").rename(library / "agents/d.md"),
    ]
    for change in changes:
        time.sleep(0.06)
        project.aiwg("refresh")
        before = project.aiwg("status", "--json", code=None)
        change()
        assert assert_warm_is_cold(project, tmp_path / "cold", monkeypatch) != before


@pytest.mark.parametrize("change", ["rule", "skill", "unhidden", "variable", "include"])
def test_what_git_ignores_is_asked_again_when_the_answer_may_differ(
    project, library, home, tmp_path, monkeypatch, change
):
    files = {"agents/a.md": agent("a"), "agents/b.md": agent("b"), ".gitignore": "*.log\n"}
    files |= {"rules/x.log": "", "skills/one/x.log": ""}
    files |= {"commands/.gitignore": "*\n", "commands/go.md": "Go."}
    library.write(files).git("init")
    Folder(home).write({".gitconfig": "[include]\npath = more\n", "ignore": "b.md\n"})
    settings = "[core]\nexcludesFile = ~/ignore\n"
    Folder(tmp_path).write({"other": settings})
    time.sleep(0.06)
    project.aiwg("add", library)
    before = project.aiwg("status", "--json")
    {
        "rule": lambda: library.write({"rules/r.md": "Be brief."}),
        "skill": lambda: library.write({"skills/one/SKILL.md": skill("one")}),
        "unhidden": lambda: (library / "commands/.gitignore").unlink(),
        "variable": lambda: monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "other")),
        "include": lambda: Folder(home).write({"more": settings}),
    }[change]()
    assert assert_warm_is_cold(project, tmp_path / "cold", monkeypatch) != before


def test_a_server_is_checked_against_the_environment_of_each_run(
    project, library, tmp_path, monkeypatch
):
    server = '{"db": {"command": "db", "args": ["plain-enough-words"]}}'
    library.write({"agents/a.md": agent("a"), ".mcp.json": server})
    project.aiwg("add", library, "--allow-mcp")
    monkeypatch.setenv("DB_PASSWORD", "plain-enough-words")
    assert "secret-in-source" in assert_warm_is_cold(project, tmp_path / "cold", monkeypatch).out


def hook(command):
    return json.dumps({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}})


# Each path with the texts that it may have. Several change what another file means.
VERSIONS = {
    "x/agents/a.md": [
        agent("a", "tools: [github, search]\nmodel: opus\n"),
        agent("lead", "tools: Read, Agent(b)\nskills: [one]\n"),
        "---\nname: broken\n",
    ],
    "x/agents/b.md": [agent("b"), agent("lead", body="Ask x:b.")],
    "y/agents/b.md": [agent("b", body="Another."), agent("b")],
    "x/commands/kit/review.md": ['Run /kit:ship with subagent_type="b".'],
    "x/commands/kit/ship.md": ["Ship $1"],
    "x/commands/ship.md": ["Ship it all.", "Read ${CLAUDE_PLUGIN_ROOT}/docs/steps.md first."],
    "x/docs/steps.md": ["See `../skills/one/notes.md` and `./more.md`.", "Run /kit:ship."],
    "x/skills/one/SKILL.md": [skill("one"), skill("two", body="See `../two/SKILL.md`.")],
    "x/skills/one/notes.md": ["Ask x:b.", "Nothing."],
    "y/skills/two/SKILL.md": [skill("two"), skill("two", "kernel: true\n")],
    "x/rules/style.md": ["Be brief.", "---\napplyTo: '**'\n---\nBe kind."],
    "x/.github/plugin/plugin.json": ["{}"],
    "x/.claude-plugin/plugin.json": ['{"name": "x"}', '{"name": "other"}'],
    "y/.claude-plugin/plugin.json": ['{"name": "y"}'],
    ".gitignore": ["b.md\n", "notes.md\n"],
    "x/hooks/hooks.json": [hook("sh ${CLAUDE_PLUGIN_ROOT}/hooks/go.sh"), hook("sh tools/own.sh")],
    "x/hooks/go.sh": ["echo one", "echo two"],
    "x/.mcp.json": ['{"db": {"command": "db"}}', '{"db": {"command": "db", "args": ["-v"]}}'],
    "y/skills/two/run.py": ["print(1)", 'open("../../data.txt")'],
}
# The same for the project, whose files a build reads too.
OWN_VERSIONS = {
    "models.json": ['{"omp": {"reasoning": "a/one"}}', '{"omp": {"reasoning": "a/two"}}'],
    "AGENTS.md": ["Ours.", "@CLAUDE.md", ""],
    "CLAUDE.md": ["Ours.", "Claude's.", "@docs/more.md"],
    "docs/more.md": ["@../WORKSPACE.md", "More."],
    "WORKSPACE.md": ["@AGENTS.md", "Ours."],
    "tools/own.sh": ["true"],
    ".omp/config.yml": ["disabledProviders: [agents-md]", "theme: dark"],
    ".omp/agents/b.md": [agent("b", body="Mine.")],
    ".omp/agents/mine.md": [agent("lead", body="Mine.")],
    ".omp/prompts/sub/ship.md": ["Mine."],
    ".omp/extensions/aiwg-hooks.ts": ["// mine"],
    ".claude/agents/own.md": [agent("own"), agent("b")],
    ".claude/settings.json": ['{"permissions": {"deny": ["Bash(rm:*)"]}}', "{}"],
    ".claude/settings.local.json": ['{"permissions": {"deny": ["Bash(dd:*)"]}}', "{}"],
    ".aiwg/addons/own/agents/local.md": [agent("local")],
}
COMMANDS = [
    "refresh",
    "deploy omp --reasoning-model @slow",
    "deploy omp --reasoning-model @smol",
    "deploy omp --skills hidden",
    "deploy omp --skills none",
    "deploy omp --skills listed",
    "deploy omp --exclude agent/b",
    "deploy omp --prefer y",
    "use all",
    "refresh",
    "add .",
    "deploy omp x --allow-hooks --allow-mcp",
    "deploy omp --policy guard",
]


@pytest.mark.parametrize("seed", range(8 * EFFORT))
def test_a_warm_cache_gives_the_plan_that_a_cold_one_gives(
    project, library, tmp_path, monkeypatch, seed
):
    monkeypatch.setattr(inputs, "FINE_TICK", 0)  # so the sleep below need only be one real tick
    choose = random.Random(seed)
    library.write({path: texts[0] for path, texts in VERSIONS.items() if "/." not in f"/{path}"})
    library.git("init")
    project.aiwg("add", library)
    for _ in range(16):
        folder, versions = choose.choice([(library, VERSIONS), (project, OWN_VERSIONS)])
        path = choose.choice(list(versions))
        if choose.random() < 0.3:
            project.aiwg(*choose.choice(COMMANDS).split(), code=None)
        elif folder.has(path) and choose.random() < 0.3:
            (folder / path).unlink()
        else:
            folder.write({path: choose.choice(versions[path])})
        time.sleep(0.012)
        assert_warm_is_cold(project, tmp_path / "cold", monkeypatch)


def trace_of_the_outside(monkeypatch):
    """Fills with each path and variable that is looked at, unless a recorded question does that."""
    paths, variables = set(), set()

    def is_exempt():
        frame = sys._getframe(2)
        while frame:
            module = frame.f_globals.get("__name__", "")
            # The files that git reads are watched, and the cache has a stamp of the program.
            if module.startswith(("aiwg_omp.system.inputs", "aiwg_omp.system.git", "importlib")):
                return True
            frame = frame.f_back
        return False

    def tracing(function, seen):
        def traced(first, *rest, **options):
            if isinstance(first, str) and not is_exempt():
                seen.add(first)
            return function(first, *rest, **options)

        return traced

    for name in ("stat", "lstat", "open", "scandir", "listdir", "readlink"):
        monkeypatch.setattr(os, name, tracing(getattr(os, name), paths))
    monkeypatch.setattr(builtins, "open", tracing(open, paths))
    lookup = type(os.environ).__getitem__
    monkeypatch.setattr(
        type(os.environ),
        "__getitem__",
        lambda environ, name: tracing(partial(lookup, environ), variables)(name),
    )
    return paths, variables


def test_a_build_looks_at_nothing_that_it_does_not_record(project, library, monkeypatch):
    library.write({path: texts[0] for path, texts in VERSIONS.items()})
    library.git("init")
    own = {path: texts[0] for path, texts in OWN_VERSIONS.items() if not path.startswith(".omp/e")}
    project.write(own | {".claude/settings.local.json": "{}"})
    project.git("init")
    project.aiwg("add", library, "--allow-hooks", "--allow-mcp")
    project.aiwg("add", ".")
    scope = project_scope(str(project))
    plan, stored = refresh_plan(scope), read_config(scope, cache_for(scope))

    with monkeypatch.context() as patch:
        paths, variables = trace_of_the_outside(patch)
        build, _ = build_for(Request(), stored, plan.project, cache_for(scope, fresh=True))

    stamps, answers = build.inputs
    assert build.code.hooks and build.code.server_lines and build.policy
    assert str(library / "x/agents/a.md") in paths
    asked = {
        os.path.normpath(each) for each in (*stamps, *(key[2][0] for key in answers if key[2]))
    }
    # To resolve a path is to look at the folders above it.
    known = asked | {str(above) for each in asked for above in Path(each).parents}
    program = (os.path.dirname(compiling.__file__).removesuffix("build"), TEMPLATES)
    assert {p for p in map(os.path.normpath, paths) if not p.startswith(program)} - known == set()
    assert variables - asked - {"AIWG_CACHE_DIR", "XDG_CACHE_HOME", "HOME"} == set()
