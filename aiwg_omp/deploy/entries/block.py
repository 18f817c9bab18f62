"""The marker block in `.omp/AGENTS.md`. Bytes outside it belong to the operator."""

from collections.abc import Sequence

from aiwg_omp.deploy.entries.paths import CONTEXT
from aiwg_omp.errors import AiwgError
from aiwg_omp.receipts.manifest import Receipt

START = b"<!-- AIWG:omp-bootstrap:start -->"
END = b"<!-- AIWG:omp-bootstrap:end -->"


def block_of(imports: Sequence[str]) -> bytes:
    return b"\n".join([START, *(f"@{path}".encode() for path in imports), END])


def split_block(text: bytes) -> tuple[bytes, bytes | None, bytes]:
    """What stands before the block, the block with its markers, and what follows."""
    if b"\0" in text:
        raise AiwgError(f"{CONTEXT}: holds NUL bytes", "save it as UTF-8")
    starts, ends = text.count(START), text.count(END)
    if not starts and not ends:
        return text, None, b""
    start, end = text.find(START), text.find(END)
    if starts != 1 or ends != 1 or end < start:
        line = text.count(b"\n", 0, max(text.rfind(START), text.rfind(END))) + 1
        raise AiwgError(
            f"{CONTEXT}:{line}: the markers are not one ordered pair ({starts} start, {ends} end)",
            f"leave one {START.decode()} followed by one {END.decode()}, or delete both",
        )
    return text[:start], text[start : end + len(END)], text[end + len(END) :]


def placement(text: bytes | None) -> dict[str, object]:
    """What adding a block to `text` adds around it, for the receipt: removal takes it back."""
    return {"createdFile": text is None, "newlinesBefore": _newlines_before(text)}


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
    return before + newline * _newlines_before(text) + block + newline


def without_block(text: bytes, receipt: Receipt) -> bytes | None:
    """None if the file is ours alone, and goes with the block."""
    before, block, after = split_block(text)
    added, newline = placement_in(receipt), _newline_of(block or b"")
    # A line break that later text or the operator's own last line needs is not ours to take.
    if not before or before.endswith(b"\n"):
        after = after.removeprefix(newline)
    if added["newlinesBefore"] and before.endswith(b"\n" + newline):
        before = before.removesuffix(newline)
        if added["newlinesBefore"] == 2 and not after:
            before = before.removesuffix(newline)
    return None if added["createdFile"] and not before + after else before + after


def _newlines_before(text: bytes | None) -> int:
    """Enough for a blank line between `text` and the block."""
    return 0 if not text else 1 if text.endswith(b"\n") else 2


def _newline_of(text: bytes) -> bytes:
    return b"\r\n" if b"\r\n" in text else b"\n"
