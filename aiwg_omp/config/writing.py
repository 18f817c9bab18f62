"""Write `aiwg.yml`. People edit it, so a rewrite keeps their comments and layout.

A file that we wrote whole starts with a checksum of the rest. While it fits, nobody has edited the
file and `remove` may delete it. Unlike a receipt, that proof travels with the file alone.
"""

import io
import os
import re
from typing import Any

from aiwg_omp.config.comments import lift_comments, with_comments
from aiwg_omp.config.data import config_from, data_of
from aiwg_omp.config.location import config_path
from aiwg_omp.config.model import FORMAT_VERSION, Config, location_of
from aiwg_omp.config.reading import load_config, yaml_library
from aiwg_omp.config.records import same_key
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.scope import Scope
from aiwg_omp.system.cache import Cache
from aiwg_omp.system.files import digest

SEAL = b"# Once edited, this file outlives `aiwg remove omp`. Checksum: "
HEADING = "# What aiwg deploys. Commit this file; after an edit, run `aiwg refresh`.\n"


def config_bytes(
    scope: Scope, content: bytes | None, stored: Config | None, config: Config, cache: Cache
) -> bytes:
    """The new text is cached too, so that the next run need not import a YAML parser."""
    path = config_path(scope)
    if scope.is_project and os.path.islink(scope.locate(path)):
        raise AiwgError(f"{path} is a link, and needs a change", "replace the link with the file")
    if content is None or stored is None or is_untouched(content):
        data = {"version": FORMAT_VERSION, **_pruned(data_of(config))}
        rest = (HEADING + _dump(data)).encode()
        new = _seal_of(rest) + b"\n" + rest
        cache.get(("config", new), lambda: data)
    else:
        try:
            new = _rewritten(content, stored, config)
        except ValueError as error:  # the round trip takes `2024-13-45` for a date
            raise AiwgError(f"{scope.show(path)}: {error}", "put that value in quotes") from None
        written = cache.get(("config", new), lambda: load_config(new, scope.show(path)))
        if config_from(written, path).sources != config.sources:  # entries that share an alias
            raise AiwgError(
                f"{scope.show(path)}: a change to one source would change another too",
                "spell out the YAML aliases under `sources`",
            )
    return new


def is_untouched(content: bytes) -> bool:
    first, _, rest = content.replace(b"\r\n", b"\n").partition(b"\n")
    return first == _seal_of(rest)


def _seal_of(rest: bytes) -> bytes:
    return SEAL + digest(rest)[-12:].encode()


def _pruned(data: Any) -> Any:
    """Without the keys that have no value, at any depth."""
    if isinstance(data, dict):
        return {key: _pruned(value) for key, value in data.items() if value is not None}
    return [_pruned(item) for item in data] if isinstance(data, list) else data


def _round_trip() -> Any:
    yaml = yaml_library().YAML()
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.preserve_quotes = True
    yaml.width = 4096
    return yaml


def _dump(document: object) -> str:
    stream = io.StringIO()
    _round_trip().dump(document, stream)
    return stream.getvalue()


def _rewritten(content: bytes, stored: Config, config: Config) -> bytes:
    text = content.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    text = re.sub(rf"(?m)^{re.escape(SEAL.decode())}.*\n", "", text)
    old_sources, new_sources = ([location_of(s) for s in c.sources] for c in (stored, config))
    text, comments = lift_comments(text, old_sources)
    document = _round_trip().load(text)
    old, new = data_of(stored), data_of(config)
    key = next(key for key in document if same_key(key, "sources"))
    if stored.sources != config.sources:
        document[key] = _updated_sources(
            document[key],
            dict(zip(old_sources, old.pop("sources"), strict=True)),
            dict(zip(new_sources, new.pop("sources"), strict=True)),
        )
    _update(document, old, new)
    text = with_comments(_dump(document), comments, new_sources)
    return (text.replace("\n", "\r\n") if b"\r\n" in content else text).encode()


def _update(node: Any, old: dict[str, Any], new: dict[str, Any]) -> None:
    """Change only what differs, in place, where the comments are attached."""
    for key in {**old, **new}:
        value = new.get(key)
        if value == old.get(key):
            continue
        typed = key if key in node else next((k for k in node if same_key(k, key)), key)
        present = node.get(typed)
        if value is None:
            node.pop(typed, None)
        elif isinstance(present, dict) and isinstance(value, dict):
            _update(present, old.get(key) or {}, value)
        elif isinstance(present, list) and isinstance(value, list):
            _update_list(present, value)
        else:
            node[typed] = _pruned(value)


def _update_list(node: Any, items: list[Any]) -> None:
    for index in reversed(range(len(node))):
        if node[index] not in items:
            del node[index]
    for index, item in enumerate(items):
        if item not in node:
            node.insert(index, item)
    if list(node) != items:
        node.sort(key=items.index)


def _updated_sources(node: Any, old: dict[str, Any], new: dict[str, Any]) -> list[Any]:
    """`old` and `new` hold each source's data by its location."""
    items = dict(zip(old, node if isinstance(node, list) else [node], strict=False))
    for location, source in new.items():
        if isinstance(items.get(location), dict):
            _update(items[location], old[location], source)
        elif source != old.get(location):
            items[location] = _pruned(source)
    return [items[location] for location in new]
