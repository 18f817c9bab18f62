"""Where a server's entry has a credential written out. Only places leave this module."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import unquote

from aiwg_omp.system import inputs
from aiwg_omp.system.secrets import (
    assigned_secrets,
    holds_opaque_key,
    is_base64,
    is_describing_name,
    is_named_secret,
    is_secret_name,
    shaped_secrets,
    without_scheme,
    words_of,
)

_REFERENCE = re.compile(r"\$\{([^}:=-]+)(?::?[-=]([^}]*))?\}")  # with a shell's forms of default
_OPTION = re.compile(r"--?[A-Za-z][\w-]*")
_USER_OPTIONS = ("-u", "--user")
# These have the shape of a key, and say which version to run.
_PIN = r"@sha256:[0-9a-f]{64}|(?:[@#]|/(?:commit|blob|tree|archive)/)[0-9a-f]{40}\b(?!:|@)"
_PIN_WORDS = frozenset({"commit", "sha", "rev", "revision", "ref", "digest", "checksum"})


class Field(NamedTuple):
    place: str  # such as `env.TOKEN` or `args.2`, which is safe to print
    whole: str  # all that stands at the place
    name: str  # the variable, header, key or option that the value is for
    value: str  # `whole`, or a part of it


class Leak(NamedTuple):
    field: Field
    is_sure: bool  # otherwise it only has the shape of a key, as many ids do


def leaks_in(entry: Mapping[str, Any], environment: Mapping[str, str]) -> list[Leak]:
    """At most one for each place."""
    # The shell puts these in when `$TOKEN` is typed without single quotes.
    known = [v for name, v in environment.items() if len(v) >= 16 and is_named_secret(name, v)]
    sure: dict[str, Leak] = {}
    likely: dict[str, Leak] = {}
    for field in fields_of(entry):
        if _holds_secret(field, environment) or any(secret in field.value for secret in known):
            sure.setdefault(field.place, Leak(field, is_sure=True))
        elif _holds_bare_key(field, environment):
            likely.setdefault(field.place, Leak(field, is_sure=False))
    return list((likely | sure).values())


@inputs.question
def secret_places(entry: str) -> list[str]:
    """For an entry as JSON. The answer depends on this run's variables."""
    return [leak.field.place for leak in leaks_in(json.loads(entry), os.environ)]


def safe_line(server: str, field: Field) -> str:
    """What to give `mcp add`, or to type in the registry, in the place of a secret."""
    key, _, inner = field.place.partition(".")

    def variable(name: str) -> str:
        return "${" + re.sub(r"\W+", "_", f"{server}_{name}").upper() + "}"

    if key == "env":
        return f"--env '{inner}=${{{inner}}}'"
    if key == "headers":
        scheme = field.whole.removesuffix(without_scheme(field.whole))
        return f"--header '{inner}={scheme}{variable(inner)}'"
    if key == "args":
        joined = re.match(rf"{_OPTION.pattern}=", field.whole)
        is_option = field.name.startswith("--") and " " not in field.whole
        name = field.name if is_option else f"arg_{inner}"
        return f"--arg '{joined[0] if joined else ''}{variable(name.lstrip('-'))}'"
    if key in ("url", "command"):
        return f"--{key} '{variable(key)}'"
    return f'"{field.name or key}": "{variable("_".join(words_of(field.name or key)))}"'


def fields_of(entry: Mapping[str, Any]) -> Iterator[Field]:
    for key, value in entry.items():
        yield from _fields(key, key, value)


def _fields(place: str, name: str, value: object) -> Iterator[Field]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _fields(f"{place}.{key}", key, item)
    elif isinstance(value, list):
        yield from _arguments(place, [str(item) for item in value])
    elif value is not None:
        yield Field(place, str(value), name, str(value))


def _arguments(key: str, words: Sequence[str]) -> Iterator[Field]:
    for number, word in enumerate(words):
        place = f"{key}.{number + 1}"
        yield Field(place, word, *_name_and_value(words, number))
        # One argument may be a whole command, as for `sh -c`.
        inner = word.split()
        for position in range(1, len(inner)):
            yield Field(place, word, *_name_and_value(inner, position))


def _name_and_value(words: Sequence[str], position: int) -> tuple[str, str]:
    word, option = words[position], words[position - 1] if position else ""
    if joined := re.fullmatch(rf"({_OPTION.pattern})=(.*)", word):
        option, word = joined.groups()
    elif word.startswith("-p") and set(_USER_OPTIONS) & set(words[:position]) and word[2:]:
        option, word = "-p", word[2:]
    elif not _OPTION.fullmatch(option) or _OPTION.fullmatch(word):
        return "", word
    is_number = re.fullmatch(r"[\d.:]+", word)  # a port, or a user's id
    if option in _USER_OPTIONS and ":" in word and not is_number:
        return "password", word.partition(":")[2]
    if option == "-p" and set(_USER_OPTIONS) & set(words[:position]) and not is_number:
        return "password", word
    return option, word


def _holds_secret(field: Field, environment: Mapping[str, str]) -> bool:
    references = _REFERENCE.findall(field.value)
    if any(is_named_secret(variable, default) for variable, default in references):
        return True
    text = _written_out(field)
    if any(shaped_secrets(text)) or any(assigned_secrets(unquote(text))):
        return True
    return not _is_looked_up(field, environment) and is_named_secret(field.name, text)


def _holds_bare_key(field: Field, environment: Mapping[str, str]) -> bool:
    text = re.sub(_PIN, "", _written_out(field))
    if "://" in text:
        return holds_opaque_key(unquote(text))
    is_path = re.match(r"[~.]*[/\\]|[A-Za-z]:", text) and not is_base64(text)
    is_pin = not _PIN_WORDS.isdisjoint(words_of(field.name)[-1:])
    if is_path or is_pin or is_describing_name(field.name) or _is_looked_up(field, environment):
        return False
    return holds_opaque_key(text)


def _written_out(field: Field) -> str:
    """What is left when no variable is set is what the file gives away."""
    return _REFERENCE.sub(lambda match: match[2] or "", field.value)


def _is_looked_up(field: Field, environment: Mapping[str, str]) -> bool:
    """In `env` and `headers`, OMP runs `!command`, and replaces a variable's bare name."""
    if not field.place.startswith(("env.", "headers.")):
        return False
    if re.match(r"! ?[\w./~-]+ ", field.value):
        return True
    is_variable = field.value == field.name or field.value in environment
    return is_variable and field.value.isupper() and is_secret_name(field.value)
