"""The source `.`: which of the project's own resources OMP lacks, and which it loads in place."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from aiwg_omp.build.model import Project
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.errors import Unreadable
from aiwg_omp.omp.kinds import PROMPT, RULE, SKILL
from aiwg_omp.omp.names import COMMANDS
from aiwg_omp.render.job import Job
from aiwg_omp.sources.catalog import Card
from aiwg_omp.sources.conventions import Original
from aiwg_omp.sources.dialects import OWN_FOLDERS
from aiwg_omp.sources.model import ResourceId
from aiwg_omp.system.cache import Cache

# The files that every supported OMP finds by itself. A link that we do not follow is a resource
# with its own path.
FOUND_BY_OMP = re.compile(
    r"\.claude/commands(/.+\.md)?|\.opencode/commands(/[^/]+\.md)?"
    r"|\.(claude|opencode)/skills(/[^/.][^/]*/SKILL\.md|/[^/.]+)?"
)
_TOOLS = list(dict.fromkeys(folder.partition("/")[0] for folder in OWN_FOLDERS))


class Own(NamedTuple):
    in_place: list[Card]  # OMP loads these by itself, so no deployed resource may have their names
    not_copied: set[ResourceId]
    diagnostics: list[Diagnostic]


def sort_own(cards: Sequence[Card], project: Project, cache: Cache) -> Own:
    groups: dict[str, list[Card]] = {}
    for card in cards:
        groups.setdefault(card.label.lower(), []).append(card)
    own = Own(in_place=[], not_copied=set(), diagnostics=[])
    for group in groups.values():
        _sort_namesakes(sorted(group, key=_tool_rank), own, cache)
        own.not_copied.update(card.id for card in group if _is_a_shared_skill(card, project))
    return own


def _is_a_shared_skill(card: Card, project: Project) -> bool:
    """Projects often keep a skill in `.agents/skills` too, where OMP has it already."""
    path = f"{project.scope.folders[SKILL.name]}/{card.id.name}{SKILL.main_file}"
    return card.kind is SKILL and path in project.operators_files


def _sort_namesakes(group: Sequence[Card], own: Own, cache: Cache) -> None:
    originals = {card.id: _original(card, cache) for card in group}
    found = [card for card in group if FOUND_BY_OMP.fullmatch(card.resource.file.path)]
    # OMP keeps one for each name. A command in a subfolder is also `/folder:name`.
    loaded = [card for card in found if card is found[0] or _has_long_name(card)]
    working = [card for card in loaded if not _has_loss(card, originals[card.id])]
    for card in working:
        own.not_copied.add(card.id)
        if ignored := originals[card.id].ignored:
            own.diagnostics.append(Diagnostic("not-carried", _path(card), ", ".join(ignored)))
    # Our prompt cannot take the place of the original: OMP prefers the command.
    own.in_place.extend(card for card in loaded if card in working or card.kind is PROMPT)

    kept = list(working)
    for card in (card for card in group if card not in working):
        original = originals[card.id]
        if any(_covers(originals[other.id], original) for other in kept):
            own.not_copied.add(card.id)
        elif card.kind is not RULE and any(_tool_rank(o) != _tool_rank(card) for o in kept):
            own.not_copied.add(card.id)
            own.diagnostics.append(
                Diagnostic("not-carried", _path(card), "another tool's version is used")
            )
        else:
            kept.append(card)
            if card in loaded and card.kind is PROMPT and original.loss:
                own.diagnostics.append(Diagnostic("command-misread", _path(card), original.loss))


def _covers(kept: Original, other: Original) -> bool:
    if not other.text or kept.text != other.text:
        return False
    return kept.always_on or (not other.always_on and set(other.globs) <= set(kept.globs))


def _has_loss(card: Card, original: Original) -> bool:
    is_hidden = card.kind is PROMPT and card.id.name in COMMANDS and not _has_long_name(card)
    return is_hidden or bool(original.loss)


def _has_long_name(card: Card) -> bool:
    return _path(card).startswith(".claude/commands/") and bool(card.namespace)


def _path(card: Card) -> str:
    return card.resource.file.path


def _tool_rank(card: Card) -> int:
    """This is also OMP's order among the files that it finds."""
    tool = _path(card).partition("/")[0]
    return _TOOLS.index(tool) if tool in _TOOLS else len(_TOOLS)


def _original(card: Card, cache: Cache) -> Original:
    resource, file = card.resource, card.resource.file
    if resource.refusal:  # we may not read it, but OMP may
        return Original()
    job = Job(resource.kind, resource.dialect, file.path, resource.stem, card.id.name)

    def read() -> Original:
        from aiwg_omp.render.original import read_original  # a warm run needs no YAML parser

        return read_original(job, file.location)

    try:
        return cache.get(file.version and ("original", file.version, job), read)
    except (Unreadable, OSError):
        return Original()
