"""YAML as OMP's parser types it: version 1.2, no dates, and the last of two equal keys wins."""

from typing import Any

from ruamel.yaml.cyaml import CSafeLoader
from ruamel.yaml.error import YAMLError

MAX_BRACKETS = 5_000  # the C parser recurses on each open one


class _Loader(CSafeLoader):
    """Used directly, because each `YAML()` searches the disk for plug-ins."""

    def check_mapping_key(self, *_: Any, **__: Any) -> bool:
        return True


for _tag in ("timestamp", "value"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", _Loader.construct_yaml_str)


def load_yaml(text: str | bytes) -> Any:
    """Raises ValueError for whatever is not YAML."""
    if sum(map(repr(text).count, ("[", "{", "- - ", "? "))) > MAX_BRACKETS:
        raise ValueError("nests too many lists or mappings")
    try:
        return _Loader(text).get_single_data()
    except (YAMLError, RecursionError, TypeError) as error:
        raise ValueError(" ".join(str(error).split())) from None
