"""`aiwg mcp`: each server entry is owned on its own."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aiwg_omp.deploy.entries.server import addition, with_servers
from aiwg_omp.receipts.paths import entry_bytes
from tests.support.deployments import EFFORT, actions, edit, refused, sha256, stamps
from tests.support.folders import Folder
from tests.support.plugins import plugin

MCP = ".omp/mcp.json"
RECEIPTS = ".omp/mcp.json.aiwg-ownership.json"
NOTES = {"type": "stdio", "command": "notes", "args": ["a", "b"], "env": {"KEY": "${NOTES_KEY}"}}
THEIRS = '{\r\n\t"mcpServers": {"own": {"command": "x"}},\r\n\t"disabledServers": [ ]\r\n}'


@pytest.fixture(autouse=True)
def registered(project):
    options = ["--command", "notes", "--args", "a,b", "--env", "KEY=${NOTES_KEY}"]
    project.aiwg("mcp", "add", "notes", *options)


def servers(folder, path=MCP):
    return json.loads(folder.read(path))["mcpServers"]


def listed(project):
    rows = project.aiwg("mcp", "list", "--json").json["servers"]
    return {row["name"]: row["state"] for row in rows}


def test_an_entry_and_its_receipt_have_aiwgs_format(project):
    project.aiwg("mcp", "inject", "--provider", "omp", "--servers", "notes")
    assert servers(project) == {"notes": NOTES}
    assert (project / MCP).stat().st_mode & 0o777 == 0o600
    receipts = json.loads(project.read(RECEIPTS))
    assert receipts["schema"] == "aiwg.omp-mcp-ownership.v1"
    assert receipts["servers"] == {"notes": sha256(json.dumps(NOTES, separators=(",", ":")))}


@pytest.mark.parametrize("files", [{}, {MCP: "{}"}, {MCP: THEIRS}])
@pytest.mark.parametrize("undo", [["mcp", "uninject"], ["remove", "omp"]])
def test_inject_then_undo_gives_back_the_tree(project, files, undo):
    before = project.write(files).tree()
    preview = actions(project.aiwg("mcp", "inject", "--dry-run", "--json"))
    assert project.tree() == before
    assert actions(project.aiwg("mcp", "inject", "--json")) == preview == {f"{MCP}#notes": "create"}
    written = stamps(project)
    project.aiwg("mcp", "inject")
    assert stamps(project) == written
    project.aiwg(*undo)
    assert project.tree() == before


def test_an_entry_goes_through_every_state(project):
    assert listed(project) == {"notes": "not injected"}
    project.aiwg("mcp", "inject")
    assert listed(project) == {"notes": "current"}
    project.aiwg("mcp", "add", "notes", "--command", "newer")
    assert listed(project) == {"notes": "outdated"}
    (project / MCP).unlink()
    assert listed(project) == {"notes": "missing"}
    project.aiwg("mcp", "inject")
    assert servers(project)["notes"]["command"] == "newer"
    project.aiwg("mcp", "remove", "notes")
    assert listed(project) == {"notes": "injected, but not registered"}
    project.aiwg("mcp", "uninject", "notes")
    assert (listed(project), project.tree()) == ({}, {})


def test_edited_and_unowned_entries_are_kept_while_the_others_go(project, stocked):
    for name in ("own", "plain"):
        project.aiwg("mcp", "add", name, "--command", name)
    project.write({MCP: THEIRS}).aiwg("mcp", "inject")
    edit(project, MCP, '"a"', '"mine"')
    project.deploy(stocked)
    assert listed(project) == {"notes": "edited", "own": "blocked", "plain": "current"}
    project.aiwg("mcp", "inject")
    project.aiwg("mcp", "uninject", "notes", "own")
    project.aiwg("remove", "omp")
    assert servers(project) == {"own": {"command": "x"}, "notes": NOTES | {"args": ["mine", "b"]}}
    assert list(project.tree()) == [".omp", MCP]


def test_user_scope_writes_the_active_profile(project, home, monkeypatch):
    monkeypatch.setenv("OMP_PROFILE", "work")
    project.aiwg("mcp", "inject", "--scope", "user")
    assert servers(Folder(home), ".omp/profiles/work/agent/mcp.json") == {"notes": NOTES}
    project.aiwg("mcp", "uninject", "--scope", "user")
    assert (project.tree(), (home / ".omp").exists()) == ({}, False)


def test_no_secret_reaches_the_output_a_receipt_or_the_data_folder(project, home, stocked):
    results = [project.deploy(stocked)]
    for command in (
        "mcp add a --command run --arg --key=hunter2 --env KEY=hunter2",
        "mcp add b --url https://example.com/?key=hunter2 --header Authorization=hunter2",
        "mcp add c --command run --env hunter2",
        "mcp add d --url https://example.com --header Authorization=Bearer hunter2",
        "mcp inject",
        "mcp inject a --public hunter2",
        "mcp inject a --public args.1 --public env.KEY",
        "mcp list",
        "status",
        "diff",
    ):
        results += [project.aiwg(*command.split(), flag, code=None) for flag in ("-v", "--json")]
    files = Folder(home).tree() | project.tree()
    holders = {path for path, content in files.items() if b"hunter2" in (content or b"")}
    assert holders == {".aiwg/mcp-servers.json", MCP}
    assert (home / ".aiwg/mcp-servers.json").stat().st_mode & 0o777 == 0o600
    project.write({MCP: project.read(MCP) + "hunter2"})
    results.append(project.aiwg("mcp", "inject", "--json", code=1))
    assert "hunter2" not in repr(results)


@pytest.mark.parametrize(
    "text", ["", "[]", '{"mcpServers": []}', b"\xff", "[" * 100_000], ids=range(5)
)
def test_a_damaged_file_is_refused(project, text):
    assert MCP in refused(project.write({MCP: text}), "mcp", "inject")


def test_a_mistyped_name_or_a_mixed_definition_is_an_error(project):
    for command in ("inject", "uninject", "remove"):
        assert "did you mean notes?" in refused(project, "mcp", command, "ntes")
    project.aiwg("mcp", "add", "x", code=2)
    project.aiwg("mcp", "add", "x", "--command", "two", "words", code=2)
    project.aiwg("mcp", "add", "x", "--command", "c", "--url", "https://example.com", code=2)
    project.aiwg("mcp", "add", "x", "--command", "c", "--dry-run")
    assert list(listed(project)) == ["notes"]


words = st.text('a"\\{},: é\u2028', max_size=3)
values = st.recursive(
    st.none() | st.integers() | words,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(words, inner, max_size=2),
    max_leaves=3,
)
objects = st.dictionaries(words, values, max_size=2)


@st.composite
def documents(draw):
    """JSON objects, with any white space wherever it is allowed."""

    def space():
        return draw(st.sampled_from(["", "", " ", "\n", "\n  ", "\r\n", "\r\n\t", "\r"]))

    def spelled(value):
        if not isinstance(value, dict):
            return json.dumps(value, ensure_ascii=False)
        members = (
            f"{space()}{spelled(key)}{space()}:{space()}{spelled(item)}{space()}"
            for key, item in value.items()
        )
        return "{" + (",".join(members) or space()) + "}"

    ours = draw(st.fixed_dictionaries({}, optional={"mcpServers": objects}))
    text = spelled(draw(objects) | ours | draw(objects))
    return (draw(st.sampled_from(["", "\ufeff"])) + space() + text + space()).encode()


def test_any_json_file_keeps_its_bytes_around_our_entries():
    @settings(max_examples=60 * EFFORT, derandomize=True, deadline=None)
    @given(documents(), objects, st.permutations(["first", "second", "third"]))
    def check(content, entry, order):
        added, document = addition(content), json.loads(content)
        text = with_servers(content, dict.fromkeys(sorted(order), b"{}"), added)
        text = with_servers(text, {"second": entry_bytes(entry)}, added)
        ours = {"first": {}, "second": entry, "third": {}}
        assert json.loads(text) == document | {"mcpServers": document.get("mcpServers", {}) | ours}
        for name in order:
            text = with_servers(text, {name: None}, added)
        assert text == content

        # Several changes at once give the bytes that they give one by one.
        for name in order:
            text = with_servers(text, {name: b"{}"}, added)
        assert text == with_servers(content, dict.fromkeys(order, b"{}"), added)
        assert with_servers(text, dict.fromkeys(order), added) == content
        fewer = with_servers(with_servers(text, {"first": None}, added), {"third": None}, added)
        assert with_servers(text, {"first": None, "third": None}, added) == fewer

    check()


def test_the_work_grows_no_faster_than_the_number_of_servers(tmp_path, monkeypatch):
    decoded = []
    decode = json.JSONDecoder.raw_decode

    def counting(self, text, idx=0):
        value, end = decode(self, text, idx)
        decoded.append(end - idx)
        return value, end

    def work(count):
        servers = {f"s{number}": {"command": "run"} for number in range(count)}
        library = Folder(tmp_path / f"library-{count}").write(plugin(**servers))
        project = Folder(tmp_path / f"project-{count}")
        decoded.clear()
        for command in (["add", library, "--allow-mcp"], ["refresh"], ["remove", "omp"]):
            project.aiwg(*command)
        return sum(decoded)

    monkeypatch.setattr(json.JSONDecoder, "raw_decode", counting)
    assert work(40) < 5 * work(10)


def test_adding_again_keeps_typed_keys_and_every_argument(project, home):
    typed = {"servers": {"notes": {"command": "old", "cwd": "/data"}}}
    (home / ".aiwg/mcp-servers.json").write_text(json.dumps(typed))
    options = ["--args", "a,b", "--args", "c", "--env", "LEVEL=debug"]
    project.aiwg("mcp", "add", "notes", "--command", "new", *options)
    project.aiwg("mcp", "inject")
    entry = json.loads(project.read(".omp/mcp.json"))["mcpServers"]["notes"]
    assert (entry["command"], entry["args"], entry["cwd"]) == ("new", ["a", "b", "c"], "/data")
