"""The names that OMP expands after a slash, from files: its prompts, and its commands."""

import os

from wcmatch import glob

from aiwg_omp.omp.kinds import PROMPT
from aiwg_omp.omp.scope import Scope, ancestors
from aiwg_omp.omp.settings import Settings


def prompt_names(start: str, user: Scope, settings: Settings) -> set[str]:
    """For an OMP that starts in `start`."""
    nested = [
        user.locate(user.folders[PROMPT.name]),
        f"{start}/.omp/prompts",
        f"{start}/.claude/commands",
    ]
    shared = (*ancestors(start), user.base)
    flat = [
        user.locate(f"{user.home}/commands"),
        f"{start}/.omp/commands",
        f"{start}/.opencode/commands",
        *(f"{folder}/{name}/commands" for folder in shared for name in (".agent", ".agents")),
    ]
    if settings.major < 19:
        nested += _claude_home(user, settings)
        flat.append(f"{start}/.codex/commands")
    return {
        os.path.basename(file).removesuffix(PROMPT.main_file)
        for pattern, folders in (("**/*.md", nested), ("*.md", flat))
        for folder in folders
        for file in glob.glob(pattern, root_dir=folder, flags=glob.GLOBSTAR | glob.CASE)
    }


def _claude_home(user: Scope, settings: Settings) -> list[str]:
    """OMP 18 reads Claude Code's user folder only when asked to."""
    moved = os.environ.get("CLAUDE_CONFIG_DIR", "").strip()
    enabled = {"claude", "*", "all"} & set(settings.listed("enabledProviders"))
    if moved or enabled or settings.get("commands.enableClaudeUser") is True:
        return [os.path.join(moved or user.locate(".claude"), "commands")]
    return []
