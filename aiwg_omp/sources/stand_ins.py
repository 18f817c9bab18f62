"""What git leaves on disk in place of content that it has not fetched, or cannot write."""

import os
import re

from aiwg_omp.system import inputs

MAX_STAND_IN_BYTES = 300

SUBMODULE = "a submodule that is not checked out; run `git submodule update --init` in the source"
LFS_POINTER = "a Git LFS pointer; run `git lfs pull` in the source"
# In a git source, aiwg has tried to fetch them.
WHEN_FETCHED = {
    SUBMODULE: "a submodule that could not be fetched; `aiwg refresh --update` tries again",
    LFS_POINTER: "a Git LFS file that could not be fetched; "
    "install git-lfs, then `aiwg refresh --update` tries again",
}
TEXT_LINK = "a link that git checked out as text; check the source out with core.symlinks=true"


def stand_in_fault(location: str, content: bytes) -> str:
    """Why this small file must not be deployed; empty if it is what it seems."""
    if lfs_object_of(content):
        return LFS_POINTER
    return TEXT_LINK if text_link_target(location, content) else ""


def lfs_object_of(content: bytes) -> str:
    """The id that a Git LFS pointer holds; empty for any other content."""
    pointer = re.match(rb"version https://\S+/spec/v1\r?\n(?:ext-.*\n)*oid sha256:(\w+)", content)
    return pointer[1].decode() if pointer else ""


def text_link_target(location: str, content: bytes) -> str:
    """A link that became a file holds its target's path, and no line ending."""
    if not re.fullmatch(rb"[^\x00-\x1f/][^\x00-\x1f]*", content):
        return ""
    text = content.decode(errors="replace")
    target = os.path.normpath(os.path.join(os.path.dirname(location), text))
    ending = os.path.splitext(location)[1]
    looks_like_path = "/" in text or (ending and text.endswith(ending))
    is_link = re.fullmatch(r"\.\./\S+", text) or (looks_like_path and inputs.target_of(target))
    return target if is_link and target != location else ""


def declared_submodules(gitmodules: bytes) -> list[str]:
    """The paths in a `.gitmodules` file. An archive of a repository has nothing else to go by."""
    paths = re.findall(rb'(?m)^[ \t]*path[ \t]*=[ \t]*"?([^"\r\n]*[^"\s/])', gitmodules)
    return [os.fsdecode(path) for path in paths]
