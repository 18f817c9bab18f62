"""`show`."""

import sys
from base64 import b64encode
from collections.abc import Sequence
from typing import Any

import click

from aiwg_omp.cli.completion import complete_shown
from aiwg_omp.cli.library.shared import library_options, open_reporting, types_in
from aiwg_omp.cli.options import Common
from aiwg_omp.cli.output import inert, say, say_json
from aiwg_omp.errors import AiwgError
from aiwg_omp.markdown.outline import outline, section
from aiwg_omp.omp.kinds import SKILL
from aiwg_omp.search.governing import governing_rules
from aiwg_omp.search.library import Library, Row
from aiwg_omp.search.texts import Referred, read_own_file
from aiwg_omp.sources.catalog import Card


@click.command("show")
@click.argument(
    "words", nargs=-1, required=True, metavar="[TYPE] NAME", shell_complete=complete_shown
)
@click.option("--resources", is_flag=True, help="List its support files.")
@click.option("--resource", metavar="PATH", help="Print a file, by its path from the resource.")
@click.option("--section", "sections", multiple=True, metavar="HEADING", help="Print only this.")
@click.option("--rules", is_flag=True, help="List the rules that govern it.")
@click.option("--with-rule-bodies", is_flag=True, help="Print those rules too.")
@click.option("--first", is_flag=True, help="Take the first of several that have the name.")
@click.option("--body", is_flag=True, help="The whole file, as by default; with --rules, both.")
@library_options
def show_command(
    common: Common,
    words: list[str],
    resources: bool,
    resource: str | None,
    sections: list[str],
    rules: bool,
    with_rule_bodies: bool,
    first: bool,
    body: bool,
    sources: list[str],
    form: str | None,
    compact: bool,
) -> None:
    """Print a resource as its source has it. NAME may also be an id or a path.

    \b
    Examples:
      aiwg show skill release-notes
      aiwg show release-notes --resource references/style.md
      aiwg show skill release-notes --rules --with-rule-bodies
      aiwg show template risk-list
      aiwg show metadata release-notes
      aiwg show '$AIWG_ROOT/docs/guide.md'
    """
    metadata, kind, name = _shown(words)
    rules = rules or with_rule_bodies
    wants_text = resource is not None or bool(sections)
    if [metadata, resources, wants_text or rules].count(True) > 1:
        raise click.UsageError("`metadata`, --resources and a file's text exclude each other")
    as_json = common.as_json or form == "json"
    library = open_reporting(common, sources)
    facts: dict[str, Any] = {}
    if not (kind or metadata or resources or resource or rules) and library.is_file(name):
        file = _referred(library, None, name)
    else:
        card = library.find(name, kind, first=first)
        facts = _facts(library, card)
        if rules:
            facts["governingRules"] = _rule_rows(library, card, with_rule_bodies)
            if not as_json:
                _print_rules(facts)
        if metadata or resources or (rules and not (wants_text or body)):
            if as_json:
                say_json(facts, compact=compact)
            elif not rules:
                _describe(facts, metadata)
            return
        file = read_own_file(card) if resource is None else _referred(library, card, resource)

    text = _text(file.content, sections)
    if as_json:
        say_json(facts | {"path": file.location} | _content(file.content, text), compact=compact)
        return
    if text is not None:
        click.echo(inert(text), nl=False)
    elif sys.stdout.isatty():
        raise AiwgError(f"{file.location}: not UTF-8 text", "redirect the output to a file")
    else:
        click.echo(file.content, nl=False)
    if "folder" in facts and resource is None and not common.quiet:
        say(f"\nThe skill's folder, where its relative paths start: {facts['folder']}", err=True)


def _referred(library: Library, card: Card | None, typed: str) -> Referred:
    from aiwg_omp.search import source_files  # showing a resource is spared the walk of a source

    if card is None:
        return source_files.read_from_root(library.catalog.sources, typed)
    return source_files.read_beside(card, typed)


def _facts(library: Library, card: Card) -> Row:
    facts = library.row(card) | {"resources": [path for path, _ in card.resource.support]}
    if card.id.kind == SKILL.name and (folder := library.folder_of(card)):
        facts["folder"] = folder
    return facts


def _rule_rows(library: Library, card: Card, with_bodies: bool) -> list[Row]:
    rows = []
    for rule, reason in governing_rules(library, card):
        rows.append(library.row(rule) | {"applicability": [reason]})
        if with_bodies:
            rows[-1]["body"] = read_own_file(rule).content.decode()
    return rows


def _print_rules(facts: Row) -> None:
    rules = facts["governingRules"]
    if not rules:
        say(f"No rule is bound to {facts['id']}, and it refers to none.")
    for rule in rules:
        say(f"{rule['id']} ({rule['applicability'][0]}): {rule['description']}")
    for rule in rules:
        if "body" in rule:
            say(f"\n===== {rule['id']} =====\n{rule['body']}")


def _shown(words: Sequence[str]) -> tuple[bool, str, str]:
    """`[metadata] [TYPE] NAME`"""
    *before, name = words
    metadata = before[:1] == ["metadata"]
    kinds = types_in(None, None, before[1:] if metadata else before)
    if len(kinds) > 1:
        raise click.UsageError("give one type and one name")
    return metadata, "".join(kinds), name


def _describe(facts: dict[str, Any], whole: bool) -> None:
    if whole:
        for key, value in (facts | facts["provenance"]).items():
            if key != "provenance":
                say(f"{key}: {', '.join(value) if isinstance(value, list | tuple) else value}")
    elif facts["resources"]:
        say("\n".join(facts["resources"]))
    else:
        say(f"{facts['id']} has no support files", err=True)


def _text(content: bytes, sections: Sequence[str]) -> str | None:
    try:
        text = content.decode()
    except UnicodeDecodeError:
        return None
    if not sections:
        return text
    return "".join(section(text, title) for title in sections)


def _content(content: bytes, text: str | None) -> dict[str, object]:
    if text is None:
        return {"encoding": "base64", "content": b64encode(content).decode()}
    headings = [{"level": level, "title": title} for level, title, _ in outline(text)]
    return {"outline": headings, "content": text}
