"""From a source as the config records it to its bundles."""

import os
import re
from contextlib import suppress
from functools import partial

from aiwg_omp.config.model import (
    AIWG_ROOT,
    LOCAL,
    STARTER,
    SourceChoice,
    folder_of,
    location_of,
)
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.scope import Scope
from aiwg_omp.sources.addresses import GITHUB, checked, is_git, plain_url
from aiwg_omp.sources.conventions import LOCAL_FOLDERS
from aiwg_omp.sources.model import Source
from aiwg_omp.system import inputs
from aiwg_omp.system.cache import Cache
from aiwg_omp.system.files import is_within
from aiwg_omp.system.templates import TEMPLATES
from aiwg_omp.system.working_tree import folders_up, in_main_working_tree


def default_source() -> SourceChoice:
    return SourceChoice(AIWG_ROOT if os.environ.get("AIWG_ROOT") else STARTER)


def choose_source(typed: str, project: str | None, path: str = "") -> SourceChoice:
    """What to record for a typed source, or for its folder `path`.

    Without a project, paths are absolute.
    """
    if typed in (STARTER, AIWG_ROOT) and not os.path.exists(typed):
        return SourceChoice(typed, path=path)
    folder = os.path.expanduser(typed)
    is_working_folder = os.path.isdir(folder) and not os.path.isfile(os.path.join(folder, "HEAD"))
    if not is_working_folder:
        from aiwg_omp.sources.git.typed_urls import parse_git_source  # a folder needs no git

        if choice := parse_git_source(typed):
            inner = folder_of(choice._replace(path=f"{choice.path}/{path}"))
            return checked(choice._replace(path=inner))
    if path:
        typed, folder = os.path.join(typed, path), os.path.join(folder, path.lstrip("/"))
    if os.path.basename(folder) == "SKILL.md":
        folder = os.path.dirname(folder) or os.curdir
    absolute = os.path.realpath(folder)
    _require_folder(typed, absolute, "check the path, or give owner/repo or a git URL")
    if project is None or (os.path.isabs(folder) and not is_within(absolute, project)):
        return SourceChoice(os.path.abspath(folder))
    *_, top = folders_up(project)
    main = None if is_within(absolute, top) else in_main_working_tree(project)
    # A worktree's config ends up in the main one, so a path that leaves it must start there.
    relative = os.path.relpath(absolute, main or project).replace(os.sep, "/")
    choice = SourceChoice(relative if relative.startswith(".") else f"./{relative}")
    is_hidden_by_namesake = main and source_root(choice, project) != absolute
    return SourceChoice(absolute) if is_hidden_by_namesake else choice


def source_root(choice: SourceChoice, project: str) -> str:
    """The folder of a source that is not a git repository."""
    location = inputs.with_home(choice.source)
    if choice.source == STARTER:
        location = os.path.join(TEMPLATES, "starter")
    elif choice.source == AIWG_ROOT:
        if not inputs.variable("AIWG_ROOT"):
            raise AiwgError(
                "the source $AIWG_ROOT cannot be read: the variable is not set",
                "set AIWG_ROOT, or replace that source in aiwg.yml",
            )
        location = _absolute(inputs.variable("AIWG_ROOT"))
    location = os.path.join(location, folder_of(choice))
    root = inputs.real_path(os.path.join(project, location))
    if choice.source == LOCAL or inputs.is_folder(root):
        return root
    # A git worktree may be at another depth than the one that the path was recorded for.
    from_main = inputs.real_path(os.path.join(in_main_working_tree(project) or project, location))
    return from_main if inputs.is_folder(from_main) else root


def is_same_source(one: SourceChoice, other: SourceChoice, project: str) -> bool:
    """Whether these are two spellings of one source."""
    first, second = (
        location_of(each._replace(source=plain_url(each.source)))
        if is_git(each)
        else source_root(each, project)
        for each in (one, other)
    )
    return first == second


def read_source(
    choice: SourceChoice, project: str, cache: Cache | None = None, *, fetch: bool = True
) -> Source:
    """A git source must have been pinned. Relative paths start at `project`."""
    cache = cache or Cache("", fresh=True)
    if is_git(choice):
        from aiwg_omp.sources.git.checkout import read_pinned  # a folder needs no git

        return read_pinned(choice, partial(_read_folder, choice, cache), fetch=fetch)
    root = source_root(choice, project)
    if choice.source == LOCAL:
        if not any(inputs.is_folder(os.path.join(root, folder)) for folder in LOCAL_FOLDERS):
            return Source(LOCAL, root, ())
        return _read_folder(choice, cache, root, "")
    hint = "bring it back, or correct its entry in aiwg.yml"
    # Never fetched on a guess: `vendor/lib` may only be missing from this clone.
    if re.fullmatch(r"\w[\w-]*/[\w.-]+", choice.source):
        hint += f"; a repository is written in full there, as {GITHUB}/{choice.source}"
    _require_folder(location_of(choice), root, hint)
    # The recorded name, since a teammate's link or clone may lead to a folder of another name.
    name = os.path.basename(location_of(choice).rstrip("/")).strip(".")
    if choice.source == AIWG_ROOT or not name:
        name = os.path.basename(root)
    return _read_folder(choice, cache, root, name)


def _read_folder(choice: SourceChoice, cache: Cache, root: str, name: str) -> Source:
    """It is walked again only if something that the walk saw has changed.

    `name` is for a bundle that does not name itself.
    """
    location, fetched = location_of(choice), is_git(choice) or choice.source == STARTER
    tree = None

    def walk() -> Source:
        from aiwg_omp.sources.layouts import read_layout  # a warm search is spared this stage
        from aiwg_omp.sources.tree import Tree

        nonlocal tree
        tree = Tree(root, fetched=fetched, cache=cache)
        return read_layout(tree, location, name, choice.entry)

    source = cache.get_recorded(("walk", location, root, name, repr(choice.entry)), walk)
    return source._replace(fetched=fetched, tree=tree)


@inputs.question
def _absolute(path: str) -> str:
    return os.path.abspath(path)


def _require_folder(shown: str, path: str, hint: str) -> None:
    if not inputs.is_folder(path):
        cause = "is not a folder" if os.path.exists(path) else "does not exist"
        where = "" if shown == path else f" ({path})"
        raise AiwgError(f"the source {shown}{where} {cause}", hint)


def unreachable(location: str, error: AiwgError) -> Diagnostic:
    return Diagnostic("source-unreachable", location, f"{error.message}; {error.hint}")


def names_source(word: str, choice: SourceChoice, scope: Scope) -> bool:
    """A word with no slash is a bundle, even if the current folder has a folder of that name."""
    if word == location_of(choice):
        return True
    if "/" not in word.replace(os.sep, "/"):
        return False
    with suppress(AiwgError):
        if not is_git(choice):
            return os.path.realpath(os.path.expanduser(word)) == source_root(choice, scope.base)
        typed = choose_source(word, None)
        # A repository stands for all of its folders that are sources.
        compared = choice if typed.path else SourceChoice(choice.source)
        return is_same_source(typed, compared, scope.base)
    return False
