"""The files that resources refer to, read without ever leaving their source."""

import os
import posixpath
import re
from collections.abc import Sequence

from aiwg_omp.config.model import LOCAL
from aiwg_omp.errors import AiwgError, near_names
from aiwg_omp.markdown.forms import BARE_PATH, CLAUDE_PATH, PLUGIN_PATH, SKILL_PATH
from aiwg_omp.markdown.scan import scan
from aiwg_omp.search.texts import Referred
from aiwg_omp.sources.aiwg_root import CODE
from aiwg_omp.sources.catalog import Card
from aiwg_omp.sources.model import Source
from aiwg_omp.sources.targets import candidates
from aiwg_omp.sources.tree import MAX_FILE_BYTES, Tree, join
from aiwg_omp.system.files import is_within, read_bytes

_VARIABLE = r"@?\$\{?(AIWG_ROOT)\b\}?/*"


def read_beside(card: Card, typed: str) -> Referred:
    """`typed` starts at the resource's own folder, or at a variable."""
    tree = _tree(card.owner.source)
    variable, path = _split(typed)
    text = card.resource.file.path
    folder = "" if variable else posixpath.dirname(text)
    paths = [posixpath.join(folder, path), posixpath.join(folder, typed)]  # @ may be part of a name
    for reference in scan(typed, is_main=True):
        if reference.form in (PLUGIN_PATH, SKILL_PATH, CLAUDE_PATH, BARE_PATH):
            whole = typed.removeprefix("@")
            paths += candidates(card.owner, text, card.folder, reference.form, whole)
    found = next(filter(None, (_read(tree, path, typed) for path in paths)), None)
    if found is None:
        support = [name for name, _ in card.resource.support]
        hint = near_names(typed, support) if support else f"paths start at {tree.root}/{folder}"
        raise AiwgError(f"{typed}: no such file beside {card.id}", hint)
    return found


def read_from_root(sources: Sequence[Source], typed: str) -> Referred:
    """From the first source that has the path, AIWG roots before the others."""
    trees = [_tree(source) for source in sources if source.location != LOCAL]
    path = _split(typed)[1]
    for tree in sorted(trees, key=lambda tree: not tree.is_folder(CODE)):
        inner = path
        if os.path.isabs(path):  # a shell has expanded the variable
            location = os.path.realpath(path)
            if not is_within(location, tree.root):
                continue
            inner = os.path.relpath(location, tree.root).replace(os.sep, "/")
        if found := _read(tree, inner, typed):
            return found
    raise AiwgError(
        f"{typed}: no such file in {', '.join(tree.root for tree in trees)}",
        "keep '$AIWG_ROOT/PATH' in single quotes; name a folder to see what it holds",
    )


def _tree(source: Source) -> Tree:
    return Tree(source.root, fetched=source.fetched)


def _split(typed: str) -> tuple[str, str]:
    match = re.match(_VARIABLE, typed)
    return (match[1], typed[match.end() :]) if match else ("", typed.removeprefix("@"))


def _read(tree: Tree, path: str, typed: str) -> Referred | None:
    path = posixpath.normpath(path or ".")
    if path.partition("/")[0] in ("", ".."):
        raise AiwgError(f"{typed} is refused: it leaves the source", "name a file inside it")
    path = "" if path == "." else path
    if tree.is_folder(path):
        return Referred(f"{tree.root}/{path}", os.fsencode(_names_in(tree, path)))
    entry = tree.entry(path)
    if tree.is_left_out(path) or (entry and tree.holds_secret(entry)):
        raise AiwgError(
            f"{typed} is refused: it is private, temporary or ignored by git",
            "name a file that is part of the source",
        )
    if entry is None:
        return None
    file, fault = tree.file(path, entry, MAX_FILE_BYTES)
    if fault:
        raise AiwgError(f"{typed} is refused: {fault}", "name a regular file inside the source")
    return Referred(file.location, read_bytes(file.location))


def _names_in(tree: Tree, folder: str) -> str:
    return "".join(
        f"{name}/\n" if tree.is_folder(join(folder, name)) else f"{name}\n"
        for name, entry in tree.list(folder).items()
        if not tree.holds_secret(entry)
    )
