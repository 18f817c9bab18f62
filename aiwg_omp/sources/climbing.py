"""How far above its own folder a skill's script goes. It is all that we ask of a script's text."""

import re

# One expression that goes upwards, in a shell, in JavaScript or in Python.
_STEPS = re.compile(
    rb"""\.\.(?:(?:/|['"] ?[,/] ?['"])\.\.)+|(?:\.parent\b){2,}|\.parents\[(\d)\]"""
)
_NESTED = re.compile(rb"""dirname(?:[ ("$]+(?:[\w.]+\.)?dirname)+""")
_STARTS_AT_THE_FILE = re.compile(rb"__file__|__filename|\$\{?0\b|BASH_SOURCE")


def steps_up(script: bytes) -> int:
    """In its longest expression."""
    most = int(re.search(rb"""[/'"]\.\.[/'"]""", script) is not None)
    for match in (*_STEPS.finditer(script), *_NESTED.finditer(script)):
        if match.lastindex:
            steps = int(match[1]) + 1
        else:
            steps = len(re.findall(rb"\.\.|\.parent|dirname", match[0]))
        line = script[script.rfind(b"\n", 0, match.start()) + 1 : match.end() + 80].split(b"\n")[0]
        # The first step from a file only leads to its folder.
        if not match[0].startswith(b"..") and _STARTS_AT_THE_FILE.search(line):
            steps -= 1
        most = max(most, steps)
    return most
