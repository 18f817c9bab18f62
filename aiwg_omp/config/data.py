"""The config as the file spells it. What `records.py` cannot tell from a type is checked here."""

from typing import Any

from aiwg_omp.config.model import FORMAT_VERSION, Config
from aiwg_omp.config.records import SWITCH_WORDS, from_data, same_key, to_data
from aiwg_omp.errors import AiwgError


def config_from(data: object, path: str) -> Config:
    if not isinstance(data, dict) or not data:
        raise AiwgError(
            f"{path}: holds no settings", "restore it from git, or delete it and pass --source"
        )
    settings = dict(data)
    version = settings.pop(_spelling("version", settings), FORMAT_VERSION)
    if str(version) not in (str(FORMAT_VERSION), f"{FORMAT_VERSION}.0"):
        raise AiwgError(
            f"{path}: has format version {version}, and this aiwg reads {FORMAT_VERSION}",
            "upgrade aiwg",
        )
    key = _spelling("sources", settings)
    if sources := settings.get(key):
        items = sources if isinstance(sources, list) else [sources]
        settings[key] = [_source_settings(item, path) for item in items]
    config: Config = from_data(settings, Config, path)
    # Read as "none", a key with no value would remove all that is deployed.
    if sources is None:
        raise AiwgError(f"{path}: has no `sources`", "list them, or write `sources: []` for none")
    return config


def data_of(config: Config) -> dict[str, Any]:
    """Values at their default are None, except for the two lists whose absence means more."""
    data: dict[str, Any] = to_data(config)
    sources = [{**source, "bundles": source["bundles"] or []} for source in data["sources"] or ()]
    return data | {"sources": sources}


def _source_settings(item: object, path: str) -> dict[str, Any]:
    settings = item if isinstance(item, dict) else {"source": item}
    source = settings.get(_spelling("source", settings))
    if not source:
        raise AiwgError(f"{path}: an entry of sources has no `source`", "add its path or URL")
    key = _spelling("bundles", settings)
    bundles = settings.get(key, "*")  # a source that someone typed without bundles means all
    if bundles is None or (isinstance(bundles, list) and bundles and not any(bundles)):
        raise AiwgError(
            f"{path}: `bundles` of the source {source} has no value",
            "list the bundles, delete the key to get all of them, or write `bundles: []` for none",
        )
    return {**settings, key: bundles, **_switched_consents(settings, path)}


def _switched_consents(settings: dict[str, Any], path: str) -> dict[str, list[str]]:
    """`allowHooks: true` stands for the bundles that are recorded beside it."""
    keys = (_spelling(key, settings) for key in ("allowExtensions", "allowHooks", "allowMcp"))
    return {
        key: ["*"] if from_data(settings[key], bool, f"{path}: sources: {key}") else []
        for key in keys
        if str(settings.get(key)).strip().lower() in SWITCH_WORDS
    }


def _spelling(key: str, settings: dict[str, Any]) -> str:
    return next((typed for typed in settings if same_key(typed, key)), key)
