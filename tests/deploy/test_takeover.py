"""A deployment in the receipt format of AIWG's own `omp` provider."""

import json

import pytest

from tests.support.deployments import (
    CONTEXT,
    END,
    HELPER,
    PACK,
    START,
    receipt,
    refused,
    sha256,
    states,
)

BLOCK = f"{START}\n@../WORKSPACE.md\n@../AIWG.md\n{END}"
SERVER = '{"type":"stdio","command":"notes"}'
FILES = {
    HELPER: "AIWG's helper\n",
    ".omp/agents/retired.md": "AIWG's retired agent\n",
    ".omp/rules/style.md": "AIWG's rule\n",
    ".omp/RULES-BOUND.md": "AIWG's index\n",
    ".omp/extensions/aiwg-bridge.ts": "// AIWG's bridge\n",
    f"{PACK}/SKILL.md": "AIWG's skill\n",
    f"{PACK}/references/list.md": "socks\n",
}
# What AIWG keeps no receipt for, and what the operator wrote.
LEFT = {
    "AIWG.md": b"<!-- aiwg-managed -->\n",
    "WORKSPACE.md": b"<!-- aiwg-managed -->\n",
    CONTEXT: b"mine\n",
    ".omp/rules/style.md": b"my rule\n",
    ".omp/mcp.json": b'{"mcpServers":{}}',
}


@pytest.fixture
def inherited(project):
    block = {"blockHash": f"sha256:{sha256(BLOCK)}", "source": "omp-bootstrap", "provider": "omp"}
    manifests = {
        ".omp": {"managed": {"AGENTS.md": block | {"transformation": "managed-block"}}},
        ".omp/rules": {"managed": {}, "ruleSources": {"style.md": "/opt/aiwg/rules/style.md"}},
    }
    for path, text in FILES.items():
        folder, _, name = path.rpartition("/")
        manifests.setdefault(folder, {"managed": {}})["managed"][name] = {
            "hash": f"sha256:{sha256(text)}",
            "source": f"/opt/aiwg/{path.partition('/')[2]}",
            "provider": "omp",
            "version": "unknown",
            "transformation": "identity",
        }
    for folder, manifest in manifests.items():
        project.write({f"{folder}/.aiwg-manifest.json": json.dumps(manifest, indent=2) + "\n"})
    servers = {"schema": "aiwg.omp-mcp-ownership.v1", "servers": {"notes": sha256(SERVER)}}
    return project.write(FILES | LEFT).write(
        {
            CONTEXT: f"mine\n\n{BLOCK}\n",
            ".omp/mcp.json": f'{{"mcpServers":{{"notes":{SERVER}}}}}',
            ".omp/mcp.json.aiwg-ownership.json": json.dumps(servers),
        }
    )


def test_it_is_removed_without_a_source(inherited):
    inherited.aiwg("remove", "omp")
    assert inherited.tree() == LEFT | {".omp": None, ".omp/rules": None}


def test_it_is_taken_over_with_a_source_and_then_removed(inherited, stocked):
    assert "--source" in refused(inherited, "refresh")
    assert "--source" in refused(inherited, "deploy", "omp")
    inherited.deploy(stocked)
    assert inherited.header(HELPER)["name"] == "helper"
    assert inherited.names(".omp/agents") == ["helper"]
    assert receipt(inherited, f"{PACK}/references/list.md")["bundle"] == "library"
    assert states(inherited) == {".omp/rules/style.md": "edited-and-outdated", "AIWG.md": "blocked"}
    inherited.aiwg("remove", "omp")
    assert inherited.tree() == LEFT | {".omp": None, ".omp/rules": None}


def test_a_server_that_aiwg_injected_is_current(inherited):
    inherited.aiwg("mcp", "add", "notes", "--command", "notes")
    assert not inherited.aiwg("mcp", "inject", "--json").json["changed"]
