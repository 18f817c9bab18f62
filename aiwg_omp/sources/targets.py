"""Which files of its source a path in a text can mean. Pure."""

import posixpath
import re
from collections.abc import Iterator
from urllib.parse import unquote

from aiwg_omp.markdown.forms import BARE_PATH, CLAUDE_PATH, CLIMB, LINK
from aiwg_omp.markdown.scan import after_anchor
from aiwg_omp.omp.kinds import SKILL
from aiwg_omp.sources.conventions import KIND_FOLDERS, tool_folder_of
from aiwg_omp.sources.model import Owner

# In `.claude`, these are the user's own, even if the library has something of that name.
_USERS_OWN = (
    r"settings[\w.]*|CLAUDE\.md|.*\.local\.\w+|[^/.]+|hooks/hooks\.json|(?:rules|plans)/[^.]*"
    r"|history\.jsonl|(?:projects|sessions|todos|file-history|shell-snapshots|debug)/.*"
)
_INSTALLED = r"(?:skills|plugins|plugins/marketplaces)/([^/]+)/?(.*)"


def candidates(owner: Owner, text: str, skill: str | None, form: str, typed: str) -> list[str]:
    """The likeliest first, and none that leaves the source.

    `text` is the path of the file that says `typed`, and `skill` the folder of its skill, if any.
    """
    paths = (
        posixpath.normpath(f"./{each}") for each in _spellings(owner, text, skill, form, typed)
    )
    return ["" if path == "." else path for path in paths if path.split("/")[0] != ".."]


def _spellings(owner: Owner, text: str, skill: str | None, form: str, typed: str) -> Iterator[str]:
    root, own = owner.bundle.root, [] if skill is None else [skill]
    if form in (LINK, CLIMB):
        yield from (f"{folder}/{unquote(typed)}" for folder in (posixpath.dirname(text), *own))
    elif form == BARE_PATH:
        # A text in `.claude/` and the like was written for the project around that folder.
        above = (
            f"/{text}".partition(f"/{tool_folder_of(text)}/")[0] if tool_folder_of(text) else root
        )
        yield from (f"{folder}/{typed}" for folder in (*own, above))
    elif form == CLAUDE_PATH:
        yield from _in_claude(owner, text, typed)
    else:
        # Authors use each of the variables for both: a skill that is published alone is a plugin.
        is_about_skill = "SKILL_DIR" in typed or "{baseDir}" in typed
        # In the agents of a skill, its variable still means the skill's folder.
        skills = (each.file.path for each in owner.bundle.resources if each.kind == SKILL.name)
        others = map(posixpath.dirname, skills) if skill is None else ()
        folders = (*own, root, *others) if is_about_skill else (root, *own)
        yield from (f"{folder}/{after_anchor(typed)}" for folder in folders)


def _in_claude(owner: Owner, text: str, typed: str) -> Iterator[str]:
    """An installer would have copied it there."""
    root, path = owner.bundle.root, after_anchor(typed)
    if installed := re.fullmatch(_INSTALLED, path):
        name, rest = installed.groups()
        bundles = (owner.bundle, *owner.source.bundles) if path.startswith(SKILL.folder) else ()
        for resource in (each for bundle in bundles for each in bundle.resources):
            if (resource.kind, resource.stem) == (SKILL.name, name):
                yield f"{posixpath.dirname(resource.file.path)}/{rest}"
        if name.lower() in owner.bundle.names:
            yield f"{root}/{rest}"
    if re.fullmatch(_USERS_OWN, path):
        return
    above, claude, _ = f"/{text}".rpartition("/.claude/")
    if claude:
        yield f"{above}/.claude/{path}"
    # A project's `.claude` is the user's, unless the library is such a folder itself.
    is_in_home = typed.startswith("~") or "HOME" in typed
    if is_in_home or owner.source.root.endswith(".claude") or path.split("/")[0] in KIND_FOLDERS:
        yield f"{root}/{path}"
        if "." in posixpath.basename(path):  # a folder there is more likely data
            yield f"{root}/.claude/{path}"
