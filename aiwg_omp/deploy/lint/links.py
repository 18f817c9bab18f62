"""Links, scripts and `skill://` addresses that lead to no file of the library."""

import os
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from urllib.parse import unquote

from aiwg_omp.deploy.contents import Deployed
from aiwg_omp.deploy.lint.findings import Finding, line_at, text_of
from aiwg_omp.omp.kinds import SKILL
from aiwg_omp.sources.catalog import Card
from aiwg_omp.sources.model import SourceFile
from aiwg_omp.system.fences import outside_fences

_PATH = r"[\w./-]*\w\.[A-Za-z]\w{0,4}(?![\w/*{<$-]|\.\w)"
_CODE_SPAN = re.compile(r"(`+)[^`\n]+\1|<!--.*?-->", re.DOTALL)
_LINK = re.compile(
    r"(?<!\\)\]\(<?([\w.][\w./%-]*\.[A-Za-z]\w{0,4})>?(?:#[^)\s]*)?(?: +\"[^\"]*\")?\)"
)
# A web address without its scheme, or a hidden folder of the user's project.
_ELSEWHERE = re.compile(r"www\.|[\w.-]+\.(?:com|org|io|net|dev|ai)(?:/|$)|\.\w")
_SKILL_URL = re.compile(rf"skill://([\w-]+)(?![\w{{<$*:-])(?:/({_PATH}))?")
_ANCHORED = re.compile(
    rf"(?:\$\{{?CLAUDE_(?:SKILL_DIR|PLUGIN_ROOT)\}}?\"?|\{{baseDir\}})/({_PATH})"
)
# The folders that the Agent Skills format gives a skill.
_SKILL_FILE = re.compile(rf"(?<![\w/.~}}>$-])(?:\./)?((scripts|references|assets)/{_PATH})")
_STARTS_A_SCRIPT = re.compile(r"(?i)(?:\b(?:python3?|bash|sh|node|bun|run|execute) +`?)\Z")
# Words that show that a path only stands for another.
_PLACEHOLDER = re.compile(
    r"(?i)path/to|\.\.\.|(?<![a-z])(?:foo|bar|x+|y+|n{2,}|your|my|file(?:name)?|name)(?![a-z])"
)
_EXAMPLE = re.compile(r"(?i)\be\.g\.|\bexamples?\b\**:|\bfor example|\bsuch as\b|\blike `")
# A text that teaches how to write skills or plugins has paths that only its reader will have.
_AUTHORING = re.compile(r"(?<!/)SKILL\.md|plugin\.json|hooks\.json|frontmatter")
TEACHES_FROM = 6  # such words
# Their links are meant for the place where a copy of them will be.
_TEMPLATE = re.compile(r"(?i)template|example|sample|fixture|assets/")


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
        paths = list(_links(text)) if card.kind is SKILL else []
        if len(_AUTHORING.findall(text)) < TEACHES_FROM:
            paths += [*_anchored(card, text), *_skill_files(card, text)]
        yield from _missing(card, main, text, paths, "missing-file")
        yield from _skill_urls(card, text, skills)
        for inner, file in card.resource.support:
            if inner.endswith(".md") and not _TEMPLATE.search(inner):
                text = text_of(file)
                yield from _missing(card, file, text, list(_links(text)), "dead-link")


def _missing(
    card: Card, file: SourceFile, text: str, paths: list[tuple[int, str]], code: str
) -> Iterator[Finding]:
    """Each path once. Authors write them from the file, the skill, the plugin or the library."""
    first_places = {path: index for index, path in sorted(paths, reverse=True)}
    parts = file.path.split("/")[:-1]
    root = card.owner.source.root
    starts = [os.path.join(root, *parts[:depth]) for depth in range(len(parts) + 1)]
    for path, index in first_places.items():
        if _PLACEHOLDER.search(path) or _EXAMPLE.search(
            text, text.rfind("\n", 0, index) + 1, index
        ):
            continue
        if not any(os.path.exists(os.path.normpath(f"{start}/{path}")) for start in starts):
            yield Finding(file.path, line_at(text, index), code, path)


def _links(text: str) -> Iterator[tuple[int, str]]:
    """Those in code are samples."""
    for start, end in outside_fences(text):
        prose = _CODE_SPAN.sub(lambda span: " " * len(span[0]), text[start:end])
        for link in _LINK.finditer(prose):
            if not _ELSEWHERE.match(link[1]):
                yield start + link.start(), posixpath.normpath(unquote(link[1]))


def _anchored(card: Card, text: str) -> Iterator[tuple[int, str]]:
    """Only a skill has a folder of its own. An agent is told of one when it is started."""
    for match in _ANCHORED.finditer(text):
        if card.kind is SKILL or "PLUGIN_ROOT" in match[0]:
            yield match.start(), match[1]


def _skill_files(card: Card, text: str) -> Iterator[tuple[int, str]]:
    """`scripts/` and `assets/` may be the user's own, so more must show that they are not."""
    if card.kind is not SKILL:
        return
    folders = {inner.partition("/")[0] for inner, _ in card.resource.support}
    prose = list(outside_fences(text))
    for match in _SKILL_FILE.finditer(text):
        index = match.start()
        is_prose = any(start <= index < end for start, end in prose)
        is_started = bool(_STARTS_A_SCRIPT.search(text, max(0, index - 12), index))
        if match[2] in folders:
            is_its_own = is_prose or is_started
        else:
            is_its_own = is_prose and (match[2] == "references" or is_started)
        if is_its_own:
            yield index, match[1]


def _skill_urls(card: Card, text: str, skills: Mapping[str, Card]) -> Iterator[Finding]:
    """A deploy looks up the names in another harness's text, but not in OMP's or AIWG's."""
    path = card.resource.file.path
    for match in _SKILL_URL.finditer(text):
        name, inner = match.groups()
        line = line_at(text, match.start())
        if name not in skills:
            if card.has_own_text and not _PLACEHOLDER.fullmatch(name):
                yield Finding(path, line, "unknown-name", name)
        elif inner and inner not in ("SKILL.md", *dict(skills[name].resource.support)):
            yield Finding(path, line, "missing-file", match[0])
