"""Check and type one entry of `overrides`. OMP would ignore a wrong value without a word."""

from collections.abc import Mapping
from difflib import get_close_matches
from fnmatch import fnmatchcase

from aiwg_omp.config.model import CONFIG_FILE, Config, Word, without_curly_quotes
from aiwg_omp.config.records import SWITCH_WORDS, from_data, same_key
from aiwg_omp.errors import AiwgError, near_names
from aiwg_omp.markdown.lists import items_of
from aiwg_omp.omp.conditions import condition_fault
from aiwg_omp.omp.header_keys import HEADER_KEYS, MODEL_ROLES, SYNONYMS, WORDS, Holds
from aiwg_omp.omp.names import TOOL_ALIASES, TOOLS
from aiwg_omp.render.job import HeaderValue
from aiwg_omp.render.models import word_meant
from aiwg_omp.sources.catalog import Card
from aiwg_omp.sources.patterns import matches, matches_prefixed, parse_pattern


def typed_values(pattern: str, settings: object, where: str) -> dict[str, HeaderValue]:
    """By key, as OMP spells it. `where` starts each error."""
    known = _keys_for(without_curly_quotes(pattern, where), where)
    where = f"{where}: {pattern}"
    if not isinstance(settings, dict):
        raise AiwgError(
            f"{where} must be a mapping of header keys",
            'write it as `agent/NAME: {model: "@slow"}`, or indent the keys below the pattern',
        )
    values: dict[str, HeaderValue] = {}
    for typed, value in settings.items():
        key = _key(without_curly_quotes(typed, where), known, where)
        if key in values:
            raise AiwgError(f"{where}: `{key}` is given twice", "delete one of them")
        # To OMP, `tools` with no value means every tool.
        if value is None:
            raise AiwgError(
                f"{where}: `{typed}` has no value",
                "give it one, or delete the key; an empty list is written []",
            )
        values[key] = _value(key, known[key], value, f"{where}: {typed}")
    return values


def _keys_for(pattern: str, where: str) -> dict[str, Holds]:
    word = parse_pattern(pattern).kind
    kinds = [kind for kind in HEADER_KEYS if fnmatchcase(kind, word)]
    if not kinds:
        raise AiwgError(
            f"{where}: {pattern}: `{word}` is not a kind of resource with a header",
            f"write KIND/NAME or BUNDLE/KIND/NAME; {near_names(word, list(HEADER_KEYS))}",
        )
    return {key: holds for kind in kinds for key, holds in HEADER_KEYS[kind].items()}


def _key(typed: str, known: Mapping[str, Holds], where: str) -> str:
    for spelling, key in ({key: key for key in known} | SYNONYMS).items():
        if same_key(typed, spelling) and key in known:
            return key
    raise AiwgError(f"{where}: `{typed}` is no key that can be set", near_names(typed, list(known)))


def _value(key: str, holds: Holds, value: object, where: str) -> HeaderValue:
    if holds is Holds.SWITCH or (
        holds is Holds.SWITCH_OR_MODEL and str(value).lower() in SWITCH_WORDS
    ):
        return bool(from_data(value, bool, where))
    if holds is Holds.TEXT:
        text: str = from_data(value, str, where)
        if not text:
            raise AiwgError(f"{where} is empty", "give it a text, or delete the key")
        if text[0] in "\u201c\u2018\u201e" and text[-1] in "\u201d\u2019\u201c":
            without_curly_quotes(text, where)  # inside the text they are only punctuation
        return text
    if holds is Holds.WORD:
        word: str = from_data(value, Word, where).lower()
        if word not in WORDS[key]:
            raise AiwgError(f"{where} is `{value}`", near_names(word, list(WORDS[key])))
        return word
    if holds is Holds.SWITCH_OR_MODEL:
        return _model(from_data(value, Word, where), where)

    if holds is Holds.ALLOWED and (isinstance(value, bool) or value == "none"):
        return ("*",) if value is True else ()

    entries: tuple[str, ...] = from_data(value, tuple[Word, ...], where)
    if holds is Holds.EXPRESSIONS:
        for entry in entries if key == "condition" else ():
            if fault := condition_fault(entry):
                raise AiwgError(
                    f"{where}: `{entry}` is not a regular expression: {fault}",
                    "put a backslash before a character that means itself, inside single quotes",
                )
        return entries
    names = items_of(list(entries))
    if holds is Holds.TOOLS:
        names = [tool for name in names for tool in _tools(name, where)]
    elif holds is Holds.MODELS:
        names = [_model(name, where) for name in names]
    return tuple(dict.fromkeys(names))


def _tools(typed: str, where: str) -> tuple[str, ...]:
    name = typed.lower()
    if name in TOOLS:
        return (name,)
    if name in TOOL_ALIASES:
        return TOOL_ALIASES[name]
    if name.startswith("mcp__"):
        hint = "name the server under `mcp` instead"
    elif "(" in name:
        hint = "OMP cannot grant a part of a tool; put the limit under `policy` in aiwg.yml"
    elif " " in name:
        hint = "put commas between the tools"
    else:
        hint = near_names(name, list(TOOLS))
    raise AiwgError(f"{where}: OMP has no tool `{typed}`", hint)


def _model(typed: str, where: str) -> str:
    fault = f"{where}: `{typed}` is not a model id or a role"
    role = typed.removeprefix("@").partition(":")[0]
    if " " in typed:
        raise AiwgError(fault, 'use provider/model or "@role"')
    if role in MODEL_ROLES and not typed.startswith("@"):
        raise AiwgError(fault, f'did you mean "@{typed}"?')
    near = get_close_matches(role.lower(), MODEL_ROLES, n=1, cutoff=0.75)
    if typed.startswith("@") and near and role not in MODEL_ROLES:
        raise AiwgError(
            fault, f'did you mean "@{near[0]}"? For a role of your own, write pi/{role}'
        )
    if not typed.startswith("@") and (meant := word_meant(typed.lower())):
        raise AiwgError(fault, f"did you mean {meant}? For a model, write provider/model")
    return typed


def has_its_name_back(card: Card, config: Config) -> bool:
    """`name` lets an agent replace the one of OMP's that it shares its name with."""
    for pattern, settings in config.overrides.items():
        name = typed_values(pattern, settings, f"{CONFIG_FILE}: overrides").get("name")
        if name == card.id.name and (matches(pattern, card) or matches_prefixed(pattern, card)):
            return True
    return False
