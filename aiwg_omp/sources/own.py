"""Where a project keeps its own files for other agent tools: all that the source `.` reads."""

import os
from typing import NamedTuple

from aiwg_omp.config.model import CLAUDE_SETTINGS
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.kinds import AGENT, PROMPT, RULE, SKILL
from aiwg_omp.sources.conventions import EDITOR_SERVERS, PROJECT_RULES

OWN_BUNDLE = "project"  # not the folder's name, which differs between clones

# Only these, since a tool's folder also holds worktrees, workflows and caches. Where two tools
# have one resource, the earlier one counts.
OWN_FOLDERS = {
    ".claude/agents": AGENT.name,
    ".claude/commands": PROMPT.name,
    ".claude/rules": RULE.name,
    ".claude/skills": SKILL.name,
    ".opencode/agent": AGENT.name,
    ".opencode/agents": AGENT.name,
    ".opencode/command": PROMPT.name,
    ".opencode/commands": PROMPT.name,
    ".opencode/skill": SKILL.name,
    ".opencode/skills": SKILL.name,
    ".cursor/agents": AGENT.name,
    ".cursor/commands": PROMPT.name,
    ".cursor/rules": RULE.name,
    ".cursor/skills": SKILL.name,
    ".github/agents": AGENT.name,
    ".github/chatmodes": AGENT.name,
    ".github/instructions": RULE.name,
    ".github/prompts": PROMPT.name,
    ".github/skills": SKILL.name,
}
OWN_RULE_FILES = tuple(name for name in PROJECT_RULES if name.startswith("."))
# The block in `.omp/AGENTS.md` imports these.
INSTRUCTION_FILES = (
    ".claude/CLAUDE.md",
    ".github/copilot-instructions.md",
    "AGENTS.md",
    "CLAUDE.md",
)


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
