"""YAML as OMP's parser types it: version 1.2, no dates, and the last of two equal keys wins."""

from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError

MAX_BRACKETS = 5_000  # the C parser recurses on each open one


class _Constructor(SafeConstructor):
    def check_mapping_key(self, *_: Any, **__: Any) -> bool:
        return True


for _tag in ("timestamp", "value"):
    _Constructor.add_constructor(f"tag:yaml.org,2002:{_tag}", _Constructor.construct_yaml_str)


def load_yaml(text: str | bytes) -> Any:
    """Raises ValueError for whatever is not YAML."""
    if sum(map(repr(text).count, ("[", "{", "- - ", "? "))) > MAX_BRACKETS:
        raise ValueError("nests too many lists or mappings")
    yaml = YAML(typ="safe")
    yaml.Constructor = _Constructor
    try:
        return yaml.load(text)
    except (YAMLError, RecursionError, TypeError) as error:
        raise ValueError(" ".join(str(error).split())) from None
