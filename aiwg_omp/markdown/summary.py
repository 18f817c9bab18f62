"""A one-line description for a resource whose author wrote none."""

import re
from collections.abc import Iterator
from functools import lru_cache

from aiwg_omp.markdown.document import Document
from aiwg_omp.system.fences import outside_fences

MAX_LENGTH = 240
SEARCHED_CHARACTERS = 6_000

_PARAGRAPH_BREAK = re.compile(r"\n\n|<!--.*?-->", re.DOTALL)
_LABEL = re.compile(r"\*\*[^*]{1,40}(?:\*\*:|:\*\*)|[\w-]{1,24}: ")
_MARKUP = re.compile(r"!?\[([^\]]*)\]\([^)]*\)|\*\*|`|^(?:[-*+>]|\d+\.)\s+")
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bal)(?<!\bvs)[.!?](?=\s)")


def description_of(document: Document, name: str) -> str:
    """The author's description as written; else the title and first sentence."""
    written = document.get("description", "summary")
    if isinstance(written, str) and written.strip():
        return written.strip()
    heading, sentence = _heading_and_sentence(document.body[:SEARCHED_CHARACTERS])
    title = heading or document.string("title")
    line = f"{title}: {sentence}" if title and sentence else title or sentence
    if len(line) > MAX_LENGTH:
        line = line[: MAX_LENGTH - 3].rsplit(" ", 1)[0].rstrip(",;:") + "..."
    return line or name.replace("-", " ")


def title_of(document: Document) -> str:
    return _heading(document.body[:SEARCHED_CHARACTERS]) or document.string("title")


@lru_cache(maxsize=256)  # the catalog asks, and then the renderer does
def _heading_and_sentence(top: str) -> tuple[str, str]:
    return _heading(top), next(_opening_sentences(top), "")


def _heading(top: str) -> str:
    first = top.partition("\n")[0].rstrip()
    if not first.startswith("#") or "<!--" in first:  # otherwise the rest need not be searched
        first = next(_paragraphs(top), "").partition("\n")[0]
    return _plain(first.strip("# ")) if first.startswith("#") else ""


def _paragraphs(top: str) -> Iterator[str]:
    """Those outside comments and code, lazily: the answer is nearly always near the top."""
    for start, end in outside_fences(top):
        yield from filter(None, map(str.strip, _PARAGRAPH_BREAK.split(top[start:end])))


def _plain(line: str) -> str:
    return _MARKUP.sub(r"\1", line.strip())


def _opening_sentences(top: str) -> Iterator[str]:
    """Sentences from prose come first; labelled lines such as `**Scope**: x` are a last resort."""
    labelled = []
    for paragraph in _paragraphs(top):
        lines = [
            line.strip()
            for line in paragraph.split("\n")
            if line.strip() and not line.lstrip().startswith(("#", "|", "---", "===", "<", "!["))
        ]
        if lines:
            text = " ".join(_plain(line) for line in lines)
            end = _SENTENCE_END.search(text, 30)
            sentence = text[: end.end()] if end else text
            if _LABEL.match(lines[0]):
                labelled.append(sentence)
            else:
                yield sentence
    yield from labelled
