"""An MCP server belongs to a bundle, or else to `aiwg mcp`."""

import json

import pytest

from aiwg_omp.build.model import Output
from aiwg_omp.deploy.locking import plan_and_apply
from aiwg_omp.deploy.observer import Observer
from aiwg_omp.deploy.plan import Plan, steps_for, with_placement
from aiwg_omp.deploy.survey import survey_scope
from aiwg_omp.omp.scope import project_scope
from aiwg_omp.receipts.paths import entry_bytes, server_path
from aiwg_omp.system.files import digest

RECEIPTS = ".omp/mcp.json.aiwg-ownership.json"


def bring_with_bundle(project, name):
    scope = project_scope(str(project))
    observer, path = Observer(survey_scope(scope)), server_path(scope, name)
    content = entry_bytes({"command": "bundled"})
    server = Output({"hash": digest(content), "bundle": "library"}, content)
    steps = steps_for(observer, {path: with_placement(observer, path, server)}, ())
    return plan_and_apply(scope, lambda: Plan(observer, steps))


def commands(project):
    servers = json.loads(project.read(".omp/mcp.json"))["mcpServers"]
    return {name: server["command"] for name, server in servers.items()}


@pytest.fixture
def both(deployed):
    deployed.aiwg("mcp", "add", "notes", "--command", "typed")
    deployed.aiwg("mcp", "inject")
    bring_with_bundle(deployed, "docs")
    return deployed


def test_the_owner_stands_beside_the_keys_that_aiwg_reads(both):
    receipts = json.loads(both.read(RECEIPTS))
    assert (list(receipts["servers"]), receipts["owners"]) == (
        ["docs", "notes"],
        {"docs": "library"},
    )


@pytest.mark.parametrize("command", ["refresh", "remove library"])
def test_a_deployment_removes_only_the_servers_of_bundles(both, command):
    both.aiwg(*command.split())
    assert commands(both) == {"notes": "typed"}
    assert "owners" not in json.loads(both.read(RECEIPTS))


def test_neither_side_takes_or_removes_the_server_of_the_other(both):
    assert bring_with_bundle(both, "notes").steps[0].reason == "it belongs to `aiwg mcp`"
    both.aiwg("mcp", "add", "docs", "--command", "typed")
    both.aiwg("mcp", "inject", "docs", code=None)
    assert commands(both) == {"notes": "typed", "docs": "bundled"}
    both.aiwg("mcp", "uninject")
    assert commands(both) == {"docs": "bundled"}
