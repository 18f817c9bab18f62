"""Where a server's entry has a credential written out. Only places leave this module."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import unquote

from aiwg_omp.system.secrets import (
    assigned_secrets,
    holds_random_word,
    is_describing_name,
    is_named_secret,
    is_secret_name,
    shaped_secrets,
)

_REFERENCE = re.compile(r"\$\{([^}:=-]+)(?::?[-=]([^}]*))?\}")  # with a shell's forms of default
_OPTION = re.compile(r"--?[A-Za-z][\w-]*")
_USER_OPTIONS = ("-u", "--user")


class Field(NamedTuple):
    place: str  # in words that are safe to print
    name: str  # the variable, header, key or option that the value is for
    value: str


def secret_places(entry: Mapping[str, Any], environment: Mapping[str, str]) -> list[str]:
    # The shell puts these in when `$TOKEN` is typed without single quotes.
    known = [v for name, v in environment.items() if len(v) >= 16 and is_named_secret(name, v)]
    fields = (field for key, value in entry.items() for field in _fields(key, key, value))
    places = [
        field.place
        for field in fields
        if _holds_secret(field, environment) or any(secret in field.value for secret in known)
    ]
    return list(dict.fromkeys(places))


def _fields(place: str, name: str, value: object) -> Iterator[Field]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _fields(f"{place}.{key}", key, item)
    elif isinstance(value, list):
        yield from _arguments(place, [str(item) for item in value])
    elif value is not None:
        yield Field(place, name, str(value))


def _arguments(key: str, words: Sequence[str]) -> Iterator[Field]:
    for number, word in enumerate(words):
        place = f"argument {number + 1}" if key == "args" else key
        yield Field(place, *_name_and_value(words, number))
        # One argument may be a whole command, as for `sh -c`.
        inner = word.split()
        for position in range(1, len(inner)):
            yield Field(place, *_name_and_value(inner, position))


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
    # What is left when no variable is set is what the file gives away.
    text = _REFERENCE.sub(lambda match: match[2] or "", field.value)
    if any(shaped_secrets(text)) or any(assigned_secrets(unquote(text))):
        return True
    if _is_looked_up(field, environment):
        return False
    if is_named_secret(field.name, text):
        return True
    is_address = "://" in text
    is_path = not is_address and re.match(r"[~.]*[/\\]|[A-Za-z]:", text)
    is_described = not is_address and is_describing_name(field.name)
    return not (is_path or is_described) and holds_random_word(text)


def _is_looked_up(field: Field, environment: Mapping[str, str]) -> bool:
    """In `env` and `headers`, OMP runs `!command`, and replaces a variable's bare name."""
    if not field.place.startswith(("env.", "headers.")):
        return False
    if re.match(r"! ?[\w./~-]+ ", field.value):
        return True
    is_variable = field.value == field.name or field.value in environment
    return is_variable and field.value.isupper() and is_secret_name(field.value)
