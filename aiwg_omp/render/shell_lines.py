"""Commands that another harness runs before the model reads a text.

In OMP a text never runs anything. Each command becomes an instruction, so that it passes through
the bash tool, its approvals and the guard.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from aiwg_omp.render.text import replaced
from aiwg_omp.system.fences import Fence, fences, outside_fences

# The text of these sources stays as it is written.
GEMINI_ARGUMENTS = "{{args}}"

# Other code spans are matched too, so that a sample of the syntax inside one is passed over.
_SHELL_LINE_OR_SPAN = re.compile(
    r"(?<!\S)!`(?P<command>[^`\n]+(?:\n[^`\n]+){0,20})`|(?<!`)(`++).+?(?<!`)\2(?!`)"
)
_WHOLE_LINE = re.compile(r"^[ \t]*(?P<line>!`(?P<command>[^`\n]+)`)[ \t]*$", re.MULTILINE)
_GEMINI_OPENING = re.compile(r"[!@]\{")
_BRACE = re.compile(r"[{}]")


class ShellLine(NamedTuple):
    start: int
    end: int
    instruction: str


def shell_lines(text: str) -> list[ShellLine]:
    """Claude Code's and OpenCode's !`command`, and fenced `!` blocks, in order."""
    if "!`" not in text and "`!" not in text and "` !" not in text:
        return []
    found = [
        ShellLine(match.start(), match.end(), _run_first(match["command"]))
        for start, end in outside_fences(text)
        for match in _SHELL_LINE_OR_SPAN.finditer(text, start, end)
        if match["command"]
    ]
    for fence in fences(text):
        found += _in_fence(text, fence)
    return sorted(found)


def _in_fence(text: str, fence: Fence) -> Iterator[ShellLine]:
    if fence.info == "!":
        lead = text[fence.start : text.index(fence.marker, fence.start)]  # maybe with a bullet
        indent = re.sub(r"[^\s>]", " ", lead)
        opening = f"{lead}Run this with bash first, and use its output:\n{indent}{fence.marker}sh\n"
        yield ShellLine(fence.start, fence.end, opening + text[fence.code_start : fence.end])
    elif fence.info not in ("md", "markdown"):  # those are samples of other files
        for match in _WHOLE_LINE.finditer(text, fence.code_start, fence.code_end):
            yield ShellLine(*match.span("line"), _run_first(match["command"]))


def with_instructions(text: str) -> str:
    return replaced(text, shell_lines(text))


def with_gemini_instructions(text: str) -> str:
    """`!{command}` and `@{path}`, which end at the brace that balances their first."""
    changes, position = [], 0
    while opening := _GEMINI_OPENING.search(text, position):
        end = _closing_brace(text, opening.end())
        if end is None:
            break
        inside = text[opening.end() : end].strip()
        if opening[0] == "@{":
            instruction = f"(read {_code_span(inside)} first, and use its content here)"
        elif GEMINI_ARGUMENTS in inside:
            instruction = _run_first(inside, ", with the user's words quoted for the shell")
        else:
            instruction = _run_first(inside)
        position = end + 1
        changes.append((opening.start(), position, instruction))
    return replaced(text, changes)


def _closing_brace(text: str, start: int) -> int | None:
    depth = 1
    for brace in _BRACE.finditer(text, start):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return brace.start()
    return None


def _run_first(command: str, manner: str = "") -> str:
    return f"(run {_code_span(command.strip())} with bash first{manner}, and use its output here)"


def _code_span(code: str) -> str:
    longest = max(map(len, re.findall("`+", code)), default=0)
    ticks = "`" * (longest + 1)
    return f"{ticks} {code} {ticks}" if longest else f"`{code}`"
