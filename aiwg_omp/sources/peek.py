"""What the top of a file says about it. No parser runs, so a broken resource is still one."""

import re

TOP_BYTES = 65_536
_BEFORE = rb"(?:[\xef\xbb\xbf\xff\xfe\s]|<!--.*?-->)*+"  # a byte order mark, blank lines, comments
_HEADERS = (
    rb"---(.*?)(?:[\r\n]---|\Z)",  # YAML
    rb"\+\+\+(.*?)(?:[\r\n]\+\+\+|\Z)",  # TOML
    rb'(?:;;;\s*)?(\{\s*".*?)(?:\}\s*[\r\n]|\Z)',  # JSON
)
_HEADER = re.compile(_BEFORE + rb"(?:" + rb"|".join(_HEADERS) + rb")", re.DOTALL)


def header_keys(location: str) -> set[bytes]:
    header = _HEADER.match(_top(location))
    text = b"".join(header.groups(b"")).lower() if header else b""
    found = re.findall(rb'[\r\n]([\w-]+) *[:=]|"([\w-]+)" *:', text)
    return {plain or quoted for plain, quoted in found}


def has_stray_keys(location: str) -> bool:
    """Whether an agent's keys are near the top, though not in a header."""
    return re.search(rb"(?im)^\s*(?:description|tools) *:", _top(location)[:1_000]) is not None


def is_disabled(location: str) -> bool:
    header = _HEADER.match(_top(location))
    return bool(header and re.search(rb"(?im)^disable: *true\b", header[0]))


def is_gemini_command(location: str) -> bool:
    return re.search(rb"(?m)^\W*prompt\W*=", _top(location)) is not None


def _top(location: str) -> bytes:
    with open(location, "rb") as file:
        return file.read(TOP_BYTES).replace(b"\0", b"")  # without these, UTF-16 reads as ASCII
