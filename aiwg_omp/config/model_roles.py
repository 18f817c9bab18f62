"""Which models the operator has given to the roles that agents ask for."""

import json
import re

from aiwg_omp.config.location import config_path
from aiwg_omp.config.model import Config, without_curly_quotes
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.scope import Scope
from aiwg_omp.system import inputs

# Each role, with the word that Claude Code's agents use for it.
ROLES = {"reasoning": "opus", "coding": "sonnet", "efficiency": "haiku"}
SHAPE = 'write it as {"omp": {"reasoning": "provider/model"}}'


def model_roles(scope: Scope, config: Config) -> tuple[tuple[str, tuple[str, ...]], ...]:
    """By lower-case role or literal word. The config outranks `models.json`."""
    from_config = _roles(config.models_config, f"{scope.show(config_path(scope))}: modelsConfig")
    stray = [key for key in config.models_config if key.lower() != "omp"]
    if any(not isinstance(config.models_config[key], dict) for key in stray):
        raise AiwgError(
            f"{scope.show(config_path(scope))}: modelsConfig.{stray[0]} is not read",
            "indent it under `omp:`",
        )
    return tuple(sorted((_from_models_json(scope) | from_config).items()))


def _from_models_json(scope: Scope) -> dict[str, tuple[str, ...]]:
    path = "models.json" if scope.is_project else ".config/aiwg/models.json"
    shown, location = scope.show(path), scope.locate(path)
    content = inputs.read_if_present(location) if inputs.is_file(location) else None
    if not content or not content.strip():
        return {}
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        if not re.search(rb"(?i)\bomp\b", content):  # another program's file of that name
            return {}
        raise AiwgError(f"{shown}: not valid JSON: {error}", SHAPE) from None
    return _roles(document, shown)


def _roles(document: object, where: str) -> dict[str, tuple[str, ...]]:
    sections = document.items() if isinstance(document, dict) else ()
    section = next((value for key, value in sections if key.strip().lower() == "omp"), None) or {}
    if not isinstance(section, dict):
        raise AiwgError(f"{where}: `omp` is not a mapping of roles to models", SHAPE)
    roles = {}
    for role, value in section.items():
        if isinstance(value, dict):
            value = next((item for key, item in value.items() if key.lower() == "model"), value)
        entries = value if isinstance(value, list) else [value or ""]
        if not all(isinstance(entry, str) for entry in entries):
            raise AiwgError(f"{where}: omp.{role} is not a model id or a list of them", SHAPE)
        if ids := [part.strip() for entry in entries for part in entry.split(",") if part.strip()]:
            without_curly_quotes(", ".join(ids), f"{where}: omp.{role}")
            if spaced := next((each for each in ids if " " in each), None):
                cause = f"`{spaced}` is not a model id, so every spawn would fail"
                raise AiwgError(f"{where}: omp.{role}: {cause}", "use provider/model or @role")
            roles[role.strip().lower()] = tuple(ids)
    return roles
