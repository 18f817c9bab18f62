"""From a source as the config records it to its bundles."""

import os
from functools import partial

from aiwg_omp.config.model import AIWG_ROOT, LOCAL, STARTER, SourceChoice
from aiwg_omp.errors import AiwgError
from aiwg_omp.sources.listing import bundles_in
from aiwg_omp.sources.model import Bundle, Source
from aiwg_omp.system.cache import Cache
from aiwg_omp.system.files import is_within
from aiwg_omp.system.templates import TEMPLATES


def default_source() -> SourceChoice:
    return SourceChoice(AIWG_ROOT if os.environ.get("AIWG_ROOT") else STARTER)


def choose_source(typed: str, project: str | None) -> SourceChoice:
    """What to record for `--source TYPED`. Without a project, paths are absolute."""
    if typed in (STARTER, AIWG_ROOT) and not os.path.exists(typed):
        return SourceChoice(typed)
    path = os.path.expanduser(typed)
    if not os.path.isdir(path) or os.path.isfile(os.path.join(path, "HEAD")):
        from aiwg_omp.sources.git import parse_git_source

        if git_source := parse_git_source(typed):
            return git_source
    absolute = os.path.realpath(path)
    _require_folder(typed, absolute, "check the path, or give a git URL")
    if project is None or (os.path.isabs(path) and not is_within(absolute, project)):
        return SourceChoice(os.path.abspath(path))
    relative = os.path.relpath(absolute, project).replace(os.sep, "/")
    return SourceChoice(relative if relative.startswith(".") else f"./{relative}")


def is_git(choice: SourceChoice) -> bool:
    before_slash = choice.source.partition("/")[0]
    return ":" in before_slash[2:] and not before_slash.startswith(".")


def source_root(choice: SourceChoice, project: str) -> str:
    """The folder of a source that is not a git repository."""
    if choice.source == STARTER:
        return os.path.join(TEMPLATES, "starter")
    location = choice.source
    if location == AIWG_ROOT:
        if not os.environ.get("AIWG_ROOT"):
            raise AiwgError(
                "the source $AIWG_ROOT cannot be read: the variable is not set",
                "set AIWG_ROOT, or replace that source in aiwg.yml",
            )
        location = os.path.abspath(os.environ["AIWG_ROOT"])
    return os.path.realpath(os.path.join(project, os.path.expanduser(location)))


def is_same_source(one: SourceChoice, other: SourceChoice, project: str) -> bool:
    """Whether these are two spellings of one source."""
    first, second = (
        each.source.rstrip("/").removesuffix(".git") if is_git(each) else source_root(each, project)
        for each in (one, other)
    )
    return first == second


def read_source(
    choice: SourceChoice, project: str, cache: Cache | None = None, *, fetch: bool = True
) -> Source:
    """A git source must have been pinned. Relative paths start at `project`."""
    if is_git(choice):
        from aiwg_omp.sources.git import read_pinned

        return read_pinned(choice, partial(_read_folder, choice, cache), fetch=fetch)
    root = source_root(choice, project)
    if choice.source == LOCAL:
        return Source(LOCAL, root, _local_bundles(root) if os.path.isdir(root) else ())
    _require_folder(choice.source, root, "bring it back, or correct its entry in aiwg.yml")
    # The recorded name, since a teammate's link or clone may lead to a folder of another name.
    name = os.path.basename(choice.source.rstrip("/")).strip(".")
    if choice.source == AIWG_ROOT or not name:
        name = os.path.basename(root)
    return _read_folder(choice, cache, root, name)


def _local_bundles(root: str) -> tuple[Bundle, ...]:
    from aiwg_omp.sources.layouts.aiwg import read_local_bundles
    from aiwg_omp.sources.tree import Tree

    return _named_apart(read_local_bundles(Tree(root)))


def _read_folder(choice: SourceChoice, cache: Cache | None, root: str, name: str) -> Source:
    root = os.path.realpath(root)
    bundles = bundles_in(root, name, cache)
    if not any(bundle.resources for bundle in bundles):
        from aiwg_omp.sources.layouts import LOOKED_FOR

        raise AiwgError(
            f"{choice.source}: no resources found; looked for {LOOKED_FOR}",
            "point --source at a folder that holds one of these",
        )
    return Source(choice.source, root, _named_apart(bundles))


def _named_apart(bundles: list[Bundle]) -> tuple[Bundle, ...]:
    """Bundles of one name in one source are one bundle: nothing could tell them apart."""
    by_name: dict[str, Bundle] = {}
    for bundle in bundles:
        if first := by_name.get(bundle.name):
            resources = dict.fromkeys((*first.resources, *bundle.resources))
            bundle = first._replace(resources=tuple(resources))
        by_name[bundle.name] = bundle
    return tuple(by_name.values())


def _require_folder(shown: str, path: str, hint: str) -> None:
    if not os.path.isdir(path):
        cause = "is not a folder" if os.path.exists(path) else "does not exist"
        where = "" if shown == path else f" ({path})"
        raise AiwgError(f"the source {shown}{where} {cause}", hint)
