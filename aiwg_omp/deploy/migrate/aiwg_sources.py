"""What the receipts of AIWG's own provider tell of its sources, and the command that names them.

That provider keeps no config. Each receipt has the absolute path that its file came from.
"""

import os
import re
import shlex
import sys
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from aiwg_omp.config.location import find_scope
from aiwg_omp.config.model import AIWG_ROOT, LOCAL
from aiwg_omp.deploy.migrate import is_inherited
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.scope import Scope
from aiwg_omp.sources.aiwg_root import BUILT_IN_ALIASES, CODE, ROLE_FOLDERS
from aiwg_omp.sources.conventions import COMPONENTS, LOCAL_FOLDERS

_IN_AIWG = re.compile(rf"(.*)/({CODE}/.*)")
_IN_PROJECT = re.compile(rf"/\.aiwg/(?:{'|'.join(LOCAL_FOLDERS)})/")
_IN_FOLDER = re.compile(rf"(.*)/((?:{'|'.join(COMPONENTS)})/.*)")


class NotTakenOver(AiwgError):
    pass


class Origin(NamedTuple):
    source: str  # AIWG_ROOT for AIWG itself, LOCAL, or the folder of a single bundle
    root: str  # where that source was
    path: str  # below the root


def origin_of(recorded: str) -> Origin | None:
    """`recorded` is a receipt's source. None if it is ours, or lies in no bundle."""
    path = recorded.replace("\\", "/")
    if not is_inherited(path):
        return None
    if match := _IN_AIWG.fullmatch(path):
        return Origin(AIWG_ROOT, match[1], match[2])
    if _IN_PROJECT.search(path):
        project, _, inner = path.rpartition("/.aiwg/")
        return Origin(LOCAL, project, inner)
    # A skill may have a folder `agents` or `rules` of its own.
    before, skills, after = path.rpartition("/skills/")
    if skills and after.count("/") and not after.startswith(tuple(f"{c}/" for c in COMPONENTS)):
        return Origin(before, before, f"skills/{after}")
    match = _IN_FOLDER.fullmatch(path)
    return Origin(match[1], match[1], match[2]) if match else None


def origins_of(recorded: Iterable[str]) -> list[Origin]:
    return sorted(filter(None, map(origin_of, recorded)))


def sources_here(origins: Iterable[Origin]) -> dict[str, str | None]:
    """For each source, what names it on this machine. None if it is not found."""
    found: dict[str, str | None] = {}
    for source, root in sorted({(origin.source, origin.root) for origin in origins}):
        if source == AIWG_ROOT:
            found[source] = found.get(source) or _find_aiwg(root)
        elif source != LOCAL:
            found[source] = root if os.path.isdir(root) else None
    return found


def _find_aiwg(recorded: str) -> str | None:
    if os.environ.get("AIWG_ROOT"):
        return AIWG_ROOT
    roots = (recorded, *_npm_packages())
    return next((root for root in roots if os.path.isdir(f"{root}/{CODE}")), None)


def _npm_packages() -> Iterator[str]:
    """Where the package would be, for each program called `aiwg` on the PATH."""
    for folder in os.get_exec_path():
        if os.path.isfile(program := os.path.join(folder, "aiwg")):
            yield os.path.dirname(os.path.dirname(os.path.realpath(program)))
            yield os.path.join(folder, "node_modules", "aiwg")  # on Windows


def not_taken_over(scope: Scope, origins: list[Origin]) -> NotTakenOver:
    sources = sources_here(origins)
    # AIWG's npm program often has the short name, so it is printed only if it led here.
    program = "aiwg" if os.path.basename(sys.argv[0]) == "aiwg" else "aiwg-omp"
    bundles = _bundles(origins, sources.get(AIWG_ROOT))
    command = [program, *(["use", *bundles] if bundles else ["deploy", "omp"])]
    lines = []
    for source, here in sources.items():
        command += ["--source", (here or "PATH").replace(os.sep, "/")]
        if here is None:
            root = next(origin.root for origin in origins if origin.source == source)
            what = "AIWG's npm package or a clone of it" if source == AIWG_ROOT else "the bundle"
            lines.append(f"PATH is the folder of {what}; it was {root}")
    if len(bundles) > 1 or len(sources) > 1:
        command += ["--on-collision", "prefix"]  # in AIWG, the last `use` silently won a name
    if not scope.is_project:
        command += ["--scope", "user"]
    elif find_scope("project", None) != scope:
        command += ["--target", scope.base.replace(os.sep, "/")]
    return NotTakenOver(
        f"{scope.show(scope.home)} was deployed by AIWG's own provider",
        "\n".join([f"to take it over, run `{shlex.join(command)}`", *lines]),
    )


def _bundles(origins: list[Origin], root: str | None) -> list[str]:
    """The frameworks, which bring the addons. Without any, the addons."""
    folders = {
        (parts[2], parts[3])
        for origin in origins
        if origin.source == AIWG_ROOT and len(parts := origin.path.split("/")) > 4
    }
    if root:
        root = os.environ["AIWG_ROOT"] if root == AIWG_ROOT else root
        folders = {each for each in folders if os.path.isdir(os.path.join(root, CODE, *each))}
    names = [name for group, name in folders if ROLE_FOLDERS.get(group) == "framework"]
    names = names or [name for group, name in folders if group in ROLE_FOLDERS]
    return sorted(BUILT_IN_ALIASES.get(name, [name])[0] for name in names)
