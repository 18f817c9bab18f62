import os

import pytest

from aiwg_omp.sources import tree
from tests.support.folders import agent, skill


@pytest.fixture
def secret(tmp_path):
    path = tmp_path / "outside/secret.md"
    path.parent.mkdir()
    path.write_text(agent("secret", body="TOP SECRET"))
    return path


@pytest.mark.parametrize(
    "link", ["agents/secret.md", "skills/pack/references/key.md", "skills/linked", "prompts"]
)
def test_a_link_out_of_the_source_is_refused_and_the_rest_deploys(project, stocked, secret, link):
    (stocked / link).symlink_to(secret if link.endswith(".md") else secret.parent)
    result = project.deploy(stocked, "--copy-all", code=1)
    assert link in result.err
    assert "a link that leaves the source" in result.err
    assert project.names(".omp/agents") == ["helper"]
    assert not any(b"TOP SECRET" in (content or b"") for content in project.tree().values())


def test_a_linked_bundle_is_refused_and_keeps_what_it_deployed(project, library, tmp_path):
    addons = "agentic/code/addons"
    library.write({f"{addons}/{name}/agents/{name}.md": agent(name) for name in "ab"})
    project.deploy(library)
    (library / addons / "b").rename(tmp_path / "b")
    (library / addons / "b").symlink_to(tmp_path / "b")
    assert f"{addons}/b" in project.aiwg("refresh", code=1).err
    assert project.names(".omp/agents") == ["a", "b"]


@pytest.mark.parametrize("path", ["agents/pipe.md", "skills/pack/pipe"])
def test_a_special_file_is_refused_without_being_opened(project, stocked, path):
    os.mkfifo(stocked / path)
    assert "not a regular file" in project.deploy(stocked, code=1).err


@pytest.mark.parametrize(
    "path",
    ["agents/con.md", "rules/a:b.md", "rules/a\\..\\up.md", "skills/pack/dir./x", "rules/a\nb.md"],
)
def test_a_name_that_is_illegal_on_windows_is_refused(project, stocked, path):
    stocked.write({path: "text\n"})
    assert "not a legal file name" in project.deploy(stocked, code=1).err


def test_a_declared_name_cannot_climb(project, library):
    library.write({"agents/a.md": agent("../../x"), "skills/s/SKILL.md": skill("../../y")})
    project.deploy(library, "--copy-all")
    assert project.names(".omp/agents") == ["a"]
    assert "s" in project.names(".agents/skills")


def test_a_sources_own_receipts_are_not_copied(project, stocked):
    stocked.write({"skills/pack/.aiwg-manifest.json": "{", "skills/pack/.AIWG-manifest.JSON": "{"})
    project.deploy(stocked)
    assert project.aiwg("status", "--check").err == ""
    assert not project.has(".agents/skills/pack/.AIWG-manifest.JSON")


def test_real_sizes_pass_and_larger_ones_are_refused(project, stocked):
    big = {"skills/pack/SKILL.md": skill("pack", "kernel: true\n", "word " * 70_000)}
    stocked.write(big | {"skills/pack/font.bin": bytes(range(256)) * 10_000})
    project.deploy(stocked)
    assert (project / ".agents/skills/pack/font.bin").stat().st_size == 2_560_000
    os.truncate(stocked / "skills/pack/font.bin", 10 * 2**30)
    assert "font.bin: larger than 32 MiB" in project.aiwg("refresh", code=1).err


def test_too_deep_and_too_many_are_refused(project, stocked, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(tree, "MAX_ENTRIES", 5)
        assert "more than 5 files" in project.deploy(stocked, code=1).err
    stocked.write({"d/" * 40 + "x.md": ""})
    assert "nested more than 32 deep" in project.deploy(stocked, code=1).err
    assert project.tree() == {}


def test_hidden_characters_are_reported_but_emoji_are_not(project, library):
    library.write({"rules/a.md": "Be nice\u200f\u2066\n", "rules/b.md": "👨\u200d👩 ok\n"})
    diagnostics = project.deploy(library, "--json").json["diagnostics"]
    assert [(d["subject"], d["detail"]) for d in diagnostics] == [("rule/a", "U+200F, U+2066")]


def test_source_text_reaches_the_terminal_without_escape_codes(project, library):
    library.write({"agents/a.md": agent("a", 'tools: "Evil\\e]0;title\\a"\n')})
    err = project.deploy(library, "-v").err
    assert "Evil\\x1b" in err
    assert "\x1b" not in err


def test_extensions_deploy_only_when_allowed(project, library):
    files = ("one.ts", "two/index.ts", "two/util.ts", "aiwg-bridge.ts")
    library.write({f".omp/extensions/{name}": "// theirs\n" for name in files})
    assert "--allow-extensions" in project.deploy(library).err
    assert project.names(".omp/extensions") == ["aiwg-bridge.ts"]
    project.deploy(library, "--allow-extensions")
    assert project.names(".omp/extensions") == ["aiwg-bridge.ts", "one.ts", "two"]
    assert project.read(".omp/extensions/two/util.ts") == "// theirs\n"
    assert "theirs" not in project.read(".omp/extensions/aiwg-bridge.ts")


def test_allowing_one_sources_extensions_allows_no_other(project, library, tmp_path):
    other = type(library)(tmp_path / "other").write({".omp/extensions/b.ts": ""})
    project.deploy(library.write({".omp/extensions/a.ts": ""}), "--allow-extensions")
    project.deploy(other)
    assert project.names(".omp/extensions") == ["a.ts", "aiwg-bridge.ts"]
