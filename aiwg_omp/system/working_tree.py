"""What the git repository around a path source knows about it."""

import os
import re
from collections.abc import Iterator, Mapping
from hashlib import sha1, sha256
from typing import NamedTuple

from aiwg_omp.errors import AiwgError
from aiwg_omp.system import inputs
from aiwg_omp.system.git import GitFailed, GitTooOld, run_git

_SUBMODULE_MODE, _LINK_MODE = "160000", "120000"
_ANY_NAME = "aiwg-any-name"


class GitView(NamedTuple):
    """Paths are relative to the folder that was asked about."""

    ignored: tuple[str, ...] = ()
    submodules: tuple[str, ...] = ()
    links: tuple[str, ...] = ()
    blobs: Mapping[str, str] = {}  # the id of each tracked file's content


def folders_up(folder: str) -> Iterator[str]:
    """From `folder` up to the top of its repository, or else of the disk."""
    yield folder
    while not inputs.exists(os.path.join(folder, ".git")) and folder != os.path.dirname(folder):
        folder = os.path.dirname(folder)
        yield folder


def in_main_working_tree(folder: str) -> str | None:
    """The same place in the main working tree, if `folder` is in a linked worktree."""
    *_, top = folders_up(folder)
    marker = os.path.join(top, ".git")
    if not inputs.is_file(marker):
        return None
    git_dir = os.path.join(top, _line_of(marker).removeprefix("gitdir: "))
    common = _line_of(os.path.join(git_dir, "commondir"))  # a submodule has none
    main, name = os.path.split(inputs.real_path(os.path.join(git_dir, common)))
    if not common or name != ".git":  # a bare repository has no main working tree
        return None
    return os.path.normpath(os.path.join(main, os.path.relpath(folder, top)))


def git_view(folder: str) -> GitView:
    """Starts git only if `folder` is in a repository."""
    above = list(folders_up(folder))
    if not inputs.exists(os.path.join(above[-1], ".git")):
        return GitView()
    try:
        return _ask_git(folder, above)
    except GitFailed as failure:
        if "not a git repository" in failure.cause:
            return GitView()
        cause = failure.cause
    except GitTooOld:
        raise
    except AiwgError as error:
        cause = error.message
    # To go on would copy the very files that someone took care to keep private.
    raise AiwgError(
        f"{folder}: git cannot say which files it ignores there: {cause}",
        "make `git status` work in that folder",
    )


def is_blob(content: bytes, blob: str) -> bool:
    """Whether git has `content` under this id, perhaps with other line endings."""
    algorithm = sha1 if len(blob) == 40 else sha256
    forms = (content, content.replace(b"\r\n", b"\n"))
    return any(algorithm(b"blob %d\0%b" % (len(each), each)).hexdigest() == blob for each in forms)


def _ask_git(folder: str, above: list[str]) -> GitView:
    own_files = _git(folder, "rev-parse", "--git-path", "index", "--git-path", "info/exclude")
    read_by_git = [
        *(os.path.join(folder, path) for path in own_files.splitlines()),
        *(os.path.join(each, ".gitignore") for each in above),
        *(os.path.join(above[-1], path) for path in _settings_files(folder)),
    ]
    for path in read_by_git:
        inputs.watch(path)
    rows = _git(folder, "ls-files", "-z", "--stage").split("\0")[:-1]
    modes = {row.partition("\t")[2]: row[:6] for row in rows}
    if len(above) > 1 and _lies_in_ignored_folder(folder, list(modes)):
        ignored = _ignored_by_own_files(folder)
    else:
        ignored = _ignored(folder, ["--exclude-standard"])
    return GitView(
        ignored=tuple(ignored),
        submodules=tuple(path for path, mode in modes.items() if mode == _SUBMODULE_MODE),
        links=tuple(path for path, mode in modes.items() if mode == _LINK_MODE),
        blobs={row.partition("\t")[2]: row.split(" ")[1] for row in rows},
    )


def _settings_files(folder: str) -> list[str]:
    """The user's own ignore file, and the settings that could name another."""
    listed = _git(folder, "config", "--list", "--show-origin", "-z")
    named = re.findall(r"(?:^|\0)(?:file:|core\.excludesfile\n)([^\0]+)", listed)
    # An included file is named from the one that includes it, and may be absent so far.
    includes = re.findall(r"(?:^|\0)file:([^\0]+)\0include(?:if\.[^\n]*)?\.path\n([^\0]+)", listed)
    named += [
        os.path.join(os.path.dirname(file), inputs.with_home(path)) for file, path in includes
    ]
    named += filter(None, map(inputs.variable, ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM")))
    for name in ("GIT_CONFIG_NOSYSTEM", "GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS"):
        inputs.variable(name)  # git reads it, so the answer depends on it
    usual = inputs.variable("XDG_CONFIG_HOME") or "~/.config"
    paths = ["~/.gitconfig", f"{usual}/git/config", f"{usual}/git/ignore", *named]
    return [inputs.with_home(path) for path in dict.fromkeys(paths)]


def _lies_in_ignored_folder(folder: str, tracked: list[str]) -> bool:
    """By `vendor/`, or by `vendor/*` with nothing tracked but a file such as `.gitkeep`."""
    paths = [folder]
    if all(path.startswith(".git") for path in tracked):
        paths.append(_ANY_NAME)
    try:
        _git(folder, "check-ignore", "--no-index", "--", *paths)
    except GitFailed as failure:
        if failure.status == 1:
            return False
        raise
    return True


def _ignored_by_own_files(folder: str) -> list[str]:
    """What the `.gitignore` files inside `folder` say, as if it were a repository of its own."""
    no_index = {"GIT_WORK_TREE": folder, "GIT_INDEX_FILE": os.path.join(folder, _ANY_NAME)}
    ignored = _ignored(folder, ["--exclude-per-directory=.gitignore"], **no_index)
    # A `.gitignore` that ignores itself is there to hide the whole folder from the outer git.
    return [] if ".gitignore" in ignored else ignored


def _ignored(folder: str, rules: list[str], **variables: str) -> list[str]:
    options = ("-z", "--others", "--ignored", "--directory", *rules)
    paths = _git(folder, "ls-files", *options, **variables).split("\0")[:-1]
    if folders := [path.removesuffix("/") for path in paths if path.endswith("/")]:
        _watch_unmatched(folder, folders, variables)
    return [path.rstrip("/") for path in paths]


def _watch_unmatched(top: str, folders: list[str], variables: Mapping[str, str]) -> None:
    """Git also lists a folder that only holds ignored files. One new file there ends that."""
    try:
        listed = _git(top, "check-ignore", "-z", "--stdin", given="\0".join(folders), **variables)
    except GitFailed:  # no pattern matches any of them
        listed = ""
    for folder in set(folders).difference(listed.split("\0")):
        for location, subfolders, names in os.walk(os.path.join(top, folder)):
            inputs.watch(location)
            if ".gitignore" in names:
                inputs.watch(rules := os.path.join(location, ".gitignore"))
                if b"*" in (inputs.read_if_present(rules) or b"").split():
                    subfolders.clear()  # a tool's cache or environment, which can be huge


def _git(folder: str, *arguments: str, given: str = "", **variables: str) -> str:
    # A folder from elsewhere brings its own settings, and this one would start a program.
    settings = {"core.fsmonitor": "false"}
    # `check-ignore` refuses literal pathspecs, and one message is read in English.
    variables |= {"GIT_LITERAL_PATHSPECS": "0", "LC_ALL": "C"}
    return os.fsdecode(
        run_git(
            "-C",
            folder,
            *arguments,
            settings=settings,
            variables=variables,
            stdin=os.fsencode(given),
        )
    )


def _line_of(path: str) -> str:
    return os.fsdecode(inputs.read_if_present(path) or b"").strip()
