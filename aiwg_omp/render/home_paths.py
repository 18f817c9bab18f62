"""How to spell the user's home at one place in a text.

OMP's `read` and `@` know only `~`. Bash knows it too, but not within quotes or after `=`.
"""

import re

from aiwg_omp.system.fences import fences

_SHELLS = ("bash", "sh", "shell", "zsh", "console", "powershell", "!")
# An apostrophe within a word opens nothing.
_CLOSED_QUOTES = re.compile(r"""(?:[^"']|(?<=\w)'|"[^"]*"|'[^']*')*+""")
_COMMAND = re.compile(r"\b(?:cat|head|tail|sed|grep|cp|ls|wc|test|python3?|node) |\[ -\w |\w=\W?\Z")


def home_at(text: str, start: int, path: str) -> str:
    """For `path`, which starts at `start`."""
    line = text[text.rfind("\n", 0, start) + 1 : start]
    fence = next((each for each in fences(text) if each.start <= start < each.end), None)
    code = line if fence else line.rpartition("`")[2]
    language = fence.info.partition(" ")[0].lower() if fence else ""
    if language and language not in ("markdown", "md", "text"):
        is_for_bash = language in _SHELLS
    else:
        is_for_bash = not path.rstrip("\"'").endswith(".md") or bool(_COMMAND.search(code))
    if not is_for_bash or code.endswith("@"):
        return "~"
    open_quote = _CLOSED_QUOTES.sub("", code, count=1)[:1]
    if open_quote == "'":
        return "'\"$HOME\"'"
    return "$HOME" if open_quote or code.endswith(('"', "=", ":", ":-")) else "~"
