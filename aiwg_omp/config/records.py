"""Between typed records and the plain data of a YAML file. A field's annotation says what fits.

msgspec could do this, but every warm command would pay for its import.
"""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, get_args, get_origin

from aiwg_omp.errors import AiwgError, near_names

_TRUE, _FALSE = ("true", "yes", "on"), ("false", "no", "off")
SWITCH_WORDS = (*_TRUE, *_FALSE)


def key_of(field: str) -> str:
    """`copy_all` is `copyAll` in the file."""
    first, *rest = field.split("_")
    return first + "".join(map(str.title, rest))


def same_key(typed: object, key: str) -> bool:
    """`copyAll`, `copy-all` and `Copy_All` are one key."""
    return str(typed).lower().replace("-", "").replace("_", "") == key.lower().replace("_", "")


def to_data(value: Any) -> Any:
    """A record's fields that have their default become None."""
    if _is_record(type(value)):
        defaults = value._field_defaults
        return {
            key_of(field): None if field in defaults and item == defaults[field] else to_data(item)
            for field, item in value._asdict().items()
        }
    if isinstance(value, tuple):
        return [to_data(item) for item in value]
    if isinstance(value, Mapping):
        return {key: to_data(item) for key, item in value.items()}
    return value


def from_data(value: Any, annotation: Any, where: str) -> Any:
    """`value` as the annotated type. `Annotated[str, check]` also calls `check(text, where)`."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if annotation is Any:
        return value
    if origin is Annotated:
        return arguments[1](from_data(value, arguments[0], where), where)
    if origin is tuple:
        items = value if isinstance(value, list) else [value]
        return tuple(from_data(item, arguments[0], where) for item in items if item is not None)
    if origin is Mapping or _is_record(annotation):
        if not isinstance(value, dict):
            raise AiwgError(f"{where} must be a mapping of `key: value` lines", "correct it")
        if origin is Mapping:
            return {
                key: from_data(item, arguments[1], f"{where}.{key}") for key, item in value.items()
            }
        return annotation(**fields_of(value, annotation, where))
    if value is None or isinstance(value, list | dict):
        raise AiwgError(f"{where} must be one value", "correct it")
    if annotation is bool:
        return _one_of(value, SWITCH_WORDS, "true or false", where) in _TRUE
    if origin is Literal:
        return _one_of(value, arguments, " or ".join(filter(None, arguments)), where)
    return str(value).strip()


def fields_of(settings: Mapping[str, Any], record: Any, where: str) -> dict[str, Any]:
    """A key with no value counts as absent."""
    fields, seen = {}, set()
    for key, value in settings.items():
        field = next((name for name in record._fields if same_key(key, name)), None)
        if field is None:
            known = [key_of(name) for name in record._fields]
            raise AiwgError(f"{where}: unknown key `{key}`", near_names(str(key), known))
        if field in seen:
            raise AiwgError(f"{where}: `{key}` is given twice", "delete one of them")
        seen.add(field)
        if value is not None:
            fields[field] = from_data(value, record.__annotations__[field], f"{where}: {key}")
    return fields


def _is_record(annotation: object) -> bool:
    return isinstance(annotation, type) and hasattr(annotation, "_fields")


def _one_of(value: object, words: tuple[str, ...], advice: str, where: str) -> str:
    word = str(value).strip().lower()
    if word not in words:
        raise AiwgError(f"{where} is `{value}`", f"use {advice}")
    return word
