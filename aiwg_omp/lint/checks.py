"""What only lint looks for: dead references, misspelled models and invalid conditions."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence

from aiwg_omp.build.places import plugin_paths
from aiwg_omp.build.plugin_files import named_files
from aiwg_omp.build.references import Resolver, Text, spelled_name
from aiwg_omp.lint.findings import Finding, file_at, line_at, text_of
from aiwg_omp.lint.placing import line_of_key
from aiwg_omp.markdown.document import parse_document
from aiwg_omp.markdown.forms import LINK, PATH_FORMS, PLUGIN_PATH, QUALIFIED_COMMAND, SKILL_URL
from aiwg_omp.markdown.scan import scan
from aiwg_omp.omp.conditions import condition_fault, conditions_in
from aiwg_omp.omp.kinds import AGENT, RULE, SKILL
from aiwg_omp.render.models import word_meant
from aiwg_omp.sources.catalog import Card
from aiwg_omp.sources.files import SourceFile, has_script_name
from aiwg_omp.sources.model import Owner
from aiwg_omp.system.files import read_bytes

_HEADER_KEYS = {AGENT.name: r"spawns|agents|[\w-]*tools|permissions?", SKILL.name: r"\w*skills"}


def dead_references(resources: Sequence[Card], resolver: Resolver) -> Iterator[Finding]:
    """Also in the text of AIWG and of native sources, which a deploy does not scan."""
    for card in (each for each in resources if not each.kind.is_code):
        own = [file for file in card.resource.files if file.path.endswith(".md")]
        brings = [path for text in resolver.resolve_resource(card).values() for path in text.brings]
        brought = named_files(card, brings, resolver)
        for file in dict.fromkeys([card.resource.file, *own]):
            yield from _dead_in(Text(card, file.path), file, resolver)
        for path in brought.texts:
            yield from _dead_in(
                Text(card, path, is_brought=True), brought.files[path].file, resolver
            )


def _dead_in(text: Text, file: SourceFile, resolver: Resolver) -> Iterator[Finding]:
    card, content = text.card, text_of(file)
    is_main = file == card.resource.file and not text.is_brought
    found = scan(content, is_main=is_main)
    if card.has_own_text:  # no other harness reads it, so only OMP's own forms count
        found = [each for each in found if each.form in (LINK, SKILL_URL)]
    lines = {(each.form, each.typed): line_at(content, each.start) for each in reversed(found)}
    for form, typed in card.facts.mentions if is_main else ():
        if form in _HEADER_KEYS:
            lines[form, typed] = line_of_key(content, _HEADER_KEYS[form], typed)
    bundles = {name for owner in resolver.catalog.owners for name in owner.bundle.names}
    for form, typed in resolver.resolve(text, tuple(lines)).dead:
        qualifier, colon, _ = typed.partition(":")
        if form in PATH_FORMS:
            # Outside a skill, a link may be about the project that the text is used in.
            is_needed = is_main and (form != LINK or card.kind is SKILL)
            code = "missing-file" if is_needed else "dead-link"
        elif form == QUALIFIED_COMMAND:
            code = "unknown-command"
        else:
            code = "outside-name" if colon and qualifier.lower() not in bundles else "unknown-name"
        yield Finding(file.path, lines[form, typed], code, spelled_name(form, typed))
    for match in re.finditer(r"skill://([\w-]+)/([\w./-]*\w\.\w+)", content):
        for skill in resolver.directory.meant(card, SKILL_URL, match[1])[:1]:
            if match[2] not in ("SKILL.md", *dict(skill.resource.support)):
                yield Finding(file.path, line_at(content, match.start()), "missing-file", match[0])


def missing_programs(owner: Owner) -> Iterator[Finding]:
    """The plugin's own scripts that its hooks and servers start."""
    for path, _, fault, _ in (*owner.bundle.hooks, *owner.bundle.servers):
        text = "" if fault else text_of(file_at(owner.source, path))
        for start, _, form, typed in scan(text, is_main=False):
            for script in plugin_paths([typed], owner) if form == PLUGIN_PATH else ():
                is_absent = not os.path.exists(os.path.join(owner.source.root, script))
                if is_absent and has_script_name(script):
                    yield Finding(path, line_at(text, start), "missing-file", typed)


def misspelled_models(resources: Iterable[Card]) -> Iterator[Finding]:
    for card in (each for each in resources if each.kind is AGENT):
        for word in card.facts.model_words:
            if meant := word_meant(word):
                file = card.resource.file
                line = line_of_key(text_of(file), "model", word)
                yield Finding(file.path, line, "model-misspelled", f"{word}; is it {meant}?")


def invalid_conditions(resources: Iterable[Card]) -> Iterator[Finding]:
    for card in (each for each in resources if each.kind is RULE):
        if card.facts.fault:
            continue
        file = card.resource.file
        text = text_of(file)
        document = parse_document(read_bytes(file.location), RULE.name, file.path)
        for condition in conditions_in(document.get("condition", "ttsrtrigger")):
            if fault := condition_fault(condition):
                line = line_of_key(text, "condition|ttsr_?trigger", condition)
                yield Finding(file.path, line, "condition-invalid", f"{condition}: {fault}")
