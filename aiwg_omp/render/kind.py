"""What each kind's file in this folder gives: its constant RENDERER."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import NamedTuple

from aiwg_omp.markdown.document import Document
from aiwg_omp.markdown.limit_keys import DENY_KEYS
from aiwg_omp.render.job import Job
from aiwg_omp.render.text import Notes

# What commands and skills can ask for in other harnesses.
KEYS_OF_COMMANDS = (
    *("allowedtools", *DENY_KEYS, "hooks", "context", "agent", "background"),
    *("model", "effort", "shell", "paths", "userinvocable", "subtask"),
)


class Renderer(NamedTuple):
    # Returns the file's text, and adds to the notes what could not carry over.
    render: Callable[[Document, Job, Notes], str]
    # The header keys that change behaviour elsewhere and not in OMP, as `normal_key` spells them.
    # Those that only label a resource, such as `color`, are not among them.
    dropped_keys: tuple[str, ...]
    # What OMP puts into every request, given the source and the rendered bytes.
    listing: Callable[[Document, Job, bytes], str] = lambda document, job, content: ""


@cache
def renderer_of(kind: str) -> Renderer:
    """It is imported only for a library that has this kind."""
    renderer: Renderer = import_module(f"aiwg_omp.render.{kind}").RENDERER
    return renderer
