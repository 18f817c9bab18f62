"""What agent tools' folder and file names say about the files."""

from aiwg_omp.omp.kinds import AGENT, PROMPT, RULE, SKILL

NEVER_READ = frozenset({".git", "node_modules", "__pycache__", ".venv", ".DS_Store"})
COMPONENTS = {
    "agents": AGENT.name,
    "commands": PROMPT.name,
    "rules": RULE.name,
    "skills": SKILL.name,
}
KIND_FOLDERS = COMPONENTS | {"subagents": AGENT.name, "prompts": PROMPT.name}
# Only for OpenCode, because many programs have a folder called `agent`.
SINGULAR_FOLDERS = {"agent": AGENT.name, "command": PROMPT.name, "skill": SKILL.name}
OPENCODE_SETTINGS = frozenset({"opencode.json", "opencode.jsonc"})
# Wherever they are, these name their kind, and maybe their dialect.
SUFFIXES = {
    ".agent.md": (AGENT.name, "copilot"),
    ".chatmode.md": (AGENT.name, "copilot"),
    ".instructions.md": (RULE.name, "copilot"),
    ".prompt.md": (PROMPT.name, "copilot"),
    ".mdc": (RULE.name, ""),
}
ANY_SUFFIX = tuple(SUFFIXES)
# The instructions for a whole project, with the rule's name and maybe its dialect.
PROJECT_RULES = {
    "copilot-instructions.md": ("copilot-instructions", "copilot"),
    ".cursorrules": ("cursorrules", ""),
    ".windsurfrules": ("windsurfrules", ""),
    ".clinerules": ("clinerules", ""),
}
# The hidden folders that are read, some with a dialect. Of two namesakes, the earlier one counts.
TOOL_FOLDERS = {
    ".omp": "omp",
    ".apm": "copilot",
    ".claude": "",
    ".agents": "",
    ".agent": "",
    ".codex": "",
    ".cursor": "",
    ".github": "copilot",
    ".copilot": "",
    ".pi": "pi",
    ".opencode": "opencode",
    ".gemini": "gemini",
}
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
    """At the top of a plugin: its tests, its docs, version control, and other tools' folders."""
    is_about_project = name.partition(".")[0] in PROJECT_FILES - {"LICENSE"}
    return is_about_project or name in _TESTS_AND_DOCS or name in TOOL_FOLDERS or name[:4] == ".git"


def is_draft_folder(name: str, kind: str) -> bool:
    names = DRAFT_SKILL_FOLDERS if kind == SKILL.name else DRAFT_FOLDERS
    return name.lower().lstrip("._") in names


def tool_folder_of(path: str) -> str:
    return next((part for part in path.split("/") if part in TOOL_FOLDERS), "")
