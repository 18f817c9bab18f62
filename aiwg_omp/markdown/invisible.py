"""Characters that the model reads, and that a reviewer does not see."""

import re

from aiwg_omp.diagnostics import Note
from aiwg_omp.errors import Unreadable

_VISIBLE_ASCII = bytes(range(0x20, 0x7F)) + b"\t\n\r\f"
# Tags spell a whole text that nothing shows, and an override shows a text in another order.
_DECEIVING = "[\u202d\u202e\U000e0000-\U000e007f]"
# A black flag, the code of a region in tags, and the closing tag, as in the flag of Scotland.
_FLAG = "\U0001f3f4[\U000e0030-\U000e0039\U000e0061-\U000e007a]{3,6}\U000e007f"
# Joiners and spaces of no width are left out: emoji and several scripts need them.
_ODD = (
    "[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202c\u2061-\u2064"
    "\u2066-\u2069\U000e0100-\U000e01ef]"
)


def hidden_characters(content: bytes) -> list[Note]:
    """A note on those that may be harmless. Raises Unreadable for the others."""
    unusual = content.translate(None, _VISIBLE_ASCII).decode(errors="ignore")
    if not unusual or not re.search(f"{_DECEIVING}|{_ODD}", unusual):
        return []
    text = content.decode(errors="replace")
    if "\0" in text and "\ufffd" in text:  # no text at all
        return []
    for match in re.finditer(f"{_FLAG}|({_DECEIVING})", text):
        if match[1]:
            cause = f"has text that a reviewer cannot see, from {_name(match[1])} on"
            raise Unreadable(cause, text.count("\n", 0, match.start()) + 1)
    found = [] if "\0" in text else sorted(set(re.findall(_ODD, text)))
    names = ", ".join(map(_name, found[:5]))
    return [Note("hidden-characters", names, tuple(found))] if found else []


def _name(character: str) -> str:
    return f"U+{ord(character):04X}"
