"""What AIWG's provider may have written for a source's file.

That is a header, a blank line and the stripped body. The edited file shows how each part looked,
and the source shows it for the parts that were edited.
"""

import json
import re
import textwrap
from collections.abc import Iterator
from itertools import islice, product

from aiwg_omp.errors import Unreadable
from aiwg_omp.markdown.document import Document, parse_document
from aiwg_omp.markdown.lists import items_of
from aiwg_omp.omp.kinds import AGENT, PROMPT
from aiwg_omp.render.job import Job

_MOST_HEADERS = 5_000
_HEADER = re.compile(r"\A---\n(.*?\n)---\n", re.DOTALL)
_KEY_WITH_VALUE = re.compile(r"(?m)^(?=\S)([^:\n]*).*\n(?:(?:[ \t-].*)?\n)*")
# What the provider may put after the body: the rules of an agent, or a prompt's arguments.
_ADDED_END = re.compile(r"(?s)\n+<!-- AIWG:bound-rules:start -->.*:end -->|\n+[^\n]*\$@(?=\n)")
_SAME_TOOLS = ("read", "write", "edit", "bash", "grep", "glob", "task")
_TOOLS = {name.capitalize(): name for name in _SAME_TOOLS} | {name: name for name in _SAME_TOOLS}
_TOOLS |= {"MultiEdit": "edit", "WebSearch": "web_search", "TodoWrite": "todo"}


def possible_renders(job: Job, source: bytes, edited: bytes) -> Iterator[bytes]:
    try:
        document = parse_document(source, job.kind)
    except Unreadable:
        return
    text = edited.decode("utf-8-sig", "replace").replace("\r\n", "\n")
    header = _HEADER.match(text)
    on_disk = {key[1]: key[0] for key in _KEY_WITH_VALUE.finditer(header[1] if header else "")}
    bodies = _bodies(job, document, text[header.end() :] if header else text)
    rebuilt = _rebuilt_keys(job, document)
    # Each key is as on disk, as the source gives it, or absent.
    versions = [
        dict.fromkeys([on_disk.get(key, ""), rebuilt.get(key, ""), ""]) for key in rebuilt | on_disk
    ]
    headers = ["".join(on_disk.values()), *map("".join, islice(product(*versions), _MOST_HEADERS))]
    for keys, body in product(headers, bodies):
        yield f"---\n{keys}---\n\n{body}\n".encode()


def _bodies(job: Job, document: Document, on_disk: str) -> list[str]:
    body = document.body.strip()
    if job.kind == PROMPT.name:
        body = re.sub(r"\$\{(ARGUMENTS|@|\d+)\}", r"$\1", body)
    return [body, *(body + end for end in _ADDED_END.findall(on_disk)[-1:]), on_disk.strip()]


def _rebuilt_keys(job: Job, document: Document) -> dict[str, str]:
    description = _scalar("description", document.string("description") or job.stem)
    if job.kind != AGENT.name:
        return {"description": description}
    spawns = items_of(document.get("spawns"))
    tools = [_TOOLS[name] for name in items_of(document.get("tools")) if name in _TOOLS]
    return {
        "name": _scalar("name", document.string("name") or job.stem),
        "description": description,
        "spawns": _sequence("spawns", spawns),
        "tools": _sequence("tools", [tool for tool in tools if spawns or tool != "task"]),
        "model": _scalar("model", document.string("model")),
    }


def _scalar(key: str, value: str) -> str:
    """As the provider's YAML library writes it, folded at 80 columns."""
    if ": " in value or " #" in value:
        value = json.dumps(value, ensure_ascii=False)
    lines = textwrap.wrap(
        f"{key}: {value}",
        80,
        subsequent_indent="  ",
        break_long_words=False,
        break_on_hyphens=False,
    )
    return "".join(f"{line}\n" for line in lines)


def _sequence(key: str, items: list[str]) -> str:
    lines = [f"  - {item}\n" for item in dict.fromkeys(items)]
    return f"{key}:\n{''.join(lines)}" if lines else f"{key}: []\n"
