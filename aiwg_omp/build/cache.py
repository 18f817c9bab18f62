"""The cache of a whole build. It is tested before anything that makes one is imported."""

from aiwg_omp.build.model import Build, Project
from aiwg_omp.system.cache import load, store
from aiwg_omp.system.files import short_key
from aiwg_omp.system.inputs import Inputs, still_hold


def cached_build(config_text: bytes | None, project: Project) -> Build | None:
    """What a refresh would build now, if that is known."""
    record: tuple[str, Inputs, Build] | None = load(_name(project))
    if record is None:
        return None
    key, inputs, build = record
    return build if key == _key(config_text, project) and still_hold(inputs) else None


def keep_build(build: Build, config_text: bytes, project: Project) -> None:
    if build.inputs:
        record = (_key(config_text, project), build.inputs, build._replace(inputs=None))
        store(_name(project), record)


def _name(project: Project) -> str:
    return f"build of {project.scope.locate(project.scope.home)}"


def _key(config_text: bytes | None, project: Project) -> str:
    origins = sorted((path, *origin) for path, origin in project.origins.items())
    in_order = project._replace(origins={}, operators_files=frozenset())
    return short_key(ascii((config_text, in_order, origins, sorted(project.operators_files))))
