"""The marker block in `.omp/AGENTS.md`. Bytes outside it belong to the operator."""

import re
from collections.abc import Mapping, Sequence

from aiwg_omp.deploy.entries.entry import Change, Entry
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.scope import Scope
from aiwg_omp.receipts.manifest import Receipt
from aiwg_omp.receipts.paths import CONTEXT, END, START, home_manifest
from aiwg_omp.system.fences import fences, outside_fences

_BOM = b"\xef\xbb\xbf"
_NAME = "AGENTS.md"  # in the manifest
_OTHER_BLOCK = re.compile(
    rb"(?s)<!-- AIWG:(?P<name>(?!omp-bootstrap)[\w-]+):start -->"
    rb"(?P<text>.*?)<!-- AIWG:(?P=name):end -->(?:\r?\n)?"
)


class BlockEntry(Entry):
    is_part = True

    @staticmethod
    def can_be_at(scope: Scope, path: str) -> bool:
        return path == CONTEXT and scope.is_project

    @staticmethod
    def recorded_as(scope: Scope, receipt_file: str, name: str) -> str | None:
        is_block = name == _NAME and scope.is_project and receipt_file == home_manifest(scope)
        return CONTEXT if is_block else None

    @property
    def receipt_place(self) -> tuple[str, str]:
        return home_manifest(self.scope), _NAME

    def read(self, host: bytes) -> bytes | None:
        return split_block(host)[1]

    def write(self, host: bytes | None, changes: Sequence[Change]) -> bytes | None:
        [(_, content, receipt)] = changes
        return without_block(host or b"", receipt) if content is None else with_block(host, content)

    def placement(self, host: bytes | None, recorded: Sequence[Receipt]) -> Mapping[str, object]:
        if recorded and self.read(host or b"") is not None:
            return placement_in(recorded[0])
        return placement(host)


def split_block(text: bytes) -> tuple[bytes, bytes | None, bytes]:
    """What stands before the block, the block with its markers, and what follows."""
    if b"\0" in text:
        raise AiwgError(f"{CONTEXT}: holds NUL bytes", "save it as UTF-8")
    starts, ends = _positions(START, text), _positions(END, text)
    if not starts and not ends:
        return text, None, b""
    if len(starts) != 1 or len(ends) != 1 or ends < starts:
        line = text.count(b"\n", 0, max(starts + ends)) + 1
        counts = f"{len(starts)} start, {len(ends)} end"
        raise AiwgError(
            f"{CONTEXT}:{line}: the markers are not one ordered pair ({counts})",
            f"leave one {START.decode()} followed by one {END.decode()}, or delete both",
        )
    start, end = starts[0], ends[0] + len(END)
    return text[:start], text[start:end], text[end:]


def other_blocks(text: bytes) -> list[re.Match[bytes]]:
    """Those that AIWG's own provider wrote besides ours, each with its `name` and `text`."""
    starts = set(_positions(b"<!-- AIWG:", text))
    return [block for block in _OTHER_BLOCK.finditer(text) if block.start() in starts]


def operator_text(text: bytes) -> bytes:
    """What stands outside all blocks."""
    before, _, after = split_block(text)
    return _OTHER_BLOCK.sub(b"", before + after)


def _positions(marker: bytes, text: bytes) -> list[int]:
    """A marker in a code fence, or between backticks, is the operator's example."""
    unquoted = re.compile(rb"(?<!`)%s|%s(?!`)" % (marker, marker))
    return [
        match.start()
        for start, end in outside_fences(_byte_for_byte(text))
        for match in unquoted.finditer(text, start, end)
    ]


def _byte_for_byte(text: bytes) -> str:
    """Text in which each offset is that of the bytes."""
    if text.startswith(_BOM):
        text = b" " * len(_BOM) + text.removeprefix(_BOM)
    return text.decode("latin-1")


def _at_new_block(text: bytes) -> tuple[bytes, bytes]:
    """The text before and after a new block. It comes last, but before an unclosed fence."""
    for fence in fences(_byte_for_byte(text)):
        if not fence.closed:
            start = max(fence.start, len(_BOM)) if text.startswith(_BOM) else fence.start
            return text[:start], text[start:]
    return text, b""


def placement(text: bytes | None) -> dict[str, object]:
    """What adding a block to `text` adds around it, for the receipt: removal takes it back."""
    newlines = _newlines_between(*_at_new_block(text or b""))
    return {"createdFile": text is None, "newlinesBefore": newlines}


def placement_in(receipt: Receipt) -> dict[str, object]:
    """AIWG's own provider records none; it adds a blank line, and deletes a file left blank."""
    return {
        "createdFile": receipt.get("createdFile", True),
        "newlinesBefore": receipt.get("newlinesBefore", 1),
    }


def with_block(text: bytes | None, block: bytes) -> bytes:
    before, old, after = split_block(text or b"")
    newline = _newline_of(old or before)
    block = block.replace(b"\r\n", b"\n").replace(b"\n", newline)
    if old is not None:
        return before + block + after
    before, after = _at_new_block(before)
    return before + newline * _newlines_between(before, after) + block + newline + after


def without_block(text: bytes, receipt: Receipt) -> bytes | None:
    """None if the file is ours alone, and goes with the block."""
    before, block, after = split_block(text)
    added, newline = placement_in(receipt), _newline_of(block or b"")
    # A line break that later text or the operator's own last line needs is not ours to take.
    if before in (b"", _BOM) or before.endswith(b"\n"):
        after = after.removeprefix(newline)
    if added["newlinesBefore"] and before.endswith(b"\n" + newline):
        before = before.removesuffix(newline)
        if added["newlinesBefore"] == 2 and not after:
            before = before.removesuffix(newline)
    return None if added["createdFile"] and not before + after else before + after


def _newlines_between(before: bytes, after: bytes) -> int:
    """Enough for a blank line between `before` and the block."""
    if not before or (before == _BOM and after):
        return 0
    return 1 if before.endswith(b"\n") else 2


def _newline_of(text: bytes) -> bytes:
    return b"\r\n" if b"\r\n" in text else b"\n"
