"""From a source's file to the bytes that OMP reads as its author meant them."""

from collections.abc import Mapping
from typing import NamedTuple

from aiwg_omp.render.agent import render_agent
from aiwg_omp.render.checks import check_document, hidden_characters
from aiwg_omp.render.prompt import render_prompt
from aiwg_omp.render.rule import render_rule
from aiwg_omp.render.skill import render_skill
from aiwg_omp.render.text import Notes
from aiwg_omp.sources.markdown.document import parse_document, resource_name
from aiwg_omp.sources.model import Resource, Unreadable
from aiwg_omp.sources.tree import name_fault
from aiwg_omp.system.files import digest


class Output(NamedTuple):
    name: str
    kernel: bool
    digest: str
    source_digest: str
    notes: Notes
    content: bytes


def render(
    resource: Resource, source: bytes, models: Mapping[str, list[str]], name: str = ""
) -> Output:
    """`name` replaces the resource's own. Raises Unreadable."""
    document = parse_document(source, resource.kind)
    own_name = resource_name(resource, document)
    name = name or own_name
    if fault := name_fault(name):
        raise Unreadable(fault)
    notes = check_document(resource, document, source) + hidden_characters(source)
    if resource.kind == "agent":
        text = render_agent(document, name, resource.dialect, models, notes)
    elif resource.kind == "prompt":
        text = render_prompt(document, name, resource.dialect, notes)
    elif resource.kind == "rule":
        text = render_rule(document, name, resource)
    else:
        text = render_skill(document, name, renamed=name != own_name)
    # A checkout with other line endings must give the same receipt.
    unix = source.replace(b"\r\n", b"\n") if b"\r" in source else source
    source_digest = digest(unix)
    is_copy = text is document.text and source.startswith(b"---") and unix is source
    content = source if is_copy else text.encode()
    content_digest = source_digest if is_copy else digest(content)
    kernel = bool(document.flag("kernel"))
    return Output(name, kernel, content_digest, source_digest, notes, content)
