"""Read the facts for a resource's card."""

import json
from contextlib import suppress

from aiwg_omp.errors import Unreadable
from aiwg_omp.markdown.document import Document, is_slug, parse_document, slugify
from aiwg_omp.markdown.forms import Mentions
from aiwg_omp.markdown.invisible import hidden_characters
from aiwg_omp.markdown.lists import names_of
from aiwg_omp.markdown.scan import mentions_in
from aiwg_omp.markdown.summary import description_of
from aiwg_omp.omp.kinds import AGENT, KINDS, SKILL
from aiwg_omp.sources.dialects import AIWG
from aiwg_omp.sources.files import SourceFile
from aiwg_omp.sources.model import Facts, Resource
from aiwg_omp.sources.referred import header_references
from aiwg_omp.system.filenames import name_fault
from aiwg_omp.system.files import read_bytes


def read_facts(resource: Resource) -> Facts:
    """Raises OSError."""
    content = read_bytes(resource.file.location)
    try:
        document = parse_document(content, resource.kind, resource.file.path)
        hidden_characters(content)  # also for a skill that `show` serves from its source
    except Unreadable as fault:
        return Facts(resource.stem, fault=str(fault), fault_line=fault.line)
    name = resource_name(resource, document)
    if cause := name_fault(name):
        return Facts(resource.stem, fault=cause)
    description = " ".join(description_of(document, name).split())
    is_scanned = not resource.dialect.knows_omp
    mentions = mentions_in(f"{description}\n{document.body}", is_main=True) if is_scanned else ()
    if resource.kind == AGENT.name:
        mentions = (*header_references(document, resource.dialect), *mentions)
    user_only = bool(document.flag("disablemodelinvocation"))
    return Facts(
        name,
        declared_name=document.string("name"),
        description=description,
        kernel=bool(document.flag("kernel")),
        user_only=user_only,
        hides_itself=user_only or bool(document.flag("hide")),
        unpublished=not resource.dialect.knows_omp and _is_unpublished(document),
        command_hint=_command_hint(document) if resource.dialect is AIWG else None,
        is_core=document.string("activation").lower() == "core",
        model_words=_model_words(document),
        mentions=mentions,
        hooks=_hooks(resource, document),
    )


def read_mentions(file: SourceFile) -> Mentions:
    """Of a Markdown file that is no resource. One that is not UTF-8 is copied as it is."""
    try:
        return mentions_in(read_bytes(file.location).decode(), is_main=False)
    except UnicodeDecodeError:
        return ()


def _hooks(resource: Resource, document: Document) -> str:
    hooks = document.get("hooks")
    if not hooks or resource.kind not in (AGENT.name, SKILL.name) or resource.dialect.is_native:
        return ""
    return json.dumps(hooks, default=str)


def _is_unpublished(document: Document) -> bool:
    metadata = document.get("metadata")
    nested = metadata if isinstance(metadata, dict) else {}
    return any(
        document.flag(word) or str(nested.get(word)).lower() == "true"
        for word in ("internal", "draft", "deprecated")
    )


def _command_hint(document: Document) -> str | None:
    if "commandhint" not in document.header.fields or document.flag("commandhint") is False:
        return None
    hint = document.get("commandhint")
    if isinstance(hint, list):  # the lines of a value that is not valid YAML
        hint = {key: text.strip() for key, _, text in (str(line).partition(":") for line in hint)}
    arguments = hint.get("argumentHint") if isinstance(hint, dict) else None
    if isinstance(arguments, list):  # YAML reads `[--json]` as a list
        return f"[{', '.join(map(str, arguments))}]"
    return arguments if isinstance(arguments, str) else ""


def _model_words(document: Document) -> tuple[str, ...]:
    words = names_of([document.get(key) for key in ("model", "modelrole", "modeltier")])
    return tuple(word.lower().removesuffix("[1m]") for word in words)


def read_declared_name(location: str) -> str:
    with suppress(Unreadable, OSError):
        return parse_document(read_bytes(location), SKILL.name).string("name")
    return ""


def resource_name(resource: Resource, document: Document) -> str:
    """The name that OMP will know it by."""
    declared = document.string("name")
    kind = KINDS.get(resource.kind)
    # Native agents spawn each other by these names, slugs or not.
    is_native = kind is AGENT and resource.dialect.is_native and not name_fault(declared)
    if is_native or (kind and kind.named_by_header and is_slug(declared)):
        return declared
    if kind is SKILL and not is_slug(resource.stem):
        return slugify(resource.stem) or slugify(declared)
    return "-".join(resource.stem.split())
