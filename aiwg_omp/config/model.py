"""The choices that a deployment remembers in `aiwg.yml`, as data."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from aiwg_omp.errors import AiwgError, near_names

CONFIG_FILE = "aiwg.yml"
FORMAT_VERSION = 1

STARTER = "starter"
AIWG_ROOT = "$AIWG_ROOT"
LOCAL = ".aiwg"  # the project's own bundles


class SourceChoice(NamedTuple):
    source: str  # a path, a git URL or one of the names above
    ref: str = ""
    commit: str = ""
    path: str = ""  # the folder of a git repository that is the source
    bundles: tuple[str, ...] = ()
    without: tuple[str, ...] = ()  # removed bundles that would otherwise come along
    only: tuple[str, ...] = ()
    allow_extensions: bool = False


class Config(NamedTuple):
    sources: tuple[SourceChoice, ...] = ()
    copy_all: bool = False
    utils: bool = True
    exclude: tuple[str, ...] = ()
    prefer: tuple[str, ...] = ()
    on_collision: str = "fail"
    plain_names: Mapping[str, str] = {}  # `kind/name` to the bundle that keeps the name
    root_context: str = ""  # a file to import, "auto" or "none"; empty until there is a block
    models_config: Mapping[str, Any] = {}
    policy: Mapping[str, Any] = {}

    @property
    def guarded(self) -> bool:
        """Whoever wrote patterns and no mode wants them enforced."""
        mode = self.policy.get("mode")
        return mode == "guard" or (mode is None and any(self.policy.values()))


def _key(field: str) -> str:
    first, *rest = field.split("_")
    return first + "".join(map(str.title, rest))


def to_data(record: Config | SourceChoice) -> dict[str, Any]:
    """As the file spells it. Values at their default are None; absent `bundles` would mean all."""
    data: dict[str, Any] = {}
    for field, value in record._asdict().items():
        if field == "sources":
            data[field] = [to_data(choice) for choice in value]
        elif field != "bundles" and value == record._field_defaults.get(field):
            data[_key(field)] = None
        else:
            data[_key(field)] = list(value) if isinstance(value, tuple) else value
    return data


def from_data(data: object, path: str) -> Config:
    """Check what was read from the file at `path`."""
    if not isinstance(data, dict) or not data:
        raise AiwgError(
            f"{path}: holds no settings", "restore it from git, or delete it and pass --source"
        )
    settings = {str(key): value for key, value in data.items()}
    version = next((settings.pop(k) for k in list(settings) if k.lower() == "version"), 1)
    if str(version) not in (str(FORMAT_VERSION), f"{FORMAT_VERSION}.0"):
        raise AiwgError(
            f"{path}: has format version {version}, and this aiwg reads {FORMAT_VERSION}",
            "upgrade aiwg",
        )
    fields = _fields(Config, settings, path)
    if not any(key.lower() == "sources" for key in settings):
        raise AiwgError(f"{path}: has no `sources`", "list them, or write `sources: []` for none")
    fields["sources"] = tuple(_source(item, path) for item in fields.get("sources", ()))
    config = Config(**fields)
    policy = {("mode" if str(k).lower() == "mode" else k): v for k, v in config.policy.items()}
    if policy.get("mode") is not None:
        policy["mode"] = _one_of(policy["mode"], ("guard", "none"), f"{path}: policy.mode")
    return config._replace(
        on_collision=_one_of(config.on_collision, ("fail", "prefix"), f"{path}: onCollision"),
        policy=policy,
    )


def _source(item: object, path: str) -> SourceChoice:
    settings = item if isinstance(item, dict) else {"source": item}
    fields = _fields(SourceChoice, settings, f"{path}: sources")
    if not fields.get("source"):
        raise AiwgError(f"{path}: an entry of sources has no `source`", "add its path or URL")
    # A source that someone typed without bundles means all of them.
    listed = any(str(key).lower() == "bundles" for key in settings)
    return SourceChoice(**(fields if listed else fields | {"bundles": ("*",)}))


def same_key(typed: object, key: str) -> bool:
    """`copyAll`, `copy-all` and `Copy_All` are one key."""
    return str(typed).lower().replace("-", "").replace("_", "") == key.lower().replace("_", "")


def _fields(
    record: type[Config] | type[SourceChoice], settings: dict[Any, Any], where: str
) -> dict[str, Any]:
    fields = {}
    for key, value in settings.items():
        field = next((name for name in record._fields if same_key(key, name)), None)
        if field is None:
            known = [_key(name) for name in record._fields]
            raise AiwgError(f"{where}: unknown key `{key}`", near_names(str(key), known))
        if field in fields:
            raise AiwgError(f"{where}: `{key}` is given twice", "delete one of them")
        if value is not None:
            default = record._field_defaults.get(field, "")
            fields[field] = _typed(value, default, field == "sources", f"{where}: {key}")
    return fields


def _typed(value: Any, default: object, nested: bool, where: str) -> Any:
    """`value` in the type of the field's default."""
    if isinstance(default, bool):
        word = _one_of(value, ("true", "false", "yes", "no", "on", "off"), where)
        return word in ("true", "yes", "on")
    if isinstance(default, tuple):
        items = value if isinstance(value, list) else [value]
        return tuple(item if nested else _typed(item, "", False, where) for item in items)
    if isinstance(default, dict) != isinstance(value, dict) or isinstance(value, list):
        wanted = "a mapping of `key: value` lines" if isinstance(default, dict) else "one value"
        raise AiwgError(f"{where} must be {wanted}", "correct it")
    return value if isinstance(value, dict) else str(value).strip()


def _one_of(value: object, words: tuple[str, ...], where: str) -> str:
    word = str(value).strip().lower()
    if word not in words:
        raise AiwgError(f"{where} is `{value}`", f"use {words[0]} or {words[1]}")
    return word
