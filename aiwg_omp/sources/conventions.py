"""What agent tools' folder and file names say about the files."""

import re

COMPONENTS = {"agents": "agent", "commands": "prompt", "rules": "rule", "skills": "skill"}
KIND_FOLDERS = COMPONENTS | {"subagents": "agent", "prompts": "prompt"}
# Wherever they are, these name their kind, and maybe their dialect.
SUFFIXES = {
    ".agent.md": ("agent", "copilot"),
    ".chatmode.md": ("agent", "copilot"),
    ".instructions.md": ("rule", "copilot"),
    ".prompt.md": ("prompt", "copilot"),
    ".mdc": ("rule", ""),
}
ANY_SUFFIX = tuple(SUFFIXES)
TOOL_FOLDERS = frozenset(
    {".agent", ".agents", ".claude", ".codex", ".copilot", ".cursor", ".github", ".omp"}
)
FOLDER_DIALECTS = {".omp": "omp", ".github": "copilot"}
SAMPLE_FOLDERS = frozenset({"templates", "template", "_templates", "fixtures", "__fixtures__"})
# Beside the resources these hold prose and samples; among them they are categories.
PROJECT_FOLDERS = frozenset(
    {"docs", "doc", "examples", "example", "tests", "test", "__tests__", "testdata", "vendor"}
    | {"dist", "build", "venv", "ISSUE_TEMPLATE"}
)
NOT_RESOURCES = frozenset(
    {"manifest", "agent-template", "openai-compat", "factory-compat", "windsurf-compat"}
    | {"development_guide", "rules-index", "template", "_template"}
)
# Only in capitals: `changelog.md` is a fair name for a command, and `security.md` for a rule.
PROJECT_FILES = frozenset(
    {"README", "CHANGELOG", "LICENSE", "CONTRIBUTING", "CODE_OF_CONDUCT", "SECURITY", "SUPPORT"}
    | {"AGENTS", "CLAUDE", "GEMINI", "INDEX"}
)
# Another installer's receipts would pass for ours at the destination.
INSTALLER_FILES = frozenset({".aiwg-manifest.json", ".aiwg-managed", ".aiwg-tmp", ".git"})

LOOSE = "loose"  # Markdown outside every known folder; only its header can make it an agent
HEADER_BYTES = 65_536


def is_about_resources(stem: str, kind: str) -> bool:
    """Whether a Markdown file of this name describes the resources beside it."""
    lower = stem.lower()
    return (
        lower in NOT_RESOURCES
        or lower.endswith((".soul", ".core"))
        or stem.startswith(("RULES-INDEX", "README"))
        or stem in PROJECT_FILES
        or (lower == "readme" and (kind != "prompt" or stem != lower))
    )


def header_keys(location: str) -> set[bytes]:
    """Found without a YAML parser, so that a resource with a broken header is still one."""
    with open(location, "rb") as file:
        top = file.read(HEADER_BYTES)
    opening = rb"(?:\xef\xbb\xbf)?(?:\s|<!--.*?-->)*+---"
    header = re.match(opening + rb"(.*?)(?:[\r\n]---|\Z)", top, re.DOTALL)
    return set(re.findall(rb"[\r\n]([\w-]+) *:", header[1].lower())) if header else set()
