"""The `@path` imports of a context file, followed as OMP follows them."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from aiwg_omp.system import inputs

MAX_DEPTH = 5
_IMPORT = re.compile(
    r"(?:^|(?<=[ \t]))@([./~A-Za-z0-9_-](?:\\ |\S)*)"
)  # `\ ` is a space from OMP 19 on
_FENCE = re.compile(r"[ \t]*(`{3,}|~{3,})")  # OMP's rule, which is looser than Markdown's


class Import(NamedTuple):
    file: str
    line: int
    typed: str
    target: str
    open_fence: int  # the line of a fence above it that never closes, or 0
    too_deep: bool

    @property
    def looks_like_a_path(self) -> bool:
        """Prose is full of `@alice` and `@types/node`, which nobody meant to import."""
        return self.typed.startswith(("./", "../", "~/")) or self.typed.endswith((".md", ".txt"))


class Expansion(NamedTuple):
    texts: dict[str, str]  # by location: the file itself, and all that it brings in
    failed: list[Import]


def read_text(location: str) -> str | None:
    """None for whatever OMP cannot read either. A byte order mark stays."""
    if inputs.is_file(location):
        with suppress(OSError):
            text = (inputs.read_if_present(location) or b"").decode(errors="replace")
            return text.replace("\r\n", "\n").replace("\r", "\n")
    return None


def expand(location: str, text: str | None = None) -> Expansion:
    """`text` stands in for what the file holds."""
    expansion = Expansion({}, [])

    def follow(file: str, text: str, depth: int) -> None:
        expansion.texts[file] = text
        for each in _imports(file, text, depth):
            if each.target in expansion.texts:
                continue
            imported = None if each.open_fence or each.too_deep else read_text(each.target)
            if imported is None:
                expansion.failed.append(each)
            else:
                follow(each.target, imported, depth + 1)

    follow(location, (read_text(location) or "") if text is None else text, 0)
    failed = [each for each in expansion.failed if each.target not in expansion.texts]
    return expansion._replace(failed=failed)


def _imports(file: str, text: str, depth: int) -> Iterator[Import]:
    fence, opened = "", 0
    fenced: list[Import] = []
    for number, line in enumerate(text.removeprefix("\ufeff").split("\n"), 1):
        marker = _FENCE.match(line)
        if marker and marker[1].startswith(fence):
            fence, opened, fenced = ("", 0, []) if fence else (marker[1], number, [])
            continue
        for match in _IMPORT.finditer(line):
            typed = match[1].rstrip(".,;:!?)]}\"'")
            if typed and len(re.findall("`+", line[: match.start()])) % 2 == 0:
                path = typed.replace("\\ ", " ")
                path = inputs.with_home(path) if path.startswith("~/") else path
                target = os.path.normpath(os.path.join(os.path.dirname(file), path))
                found = Import(file, number, typed, target, opened, depth >= MAX_DEPTH)
                if fence:
                    fenced.append(found)
                else:
                    yield found
    yield from fenced
