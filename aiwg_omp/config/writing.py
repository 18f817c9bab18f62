"""Write `aiwg.yml`. People edit it, so a rewrite keeps their comments and layout.

A file that we wrote whole starts with a checksum of the rest. While it fits, nobody has edited the
file and `remove` may delete it. Unlike a receipt, that proof travels with the file alone.
"""

import io
import os
import re
from typing import Any

from aiwg_omp.config.data import data_of
from aiwg_omp.config.location import config_path
from aiwg_omp.config.model import FORMAT_VERSION, Config
from aiwg_omp.config.reading import load_config, yaml_library
from aiwg_omp.config.records import same_key
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.scope import Scope
from aiwg_omp.system.cache import Cache
from aiwg_omp.system.files import digest

SEAL = b"# Once edited, this file outlives `aiwg remove omp`. Checksum: "
HEADING = "# What aiwg deploys. Commit this file; after an edit, run `aiwg refresh`.\n"
# A top-level key, after the comments and blank lines that introduce it.
_SECTION = r"(?m)((?:^(?:#.*|---| *)\n)*)^([\w-]+:)"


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
            new = _rewritten(content, data_of(stored), data_of(config))
        except ValueError as error:  # the round trip takes `2024-13-45` for a date
            raise AiwgError(f"{scope.show(path)}: {error}", "put that value in quotes") from None
        cache.get(("config", new), lambda: load_config(new, scope.show(path)))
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


def _rewritten(content: bytes, old: dict[str, Any], new: dict[str, Any]) -> bytes:
    """ruamel ties a comment to the value above it, and would move or drop it with that value."""
    text = content.decode("utf-8-sig").replace("\r\n", "\n")
    text = re.sub(rf"(?m)^{re.escape(SEAL.decode())}.*\n", "", text)
    comments = re.findall(r"(?m)(?:^|[ \t])(#.*)", text)
    headings = {key: lines for lines, key in re.findall(_SECTION, text)}
    document = _round_trip().load(re.sub(_SECTION, r"\2", text))
    _update(document, old, new)
    text = re.sub(_SECTION, lambda m: headings.pop(m[2], "") + m[0], _dump(document))
    text += "".join(f"{comment}\n" for comment in comments if comment not in text)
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
        elif key == "sources":
            node[typed] = _updated_sources(present, old[key], value)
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


def _updated_sources(node: Any, old: list[dict[str, Any]], new: list[dict[str, Any]]) -> Any:
    node = node if isinstance(node, list) else [node] * len(old)
    by_location = {source["source"]: source for source in new}
    for index in reversed(range(len(old))):
        source = by_location.pop(old[index]["source"], None)
        if source is None:
            del node[index]
        elif isinstance(node[index], dict):
            _update(node[index], old[index], source)
        elif source != old[index]:
            node[index] = _pruned(source)
    node.extend(map(_pruned, by_location.values()))
    return node
