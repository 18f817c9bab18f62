"""The text that names a git source: what is accepted, and what is never shown. Pure."""

import os
import re
import shlex

from aiwg_omp.config.model import SourceChoice, folder_of
from aiwg_omp.errors import AiwgError

GITHUB = "https://github.com"
COMMIT = r"[0-9a-f]{40}(?:[0-9a-f]{24})?"
SERVER_URL = r"(?:(?:https?|ssh|git)://\w[^\s]*|[\w.-]+@\w[\w.-]*:[^\s:-][^\s]*)"
_FILE_URL = r"file://[^\n]+"
_REF = r"\w[\w./+@-]*"


def is_git(choice: SourceChoice) -> bool:
    before_slash = choice.source.partition("/")[0]
    return ":" in before_slash[2:] and not before_slash.startswith(".")


def plain_url(url: str) -> str:
    """Without the endings that make no difference to a server."""
    return url.rstrip("/").removesuffix(".git").rstrip("/")


def without_credentials(text: str) -> str:
    """An ssh user is no secret; an http one is often the token itself, and so may a query be."""
    text = re.sub(r"(ssh://[^/:@\s]+):[^/\s]*@", r"\1@", text)
    text = re.sub(r"\b(?!ssh:)(\w+://)[^/\s]*@", r"\1", text)
    return re.sub(r"(https?://[^\s?]*)\?[^\s']*", r"\1", text)


def checked(choice: SourceChoice) -> SourceChoice:
    """A cloned config is data: nothing in it may read as a git option or a transport helper."""
    shown = without_credentials(choice.source)
    if shown != choice.source:
        raise AiwgError(
            f"the source {shown} is recorded with credentials",
            "delete them from aiwg.yml, and use a git credential helper",
        )
    if not re.fullmatch(f"{SERVER_URL}|{_FILE_URL}", shown) or "@-" in shown:
        raise AiwgError(
            f"the source {shown} is not a git URL that aiwg accepts",
            "use https://, ssh://, git://, file:// or user@host:path",
        )
    if choice.ref and not re.fullmatch(_REF, choice.ref):
        raise AiwgError(f"{shown}: `{choice.ref}` is not a git ref", "name a branch, tag or commit")
    if choice.commit and not re.fullmatch(COMMIT, choice.commit):
        raise AiwgError(
            f"{shown}: `{choice.commit}` is not a full commit id",
            "delete the `commit` line from aiwg.yml to pin the source again",
        )
    if re.search(r"(?i)(?:^|/)(?:\.\.|\.git)(?:/|$)|[:\x00-\x1f]", folder_of(choice)):
        raise AiwgError(
            f"{shown}: `{choice.path}` is not a folder inside the repository",
            "name a folder from the top of the repository, such as skills/pdf",
        )
    return choice


def looks_like_a_source(word: str) -> bool:
    return any(sign in word for sign in ("/", ":", os.sep)) or os.path.isdir(word)


def add_command_for(*words: str) -> str:
    return without_credentials(shlex.join(["aiwg", "add", *words]))
