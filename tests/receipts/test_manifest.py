"""What a receipt holds, and receipts that two git branches both changed."""

import json
import subprocess

import pytest

from tests.support.deployments import (
    AGENT_RECEIPTS,
    HELPER,
    edit,
    helper_source,
    receipt,
    refused,
    sha256,
    states,
)
from tests.support.folders import Folder, agent


def test_a_receipt_is_sorted_and_the_same_on_any_machine(project, stocked, tmp_path):
    other = Folder(tmp_path / "other")
    stocked.write({"agents/early.md": agent("early")})
    project.deploy(stocked, "--only", "helper")
    project.deploy(stocked, "--only", "early")
    other.deploy(stocked)
    text = project.read(AGENT_RECEIPTS)
    assert text == other.read(AGENT_RECEIPTS)
    assert text == json.dumps(json.loads(text), indent=2, sort_keys=True) + "\n"
    assert receipt(project, HELPER) == {
        "bundle": "library",
        "hash": f"sha256:{sha256(project.read(HELPER))}",
        "provider": "omp",
        "source": "agents/helper.md",
        "sourceHash": f"sha256:{sha256(stocked.read('agents/helper.md'))}",
        "transformation": "omp-agents",
    }


def conflicts_after(project, first, second, style="merge"):
    """Make a change on each of two branches, and merge them."""
    project.commit()
    project.git("branch", "other")
    first()
    project.commit()
    project.git("switch", "other")
    second()
    project.commit()
    with pytest.raises(subprocess.CalledProcessError):
        project.git("-c", f"merge.conflictStyle={style}", "merge", "main")
    return project.git("diff", "--name-only", "--diff-filter=U").split()


@pytest.mark.parametrize(("style", "staged"), [("merge", False), ("merge", True), ("diff3", True)])
def test_merge_joins_receipts_that_two_branches_changed(project, style, staged):
    def add(name):
        project.write({f"library/agents/{name}.md": agent(name)}).aiwg("refresh")
        edit(project, f".omp/agents/{name}.md", "Do the", "Do my" if name == "left" else "Do the")

    Folder(project / "library").write(helper_source())
    project.deploy("library")
    conflicts = conflicts_after(project, lambda: add("left"), lambda: add("right"), style)
    assert conflicts == [AGENT_RECEIPTS]
    if staged:  # then only the markers tell the two sides
        project.git("add", "--all")
    assert "run `aiwg merge`" in refused(project, "refresh")
    assert f"joined both sides of {AGENT_RECEIPTS}" in project.aiwg("merge").out
    assert states(project) == {".omp/agents/left.md": "edited"}
    project.aiwg("remove", "omp")
    assert project.names(".omp/agents") == ["left"]


def test_a_file_that_both_branches_updated_is_recognised_again(project):
    def update(**lines):
        library.write(helper_source(**lines))
        project.aiwg("refresh")

    library = Folder(project / "library").write(helper_source())
    project.deploy("library")
    conflicts = conflicts_after(project, lambda: update(first="a"), lambda: update(last="b"))
    assert conflicts == [AGENT_RECEIPTS]
    project.aiwg("merge")
    project.aiwg("refresh")
    assert states(project) == {}
    assert project.read(HELPER).endswith("a\ntwo\nthree\nfour\nb\n")


def test_server_receipts_are_joined_where_nothing_else_is_deployed(project):
    for name in ("left", "right"):
        project.aiwg("mcp", "add", name, "--command", name)
    conflicts_after(
        project,
        lambda: project.aiwg("mcp", "inject", "left"),
        lambda: project.aiwg("mcp", "inject", "right"),
    )
    both = {name: {"type": "stdio", "command": name} for name in ("left", "right")}
    project.write({".omp/mcp.json": json.dumps({"mcpServers": both})})
    assert "run `aiwg merge`" in refused(project, "mcp", "list")
    project.aiwg("merge")
    project.aiwg("mcp", "uninject")
    assert project.tree() == {}
