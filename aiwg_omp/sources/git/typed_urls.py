"""From what people type or paste to a git source."""

import os
import re
from urllib.parse import unquote

from aiwg_omp.config.model import SourceChoice
from aiwg_omp.errors import AiwgError
from aiwg_omp.sources.addresses import COMMIT, GITHUB, SERVER_URL, checked, without_credentials
from aiwg_omp.sources.git.checkout import refs_of
from aiwg_omp.sources.git.repository import typed_urls

_SHORTHAND = (
    r"(?:github:)?(?P<repository>(?P<owner>[A-Za-z0-9][\w-]*)/(?!\.+(?:[/@#]|$))[\w.-]+)"
    r"(?P<folder>/[^@#]*)?(?:[@#](?P<ref>.+))?"
)
_WITHOUT_SCHEME = r"(?:www\.)?(?:github\.com|gitlab\.com|codeberg\.org|bitbucket\.org)/"
# The pages of a folder or file. `rest` is a ref and a path, with nothing to say where one ends.
_PAGES = (
    r"(?P<url>https?://.+?)/-/(?P<page>tree|blob)/(?P<rest>.+)",  # GitLab
    r"(?P<url>https?://[^/]+/[^/]+/[^/]+)/(?P<page>tree|blob)/(?P<rest>.+)",  # GitHub
    r"(?P<url>https?://[^/]+/[^/]+/[^/]+)/(?P<page>src)/(?:branch/|tag/|commit/)?(?P<rest>.+)",
)
_USUAL_REFS = rf"main|master|HEAD|{COMMIT}"


def parse_git_source(typed: str) -> SourceChoice | None:
    """None if `typed` is neither a URL, nor `owner/repo`, nor the path of a repository."""
    return _from_page(_with_scheme(typed)) or _from_url(typed) or _from_shorthand(typed)


def _with_scheme(typed: str) -> str:
    if re.match(_WITHOUT_SCHEME, typed):
        typed = f"https://{typed}"
    return typed.replace("https://www.github.com/", f"{GITHUB}/", 1)


def _from_shorthand(typed: str) -> SourceChoice | None:
    match = re.fullmatch(_SHORTHAND, typed, re.ASCII)
    if match is None or os.path.lexists(match["repository"]):
        return None
    url, folder = f"{GITHUB}/{match['repository']}", (match["folder"] or "").rstrip("/")
    if folder and not folder.startswith("//") and os.path.lexists(match["owner"]):
        return None  # a mistyped path, which must not fetch a stranger's repository
    if folder.startswith(("/tree/", "/blob/")):
        return _from_page(url + folder)
    return checked(SourceChoice(url, (match["ref"] or "").rstrip("/"), path=folder.lstrip("/")))


def _from_url(typed: str) -> SourceChoice | None:
    """`URL[//FOLDER][@REF]`, where the URL may be the path of a repository."""
    typed = _with_scheme(typed)
    fragment = ""
    if typed.startswith(f"{GITHUB}/"):
        typed, _, fragment = typed.partition("#")
        typed = typed.partition("?")[0]  # such as `?tab=readme-ov-file`
    elif re.fullmatch(SERVER_URL, typed):
        typed, _, fragment = typed.partition("#")
    match = re.fullmatch(r"(\w+://[^/]*|[\w.-]+@[\w.-]+:)?([^@]*)(?:@(.+))?", typed, re.DOTALL)
    if match is None:
        return None
    host, path, ref = match[1] or "", match[2], match[3] or ""
    if host == "file://" and os.path.isdir(f"{path}@{ref}"):
        path, ref = f"{path}@{ref}", ""
    path, *folder = re.split(r"(?<=[^/])//", path, maxsplit=1)
    if not host:
        if not path:
            return None
        path = os.path.abspath(os.path.expanduser(path))
        if not any(os.path.exists(os.path.join(path, name)) for name in (".git", "HEAD")):
            return None
        host, path = "file://", "/" + path.replace(os.sep, "/").lstrip("/")
    choice = checked(SourceChoice(_recorded(host + path), ref, path="".join(folder)))
    if fragment and not ref and _is_ref(choice, fragment):
        return checked(choice._replace(ref=fragment))
    return choice


def _is_ref(choice: SourceChoice, fragment: str) -> bool:
    """After `#`, Claude Code and npm put a ref, and a browser puts a heading."""
    return bool(re.fullmatch(r"[0-9a-f]{7,}", fragment)) or fragment in _ref_names(choice)


def _ref_names(choice: SourceChoice) -> list[str]:
    return [name.split("/", 2)[-1] for name in refs_of(choice)]


def _from_page(typed: str) -> SourceChoice | None:
    """The address of a folder or a SKILL.md, as the browser shows it."""
    address = re.split("[?#]", typed)[0].rstrip("/")
    match = next(filter(None, (re.fullmatch(page, address) for page in _PAGES)), None)
    if match is None or address.endswith(".git"):
        return None
    choice = SourceChoice(_recorded(match["url"]))
    ref, path = _ref_and_path(choice, unquote(match["rest"]))
    folder, _, name = path.rpartition("/")
    if name.lower() in ("skill.md", "readme.md"):
        path = folder
    elif match["page"] == "blob":
        raise AiwgError(
            f"{without_credentials(address)} is a file, and a source is a folder",
            f"name {choice.source}/tree/{ref}/{folder} with --only {name.partition('.')[0]}",
        )
    return checked(choice._replace(ref="" if ref == "HEAD" else ref, path=path))


def _ref_and_path(choice: SourceChoice, rest: str) -> tuple[str, str]:
    """A ref may hold slashes, so only the server knows where it ends."""
    ref, _, path = rest.partition("/")
    if path and not re.fullmatch(_USUAL_REFS, ref):
        names = _ref_names(choice)
        ref = max((n for n in names if f"{rest}/".startswith(f"{n}/")), key=len, default=ref)
    return ref, rest[len(ref) + 1 :]


def _recorded(url: str) -> str:
    recorded = without_credentials(url)
    if recorded != url:
        typed_urls[recorded] = url
    return recorded
