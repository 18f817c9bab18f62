"""The doctor finds a formatter that would rewrite deployed files, and its lines stop that."""

import json

import pytest

from tests.doctor.examining import doctor, findings_of
from tests.support.folders import Folder

HOOKS = ".pre-commit-config.yaml"


def hooks(hook):
    return {HOOKS: f"repos:\n- repo: local\n  hooks:\n  - {hook}\n"}


def advice(project):
    """The tool, the file that the hint names, and its lines."""
    [finding] = findings_of(project)
    assert finding["code"] == "formatter"
    first, *lines = finding["fix"].split("\n  ")
    return finding["subject"], first.removeprefix("in ").partition(", ")[0], "\n".join(lines)


def with_lines(name, text, lines):
    if name.endswith((".json", ".jsonc")):
        return text.replace("{", f"{{{lines},", 1)
    return f"{text}\n{lines}\n"


@pytest.fixture(autouse=True)
def source(stocked, fake_omp):
    return stocked.write({"skills/pack/scripts/run.py": "print( 1 )\n"})


@pytest.mark.parametrize(
    ("tool", "files"),
    [
        ("prettier", {".prettierrc": "{}"}),
        ("prettier", {"prettier.config.mjs": "", ".prettierignore": "dist\n.omp/agents\n"}),
        ("prettier", {"package.json": '\ufeff{"devDependencies": {"prettier": "3"}}'}),
        ("prettier", {"package.json": '{"scripts": {"fmt": "npx prettier --write ."}}'}),
        ("biome", {"biome.jsonc": '{"linter": {}, // "ours"\n}'}),
        ("biome", {"biome.json": '{"$schema": "https://biomejs.dev/schemas/1.9.4/schema.json"}'}),
        ("dprint", {"dprint.json": '{"plugins": ["markdown-0.17.wasm"]}'}),
        ("markdownlint", {".markdownlint.json": "{}"}),
        ("markdownlint-cli2", {".markdownlint-cli2.yaml": "fix: true"}),
        ("ruff", {"pyproject.toml": "[tool.ruff]"}),
        ("black", {"pyproject.toml": "[tool.black]"}),
        ("pre-commit", hooks("id: trailing-whitespace")),
        ("pre-commit", hooks("{id: format, entry: npx prettier --write, exclude: '^.omp/'}")),
    ],
)
def test_a_formatter_is_found_until_the_printed_lines_are_added(project, source, tool, files):
    project.write(files).deploy(source)

    found, name, lines = advice(project)
    project.write({name: with_lines(name, files.get(name, ""), lines)})

    assert found == tool
    assert doctor(project) == {}


@pytest.mark.parametrize(
    "files",
    [
        {"package.json": json.dumps({"description": "a prettier way", "scripts": {"a": "tsc"}})},
        {"package.json": "{", HOOKS: "repos: [", "pyproject.toml": "[["},
        {".prettierrc": "{}", ".gitignore": ".omp\r\n.agents/\r\nAIWG.md\r\n"},
        {"biome.json": '{"files": {"includes": ["src/**"]}}'},
        {"biome.json": '{"formatter": {"enabled": false}}'},
        {"dprint.json": '{"plugins": ["toml-0.6.wasm"]}'},
        hooks("id: check-yaml"),
        hooks("{id: mdformat, files: ^docs/}"),
    ],
)
def test_a_tool_that_does_not_reach_our_files_is_no_finding(project, source, files):
    project.write(files).deploy(source)
    assert doctor(project) == {}


def test_in_a_monorepo_the_lines_count_from_the_formatters_folder(project, source):
    project.write({".prettierrc": "{}"}).commit()
    package = Folder(project / "packages/app")
    package.deploy(source, "--target", ".")

    _, name, lines = advice(package)

    assert name == str(project / ".prettierignore")
    assert "/packages/app/.omp/" in lines.split("\n")
