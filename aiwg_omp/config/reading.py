"""Read `aiwg.yml`. Its parsed form is cached, so most runs import no YAML parser."""

from types import ModuleType

from aiwg_omp.config.data import config_from
from aiwg_omp.config.location import config_path, config_text
from aiwg_omp.config.model import Config
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.scope import Scope
from aiwg_omp.receipts.manifest import conflict_sides
from aiwg_omp.system.cache import Cache

MAX_VALUES = 100_000


def read_config(scope: Scope, cache: Cache) -> Config | None:
    return parse_config(config_text(scope), scope, cache)


def parse_config(content: bytes | None, scope: Scope, cache: Cache) -> Config | None:
    if content is None:
        return None
    shown = scope.show(config_path(scope))
    return config_from(cache.get(("config", content), lambda: load_config(content, shown)), shown)


def yaml_library() -> ModuleType:
    import ruamel.yaml  # a warm run finds the config in the cache

    return ruamel.yaml


def load_config(content: bytes, shown: str) -> object:
    """Every value as the text that was typed: `ref: 1.10` is not a number."""
    yaml = yaml_library()
    if conflict_sides(content):
        raise AiwgError(
            f"{shown}: holds a git merge conflict",
            "resolve it by hand (either checksum line will do), then run `aiwg merge`",
        )
    budget = iter(range(MAX_VALUES))

    def plain(value: object) -> object:
        if next(budget, None) is None:
            raise RecursionError
        if isinstance(value, dict):
            return {str(key): plain(item) for key, item in value.items()}
        if isinstance(value, list):
            return [plain(item) for item in value]
        return None if value in ("", "~", "null") else value

    try:
        return plain(yaml.YAML(typ="base", pure=True).load(content.decode("utf-8-sig")))
    except UnicodeDecodeError:
        raise AiwgError(f"{shown}: not UTF-8 text", "save it as UTF-8") from None
    except RecursionError:
        raise AiwgError(f"{shown}: its YAML aliases expand too far", "spell them out") from None
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or " ".join(str(error).split())
        raise AiwgError(
            f"{shown}{f':{mark.line + 1}' if mark else ''}: not valid YAML: {cause}",
            "correct that line: indent with spaces, and quote a value that starts with * or @",
        ) from None
