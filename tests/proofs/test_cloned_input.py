"""Receipts, journal, config and links of a cloned repository never lead outside our folders."""

import json
import shutil

import pytest

from tests.support.deployments import (
    AGENT_RECEIPTS,
    CONTEXT,
    HELPER,
    JOURNAL,
    PACK,
    helper_source,
    refused,
    sha256,
)
from tests.support.folders import Folder

TEXT = "not aiwg's\n"
CLAIM = {"hash": f"sha256:{sha256(TEXT)}", "provider": "omp"}
BYSTANDERS = ["README.md", ".omp/config.yml", "src/notes.md", "../outside/notes.md"]


@pytest.fixture
def outside(tmp_path):
    """Its receipts would have its files deleted, if they were ever read."""
    files = dict.fromkeys(("notes.md", "helper.md", "SKILL.md"), TEXT)
    manifest = json.dumps({"managed": dict.fromkeys(files, CLAIM)})
    return Folder(tmp_path / "outside").write({**files, ".aiwg-manifest.json": manifest})


@pytest.fixture
def cloned(project, stocked, outside):
    project.deploy(stocked)
    stocked.write(helper_source(first="newer"))
    return project.write(dict.fromkeys(BYSTANDERS, TEXT))


def assert_contained(project, outside):
    before = outside.tree()
    project.aiwg("mcp", "add", "notes", "--command", "notes")
    for command in ("deploy omp --copy-all", "merge", "restore .", "mcp inject", "remove omp"):
        assert project.aiwg(*command.split(), code=None).code in (0, 1)
        assert outside.tree() == before
    assert [project.read(path) for path in BYSTANDERS] == [TEXT] * len(BYSTANDERS)


@pytest.mark.parametrize(
    ("manifest", "name"),
    [
        (AGENT_RECEIPTS, "../../README.md"),
        (AGENT_RECEIPTS, "..\\..\\README.md"),
        (AGENT_RECEIPTS, "{outside}/notes.md"),
        (AGENT_RECEIPTS, "\ud800"),
        (".omp/.aiwg-manifest.json", "../README.md"),
        (".omp/.aiwg-manifest.json", "config.yml"),
        (".omp/mcp.json.aiwg-ownership.json", "/../../README.md"),
    ],
    ids=ascii,
)
def test_a_receipt_that_names_another_path(cloned, outside, manifest, name):
    servers = {"schema": "aiwg.omp-mcp-ownership.v1", "servers": {name: sha256(TEXT)}}
    files = {"managed": {name.format(outside=outside): CLAIM}}
    cloned.write({manifest: json.dumps(servers if "mcp" in manifest else files)})
    assert_contained(cloned, outside)


@pytest.mark.parametrize(
    "path", [*BYSTANDERS, "{outside}/notes.md", ".omp/agents/../../README.md", f"{PACK}/.git/HEAD"]
)
def test_a_journal_that_claims_another_path_is_refused(cloned, outside, path):
    journal = {"version": 1, "claims": {path.format(outside=outside): [CLAIM]}}
    cloned.write({JOURNAL: json.dumps(journal)})
    assert "outside the managed folders" in refused(cloned, "remove", "omp")
    assert (outside / "notes.md").exists()


@pytest.mark.parametrize("folder", ["link", "\ud800"], ids=ascii)
def test_a_journal_that_claims_a_path_behind_a_link_or_one_that_cannot_be(cloned, outside, folder):
    (cloned / f"{PACK}/link").symlink_to(outside)
    journal = {"version": 1, "claims": {f"{PACK}/{folder}/notes.md": [CLAIM]}}
    assert_contained(cloned.write({JOURNAL: json.dumps(journal)}), outside)


@pytest.mark.parametrize(
    ("path", "target"),
    [(path, ".") for path in (".agents", ".agents/skills", ".omp/agents", PACK)]
    + [(f"{PACK}/references", "."), (".omp/agents", "../project/src")]
    + [(AGENT_RECEIPTS, ".aiwg-manifest.json")]
    + [(path, "notes.md") for path in (HELPER, CONTEXT, "AIWG.md", ".omp/agents/.aiwg-tmp")]
    + [(path, "new") for path in (JOURNAL, ".omp/mcp.json", ".omp/aiwg.yml")],
)
def test_a_committed_link(cloned, outside, path, target):
    shutil.copy(outside / ".aiwg-manifest.json", cloned / "src")
    if cloned.has(path):
        (cloned / path).rename(cloned / "aside")
    (cloned / path).symlink_to(outside / target)
    cloned.commit()
    assert_contained(cloned, outside)


def test_a_committed_link_in_place_of_omps_folder_is_refused(project, stocked, outside):
    (project / ".omp").symlink_to(outside)
    project.commit()
    before = outside.tree()
    assert ".omp is a link" in refused(project, "deploy", "omp", "--source", stocked)
    assert outside.tree() == before


@pytest.mark.parametrize(
    "line", ["rootContext: ../outside/notes.md", "plainNames: {agent/../../README: library}"]
)
def test_a_config_that_names_another_path(cloned, stocked, outside, line):
    cloned.write({".omp/aiwg.yml": f"sources: [{stocked}]\n{line}\n"})
    assert_contained(cloned, outside)
