"""An author checks a library before anyone deploys it."""

import json

import pytest

from tests.support.deployments import edit, stamps
from tests.support.folders import Folder, agent, skill
from tests.support.mock_model import Reply

PACK = "skills/pack/SKILL.md"


def found(library, *arguments, code=1):
    findings = library.aiwg("lint", "--json", *arguments, code=code).json["findings"]
    return {(f["path"], f["line"], f["code"]) for f in findings if f["severity"] != "note"}


def test_what_lint_refuses_fails_in_omp_and_works_once_it_passes(project, library, omp):
    steps = "Read skill://pakc first.\n"
    library.write({PACK: skill("pack", body="Take socks.\n"), "commands/go.md": steps})

    def following_the_prompt():
        project.aiwg("add", library)
        address = project.read(".omp/prompts/go.md").split()[-2]
        script = [Reply(tool="read", args={"path": address}), Reply("Done.")]
        return omp.run(project, "/go", script).tool_results[0]

    result = library.aiwg("lint", code=1)
    assert result.out.startswith("commands/go.md:1: error[unknown-name]: ")
    assert "Take socks." not in following_the_prompt()

    edit(library, "commands/go.md", "pakc", "pack")
    assert library.aiwg("lint", "--strict").out == "2 resources checked: 0 errors, 0 warnings.\n"
    assert "Take socks." in following_the_prompt()


def test_each_thing_that_resolves_to_nothing_has_its_file_and_line(library):
    body = (
        "See [the list](references/list.md) and [the map](references/map.md).\n"
        "Run `python ${CLAUDE_SKILL_DIR}/scripts/weigh.py`.\n"
        "Then read skill://pack/references/gone.md\n"
        'See [a form](form.md "With a title").\n'
        "```sh\nbash scripts/zip.sh\n```\n"
    )
    header = "model: sonet\ntools: Read, Task(nobody)\nskills:\n  - pack\n  - unpack\n"
    library.write(
        {
            "agents/lead.md": agent("lead", header),
            "agents/broken.md": b"---\nname: broken\n---\n\xff",
            PACK: skill("pack", body=body),
            "skills/pack/references/list.md": "Socks.\n\nSee [hats](hats.md), and skill://hats\n",
        }
    )
    assert found(library) == {
        ("agents/lead.md", 4, "model-misspelled"),
        ("agents/lead.md", 5, "unknown-name"),
        ("agents/lead.md", 8, "unknown-name"),
        ("agents/broken.md", 4, "unreadable"),
        (PACK, 6, "missing-file"),
        (PACK, 7, "missing-file"),
        (PACK, 8, "missing-file"),
        (PACK, 9, "missing-file"),
        ("skills/pack/references/list.md", 3, "dead-link"),
        ("skills/pack/references/list.md", 3, "unknown-name"),
    }


def test_every_missing_script_is_named_at_its_line(library):
    scripts = [f"${{CLAUDE_PLUGIN_ROOT}}/scripts/s{number}.sh" for number in range(8)]
    library.write({"commands/go.md": "\n".join(scripts)})
    assert found(library) == {("commands/go.md", line, "missing-file") for line in range(1, 9)}


def test_a_hook_whose_script_is_missing_would_not_work(library):
    hook = {"type": "command", "command": 'sh "${CLAUDE_PLUGIN_ROOT}/hooks/stop.sh"'}
    hooks = json.dumps({"hooks": {"Stop": [{"hooks": [hook]}]}}, indent=1)
    library.write({".claude-plugin/plugin.json": '{"name": "kit"}', "hooks/hooks.json": hooks})
    assert found(library) == {("hooks/hooks.json", 8, "missing-file")}
    library.write({"hooks/stop.sh": "true\n"}).aiwg("lint", "--strict")


def test_omps_own_format_is_checked_too(library):
    native = agent("lead", "spawns: [scout, nobody]\n", "Read skill://gone now.\n")
    library.write({".omp/agents/lead.md": native})
    assert found(library) == {(".omp/agents/lead.md", line, "unknown-name") for line in (4, 7)}


def test_samples_and_a_users_choices_are_no_findings(library):
    body = (
        "Link like `[text](other.md)`, or see [the site](https://example.com/a.md).\n"
        "```md\n[guide](docs/guide.md)\n```\n"
        "Use a helper (e.g. `scripts/rotate.py`).\n"
        "```sh\ndocker build .\npython scripts/train.py\n```\n"
        "It writes `scripts/next.md`. Read `scripts/next.md`.\n"
        "On Windows, run `msbuild /t:rebuild /Format:list`.\n"
        "Or `net use /user:me /persistent:no`.\n"
        "Read [the notes](<my%20notes.md#top>) and `scripts/ok.py`.\n"
    )
    hooks = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}}
    library.write(
        {
            ".claude-plugin/plugin.json": '{"name": "kit"}',
            "hooks/hooks.json": json.dumps(hooks),
            ".mcp.json": '{"mcpServers": {"notes": {"command": "notes"}}}',
            "agents/a.md": agent("a", "model: opus\ntools: Read, mcp__other__find\n"),
            "agents/b.md": agent("b", "model: sonnet-4\n"),
            PACK: skill("pack", body=body),
            "skills/pack/my notes.md": "Notes.\n",
            "skills/pack/scripts/ok.py": "",
        }
    )
    assert found(library, "--strict", code=0) == set()


def test_a_clash_is_a_warning_in_any_bundle_and_nothing_is_written_or_fetched(
    library, home, monkeypatch
):
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")  # so that a fetch would fail at once
    elsewhere = {"source": "url", "url": "https://example.com/far.git"}
    plugins = [
        {"name": "one", "source": "./one", "dependencies": ["far"]},
        {"name": "two", "source": "./two"},
        {"name": "far", "source": elsewhere},
    ]
    library.write(
        {
            ".claude-plugin/marketplace.json": json.dumps({"plugins": plugins}),
            "one/agents/tester.md": agent("tester", body="One.\n"),
            "two/agents/tester.md": agent("tester", "maxTurns: 3\n", "Two.\n"),
        }
    )
    before = stamps(library), stamps(Folder(home))
    warnings = {("two/agents/tester.md", 2, "prefixed"), ("two/agents/tester.md", 4, "key-dropped")}
    assert found(library, code=0) == found(library, "--strict") == warnings
    assert (stamps(library), stamps(Folder(home))) == before

    edit(library, ".claude-plugin/marketplace.json", "./two", "./tow")
    assert (".claude-plugin/marketplace.json", 1, "plugin-elsewhere") in found(library)


def test_paths_start_where_the_command_was_typed_and_stay_text(project, library):
    library.write({"agents/a.md": agent("a", "tools: Read, Evil\x1b[2J\n")})
    out = project.aiwg("lint", "../library").out
    assert "../library/agents/a.md:4: warning[tool-omitted]: " in out.replace("\\", "/")
    assert "\x1b" not in out


@pytest.mark.parametrize("path", [".", "absent"])
def test_a_folder_with_nothing_to_check_is_an_error(library, path):
    assert library.aiwg("lint", path, code=1).err.startswith("error: ")


def test_a_link_is_checked_however_it_is_written(library):
    body = (
        "[a](a%20list.md), [b](<a list.md>), [c](./a%20list.md#top) and `[d](in%20code.md)`\n"
        "[e](no%20list.md)\n[f](<no map.md>)\n\n[g]: references/gone.md\n[h]: a%20list.md\n"
        "[i]: https://example.com/a%20b.md\n```\n[j](in%20a%20sample.md)\n```\n"
    )
    library.write({PACK: skill("pack", body=body), "skills/pack/a list.md": "Socks.\n"})
    assert found(library) == {(PACK, line, "missing-file") for line in (7, 8, 10)}


def test_a_marketplace_that_is_not_json_is_a_finding(library):
    marketplace = ".claude-plugin/marketplace.json"
    library.write({PACK: skill("pack"), marketplace: '{\n"plugins": [\n{"name" "kit"}\n]}'})
    assert found(library) == {(marketplace, 3, "marketplace-invalid")}


def test_a_condition_that_omp_cannot_read_is_an_error(library):
    rule = '---\ndescription: Logs\ncondition:\n  - "*.py"\n  - "print("\n---\nUse the logger.\n'
    library.write({"rules/logs.md": rule})
    assert found(library) == {("rules/logs.md", 5, "condition-invalid")}


def test_a_header_that_is_not_yaml_is_a_warning(library):
    library.write({PACK: "---\nname: [pack\ndescription: Packs.\n---\nTake socks.\n"})
    assert {code for _, _, code in found(library, "--strict")} == {"header-repaired"}
