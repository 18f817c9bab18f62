"""A one-line description for a resource whose author wrote none."""

import re
from collections.abc import Iterator

from aiwg_omp.sources.markdown.document import Document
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
    title = title_of(document)
    sentence = next(_opening_sentences(document.body), "")
    line = f"{title}: {sentence}" if title and sentence else title or sentence
    if len(line) > MAX_LENGTH:
        line = line[: MAX_LENGTH - 3].rsplit(" ", 1)[0].rstrip(",;:") + "..."
    return line or name.replace("-", " ")


def title_of(document: Document) -> str:
    first = next(_paragraphs(document.body), "").partition("\n")[0]
    heading = _plain(first.strip("# ")) if first.startswith("#") else ""
    return heading or document.string("title")


def _paragraphs(body: str) -> Iterator[str]:
    """Those outside comments and code, lazily: the answer is nearly always near the top."""
    top = body[:SEARCHED_CHARACTERS]
    for start, end in outside_fences(top):
        yield from filter(None, map(str.strip, _PARAGRAPH_BREAK.split(top[start:end])))


def _plain(line: str) -> str:
    return _MARKUP.sub(r"\1", line.strip())


def _opening_sentences(body: str) -> Iterator[str]:
    """Sentences from prose come first; labelled lines such as `**Scope**: x` are a last resort."""
    labelled = []
    for paragraph in _paragraphs(body):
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
