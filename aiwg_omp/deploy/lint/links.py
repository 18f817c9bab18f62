"""Paths and `skill://` addresses that lead to no file of the library.

A deploy names only the dead paths that it would have had to move. An author needs the others too.
"""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from aiwg_omp.deploy.contents import Deployed
from aiwg_omp.deploy.lint.findings import Finding, file_at, line_at, text_of
from aiwg_omp.deploy.wanted.paths import PLACEHOLDER
from aiwg_omp.omp.kinds import RULE, SKILL
from aiwg_omp.sources.catalog import Card
from aiwg_omp.sources.conventions import PROJECT_FILES
from aiwg_omp.sources.facts import PLUGIN_PATH, RELATIVE_PATH
from aiwg_omp.sources.markdown.paths import after_anchor, find_paths
from aiwg_omp.sources.model import Source, SourceFile, has_script_name
from aiwg_omp.system.fences import fences

_PATH = r"[\w./-]*\w\.[A-Za-z]\w{0,4}(?![\w/*{<$-]|\.\w)"
_SKILL_URL = re.compile(rf"skill://([\w-]+)(?![\w{{<$*:-])(?:/({_PATH}))?")
# The other ways to write a link: `](a%20b.md)`, `](<a b.md>)`, and `[label]: a.md` on its own line.
_OTHER_LINKS = (
    r"""\]\(((?=[\w./-]*%[0-9A-Fa-f]{2})[\w.][\w./%-]*\.\w+)(?:[)#]| ")""",
    r"\]\(<([\w.][\w./ %-]*\.\w+)[>#]",
    r"""(?m)^ {0,3}\[[^\]^\n]+\]: +([\w.][\w./%-]*\.[A-Za-z]\w*)(?:#\S*)?(?: +".*")?\s*$""",
)
# The folders that the Agent Skills format gives a skill.
_SKILL_FILE = re.compile(rf"(?<![\w/.~}}>$\[-])(?:\./)?(scripts|references|assets)/{_PATH}")
_STARTS_A_SCRIPT = re.compile(
    r"(?i)(?:\b(?:python3?|bash|sh|node|bun|(?<!bisect )run|execute) +`?)\Z"
)
# Beside these, a script is one of the project that the skill is used in.
_PROJECT_COMMAND = re.compile(r"(?m)^(?:docker|kubectl|helm|make|(?:python3? -m )?pytest)\b")
_MAKES = re.compile(
    r"(?i)(?:\b(?:creates?|generates?|writes?|saves?|outputs?)\b[^\n.]{0,30}|\S >>? )\Z"
)
# A web address without its scheme, or a hidden folder of the user's project.
_ELSEWHERE = re.compile(r"www\.|[\w.-]+\.(?:com|org|io|net|dev|ai)(?:/|$)|(?:\.+/)*\.\w")
_EXAMPLE = re.compile(r"(?i)\be\.g\.|\bexamples?\b\**:|\bfor example|\bsuch as\b|\blike `")
# A text that teaches how to write skills has paths that only its reader will have.
_AUTHORING = re.compile(r"(?<!/)SKILL\.md|plugin\.json|hooks\.json|frontmatter")
TEACHES_FROM = 6  # such words
# Their links are meant for the place where a copy of them will be.
_TEMPLATE = re.compile(r"(?i)template|example|sample|fixture|changelog|assets/")


class Path(NamedTuple):
    start: int  # in its text
    typed: str
    code: str = "missing-file"  # if it is in a resource's main file, and leads to nothing


def dead_links(resources: Sequence[Deployed], deployed: Sequence[Deployed]) -> Iterator[Finding]:
    """`deployed` also has the skills that come with aiwg."""
    skills = {
        name: each.card
        for each in deployed
        if each.card.kind is SKILL
        for name in (each.card.id.name, each.name)
    }
    for card in (each.card for each in resources if not each.card.kind.is_code):
        main = card.resource.file
        text = text_of(main)
        yield from _missing(card, main, text, [*_links(card, text), *_skill_files(card, text)])
        yield from _skill_urls(card, text, skills)
        for inner, file in card.resource.support:
            if inner.endswith(".md") and not is_template(inner):
                text = text_of(file)
                yield from _missing(card, file, text, list(_links(card, text)))


def missing_programs(source: Source) -> Iterator[Finding]:
    """The plugin's own scripts that its hooks and servers start."""
    for bundle in source.bundles:
        for path, declared, _ in (*bundle.hooks, *bundle.servers):
            for start, end, form in find_paths(declared):
                typed = declared[start:end]
                script = os.path.join(source.root, bundle.root, after_anchor(typed))
                if form == PLUGIN_PATH and has_script_name(script) and not os.path.exists(script):
                    text = text_of(file_at(source, path))
                    line = line_at(text, max(text.find(typed), 0))
                    yield Finding(path, line, "missing-file", typed)


def is_template(path: str) -> bool:
    return bool(_TEMPLATE.search(path))


def is_in_library(root: str, text_path: str, typed: str, *, is_exact: bool = False) -> bool:
    """Authors write paths from the text's folder, its skill, its plugin or the library."""
    parts, path = text_path.split("/")[:-1], after_anchor(typed)
    depths = [len(parts)] if is_exact else range(len(parts) + 1)
    starts = (os.path.join(root, *parts[:depth]) for depth in depths)
    return any(os.path.exists(os.path.normpath(f"{start}/{path}")) for start in starts)


def _missing(card: Card, file: SourceFile, text: str, paths: list[Path]) -> Iterator[Finding]:
    """Each path once, at its first place."""
    for start, typed, code in {path.typed: path for path in sorted(paths, reverse=True)}.values():
        if _is_placeholder(typed) or _EXAMPLE.search(text, text.rfind("\n", 0, start) + 1, start):
            continue
        root = card.owner.source.root
        if not any(is_in_library(root, file.path, path) for path in (typed, unquote(typed))):
            is_main = file is card.resource.file
            yield Finding(file.path, line_at(text, start), code if is_main else "dead-link", typed)


def _is_placeholder(path: str) -> bool:
    return bool(re.search(rf"{PLACEHOLDER}|[-_]name\b", path))


def _link_spans(text: str) -> Iterator[tuple[int, int]]:
    for start, end, form in find_paths(text):
        is_whole = not text.startswith("%", end)
        if form == RELATIVE_PATH and text.endswith("](", 0, start) and is_whole:
            yield start, end
    for match in (each for pattern in _OTHER_LINKS for each in re.finditer(pattern, text)):
        if not any(fence.start <= match.start() < fence.end for fence in fences(text)):
            yield match.span(1)


def _links(card: Card, text: str) -> Iterator[Path]:
    """Markdown's links, outside code. Outside a skill, some are about the user's project."""
    for start, end in _link_spans(text):
        path = text[start:end]
        is_in_a_span = text.count("`", text.rfind("\n", 0, start) + 1, start) % 2
        if is_in_a_span:
            continue
        name = path.rpartition("/")[2]
        is_users = card.kind is not SKILL and (
            not path.endswith(".md") or name.partition(".")[0] in PROJECT_FILES or "docs/" in path
        )
        if "." in name and not is_users and not _ELSEWHERE.match(path):
            may_be_users = card.kind is RULE or (card.kind is not SKILL and path.startswith(".."))
            yield Path(start, path, "dead-link" if may_be_users else "missing-file")


def _skill_files(card: Card, text: str) -> Iterator[Path]:
    """`scripts/` and `assets/` may be the user's own, so more must show that they are not."""
    if card.kind is not SKILL or len(_AUTHORING.findall(text)) >= TEACHES_FROM:
        return
    folders = {inner.partition("/")[0] for inner, _ in card.resource.support}
    blocks = list(fences(text))
    lower_text = text.lower()
    for match in _SKILL_FILE.finditer(text):
        index, folder = match.start(), match[1]
        block = next(
            (text[each.start : each.end] for each in blocks if each.start <= index < each.end), ""
        )
        is_prose = not block
        if _is_made(match[0].lower(), lower_text) or _PROJECT_COMMAND.search(block):
            continue
        is_started = bool(_STARTS_A_SCRIPT.search(text, max(0, index - 16), index))
        if folder in folders or is_prose:
            if is_started or (is_prose and folder in (*folders, "references")):
                yield Path(index, match[0])
        elif is_started:
            yield Path(index, match[0], "outside-script")


def _is_made(path: str, text: str) -> bool:
    """Whether the text says anywhere that the skill makes this file."""
    start = -1
    while (start := text.find(path, start + 1)) >= 0:
        if _MAKES.search(text, max(0, start - 40), start):
            return True
    return False


def _skill_urls(card: Card, text: str, skills: Mapping[str, Card]) -> Iterator[Finding]:
    """A deploy looks up the names in another harness's text, but not in OMP's or AIWG's."""
    path = card.resource.file.path
    for match in _SKILL_URL.finditer(text):
        name, inner = match.groups()
        line = line_at(text, match.start())
        if name not in skills:
            if card.has_own_text and not _is_placeholder(name):
                yield Finding(path, line, "unknown-name", name)
        elif inner and inner not in ("SKILL.md", *dict(skills[name].resource.support)):
            yield Finding(path, line, "missing-file", match[0])
