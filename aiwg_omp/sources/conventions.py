"""What agent tools' folder and file names say about the files."""

import os
from typing import NamedTuple

from aiwg_omp.config.model import CLAUDE_SETTINGS
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.kinds import AGENT, KINDS, PROMPT, SKILL
from aiwg_omp.sources.dialects import (
    INSTRUCTION_FILES,
    OWN_FOLDERS,
    OWN_RULE_FILES,
    TOOL_FOLDERS,
)

NEVER_READ = frozenset({".git", "node_modules", "__pycache__", ".venv", ".DS_Store"})
COMPONENTS = {k.source_folder or k.folder: k.name for k in KINDS.values() if not k.is_code}
KIND_FOLDERS = COMPONENTS | {"subagents": AGENT.name, "prompts": PROMPT.name}
# Only for OpenCode, because many programs have a folder called `agent`.
SINGULAR_FOLDERS = {"agent": AGENT.name, "command": PROMPT.name, "skill": SKILL.name}
OPENCODE_SETTINGS = frozenset({"opencode.json", "opencode.jsonc"})
# Each with the key that holds its MCP servers. OMP 19 reads neither.
EDITOR_SERVERS = {".vscode/mcp.json": "servers", ".cursor/mcp.json": "mcpServers"}
SAMPLE_FOLDERS = frozenset({"templates", "template", "_templates", "fixtures", "__fixtures__"})
# Beside the resources these hold prose and samples; among them they are categories.
PROJECT_FOLDERS = frozenset(
    {"docs", "doc", "examples", "example", "tests", "test", "__tests__", "testdata", "vendor"}
    | {"dist", "build", "venv", "apm_modules", "ISSUE_TEMPLATE"}
)
_TESTS_AND_DOCS = frozenset(
    {"test", "tests", "__tests__", "testdata", "fixtures", "e2e", "evals", "doc", "docs"}
)
_HIDDEN_AND_NEEDED = (".claude-plugin", ".npmrc", ".nvmrc", ".python-version")
NOT_RESOURCES = frozenset(
    {"manifest", "agent-template", "openai-compat", "factory-compat", "windsurf-compat"}
    | {"development_guide", "rules-index", "template", "_template"}
)
# Unless a manifest lists them, the resources below these are not ready for use, or no longer.
DRAFT_FOLDERS = frozenset({"drafts", "deprecated", "archived", "wip", "in-progress"})
DRAFT_SKILL_FOLDERS = DRAFT_FOLDERS | {"draft", "archive", "internal"}  # fair names for commands
# Only in capitals: `changelog.md` is a fair name for a command, and `security.md` for a rule.
PROJECT_FILES = frozenset(
    {"README", "CHANGELOG", "LICENSE", "CONTRIBUTING", "CODE_OF_CONDUCT", "SECURITY", "SUPPORT"}
    | {"AGENTS", "CLAUDE", "GEMINI", "INDEX"}
)
# Another installer's receipts would pass for ours at the destination.
INSTALLER_FILES = frozenset({".aiwg-manifest.json", ".aiwg-managed", ".aiwg-tmp", ".git"})

LOCAL_FOLDERS = ("frameworks", "addons", "extensions", "plugins")  # in a project's `.aiwg/`

LOOSE = "loose"  # Markdown outside every known folder; only its header can make it an agent


def is_about_resources(stem: str, kind: str) -> bool:
    """Whether a Markdown file of this name describes the resources beside it."""
    lower = stem.lower()
    return (
        lower in NOT_RESOURCES
        or lower.endswith((".soul", ".core"))
        or stem.startswith(("RULES-INDEX", "README"))
        or stem in PROJECT_FILES
        or (lower == "readme" and (kind != PROMPT.name or stem != lower))
    )


def stays_behind(name: str) -> bool:
    """At the top of a plugin: what is about it, or is its author's own."""
    is_about_project = name.partition(".")[0] in PROJECT_FILES - {"LICENSE"}
    return is_about_project or name in _TESTS_AND_DOCS or is_authors_own(name)


def is_authors_own(name: str) -> bool:
    """At the top of a plugin: version control, and the settings and state of tools."""
    is_hidden = name.startswith(".") and name not in _HIDDEN_AND_NEEDED
    return is_hidden or name == "venv" or ".local." in name


def is_draft_folder(name: str, kind: str) -> bool:
    names = DRAFT_SKILL_FOLDERS if kind == SKILL.name else DRAFT_FOLDERS
    return name.lower().lstrip("._") in names


def tool_folder_of(path: str) -> str:
    return next((part for part in path.split("/") if part in TOOL_FOLDERS), "")


OWN_BUNDLE = "project"  # not the folder's name, which differs between clones


class Original(NamedTuple):
    """What OMP makes of a file in its place. Plain data only, so that the cache can hold it."""

    text: str = ""  # the digest of its text below the header
    always_on: bool = False
    loss: str = ""  # what our copy does, and the original does not do in OMP
    ignored: tuple[str, ...] = ()  # what has no effect in OMP, as the file spells it
    globs: tuple[str, ...] = ()  # of a rule


def other_tools_in(project: str) -> list[str]:
    """The tool folders and files in the project's root that hold something to read."""
    paths = (*OWN_FOLDERS, CLAUDE_SETTINGS, *OWN_RULE_FILES, *EDITOR_SERVERS)
    present = (path for path in paths if os.path.lexists(os.path.join(project, path)))
    return list(dict.fromkeys(path.partition("/")[0] for path in present))


def require_own_files(project: str) -> None:
    instructions = (os.path.join(project, path) for path in INSTRUCTION_FILES)
    if not other_tools_in(project) and not any(map(os.path.isfile, instructions)):
        raise AiwgError(
            f"{project} has no instructions, and nothing to read in .claude/, .cursor/, .github/ "
            "or .opencode/",
            "to add a library that is in this project, name its folder, as in `aiwg add ./agents`",
        )
