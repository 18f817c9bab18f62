"""A one-line description for a resource whose author wrote none."""

import re
from collections.abc import Iterator

from aiwg_omp.corpus.document import Document

MAX_LENGTH = 240
SEARCHED_CHARACTERS = 6_000

_HIDDEN = re.compile(r"<!--.*?-->|^ *(```|~~~).*?(?:^ *\1|\Z)", re.DOTALL | re.MULTILINE)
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
    first = next((line for line in _visible(document.body).split("\n") if line.strip()), "")
    heading = _plain(first.strip("# ")) if first.startswith("#") else ""
    return heading or document.string("title")


def _visible(body: str) -> str:
    return _HIDDEN.sub("", body[:SEARCHED_CHARACTERS])


def _plain(line: str) -> str:
    return _MARKUP.sub(r"\1", line.strip())


def _opening_sentences(body: str) -> Iterator[str]:
    """Sentences from prose come first; labelled lines such as `**Scope**: x` are a last resort."""
    labelled = []
    for paragraph in _visible(body).split("\n\n"):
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
