"""The cache, the spool and the second core save work, and change no result."""

import random
import shutil
import tempfile
import time

import pytest

from aiwg_omp.build.references import Resolver
from aiwg_omp.render import cached
from aiwg_omp.system import cache
from aiwg_omp.system.files import digest
from tests.support.deployments import EFFORT
from tests.support.folders import Folder, agent, skill


def counted_calls(monkeypatch, module, name):
    calls, original = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *a, **k: calls.append(a) or original(*a, **k))
    return calls


def test_a_corrupt_cache_is_rebuilt_silently(project, stocked, home):
    time.sleep(0.06)  # a file from the current clock tick is never cached
    project.deploy(stocked)
    (file,) = (home / ".cache/aiwg-omp/results").iterdir()
    known = digest((project / ".omp/agents/helper.md").read_bytes()).encode()
    assert known in file.read_bytes()
    file.write_bytes(file.read_bytes().replace(known, digest(b"other").encode()))
    result = project.aiwg("refresh", "--json")
    assert (result.json["changed"], result.err) == (False, "")
    assert known in file.read_bytes()


def test_what_memory_cannot_hold_waits_in_a_file(project, stocked, tmp_path, monkeypatch):
    renders = counted_calls(monkeypatch, cached, "render_content")
    project.deploy(stocked)
    in_memory = len(renders)
    monkeypatch.setattr(cached, "MEMORY_BYTES", 100)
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
    resolutions = counted_calls(monkeypatch, Resolver, "_resolve")
    for change in changes:
        time.sleep(0.06)
        project.aiwg("refresh")
        resolutions.clear()
        before = project.aiwg("status", "--json", code=None)
        assert not resolutions
        change()
        assert assert_warm_is_cold(project, tmp_path / "cold", monkeypatch) != before


def test_a_server_is_checked_against_the_environment_of_each_run(
    project, library, tmp_path, monkeypatch
):
    server = '{"db": {"command": "db", "args": ["plain-enough-words"]}}'
    library.write({"agents/a.md": agent("a"), ".mcp.json": server})
    project.aiwg("add", library, "--allow-mcp")
    monkeypatch.setenv("DB_PASSWORD", "plain-enough-words")
    assert "secret-in-source" in assert_warm_is_cold(project, tmp_path / "cold", monkeypatch).out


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
]


@pytest.mark.parametrize("seed", range(8 * EFFORT))
def test_a_warm_cache_gives_the_plan_that_a_cold_one_gives(
    project, library, tmp_path, monkeypatch, seed
):
    monkeypatch.setattr(cache, "FINE_TICK", 0)  # so the sleep below need only be one real tick
    choose = random.Random(seed)
    library.write({path: texts[0] for path, texts in VERSIONS.items() if "/." not in f"/{path}"})
    library.git("init")
    project.aiwg("add", library)
    for _ in range(12):
        path = choose.choice(list(VERSIONS))
        if choose.random() < 0.25:
            project.aiwg(*choose.choice(COMMANDS).split(), code=None)
        elif library.has(path) and choose.random() < 0.3:
            (library / path).unlink()
        else:
            library.write({path: choose.choice(VERSIONS[path])})
        time.sleep(0.012)
        assert_warm_is_cold(project, tmp_path / "cold", monkeypatch)
