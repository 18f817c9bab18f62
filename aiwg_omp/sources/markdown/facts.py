"""Read the facts for a resource's card."""

from aiwg_omp.omp.kinds import AGENT
from aiwg_omp.sources.facts import Facts
from aiwg_omp.sources.markdown.document import Document, parse_document, resource_name
from aiwg_omp.sources.markdown.lists import names_of
from aiwg_omp.sources.markdown.referred import header_references
from aiwg_omp.sources.markdown.summary import description_of
from aiwg_omp.sources.model import Resource, Unreadable
from aiwg_omp.sources.tree import name_fault
from aiwg_omp.system.files import read_bytes


def read_facts(resource: Resource) -> Facts:
    """Raises OSError."""
    content = read_bytes(resource.file.location)
    try:
        document = parse_document(content, resource.kind, resource.file.path)
    except Unreadable as fault:
        return Facts(resource.stem, fault=str(fault))
    name = resource_name(resource, document)
    if cause := name_fault(name):
        return Facts(resource.stem, fault=cause)
    is_agent = resource.kind == AGENT.name
    return Facts(
        name,
        description=" ".join(description_of(document, name).split()),
        kernel=bool(document.flag("kernel")),
        model_words=_model_words(document),
        mentions=tuple(header_references(document, resource.dialect)) if is_agent else (),
    )


def _model_words(document: Document) -> tuple[str, ...]:
    words = names_of([document.get(key) for key in ("model", "modelrole", "modeltier")])
    return tuple(word.lower().removesuffix("[1m]") for word in words)
