"""The doctor merges OMP's settings as the real OMP does."""

import json

import pytest

from tests.doctor.examining import doctor, loaded
from tests.support.folders import Folder

PACK = ".agents/skills/pack/SKILL.md"
OFF = '{"skills": {"ignoredSkills": ["pack"]}}'
DISABLED = '{"disabledExtensions": ["skill:pack"]}'
ON = '{"skills": {"ignoredSkills": []}}'


@pytest.mark.parametrize(
    ("profile", "files", "is_off"),
    [
        (DISABLED, {".omp/config.yml": "disabledExtensions:"}, False),
        (OFF, {".omp/config.yml": "skills:\n"}, True),
        ("{}", {".omp/config.yml": ON, ".claude/settings.json": OFF}, True),
        ("{}", {".claude/settings.json": ON, ".gemini/settings.json": OFF}, True),
        ("{}", {".gemini/settings.json": OFF, ".cursor/settings.json": ON}, False),
        ("{}", {".omp/settings.json": OFF, ".claude/settings.json": "{"}, True),
    ],
)
def test_the_stronger_file_wins(project, stocked, omp, offline, profile, files, is_off):
    project.deploy(stocked)
    probe = omp.probe(project.write(files), settings=json.loads(profile))

    assert (PACK not in loaded(probe, project)) == is_off
    assert doctor(project) == ({"disabled": {PACK}} if is_off else {})


def test_only_the_profiles_first_settings_file_counts(project, stocked, home, offline):
    project.deploy(stocked)
    profile = Folder(home / ".omp/agent").write({"settings.json": OFF})
    settings = json.loads(profile.read("config.yml")) | json.loads(OFF)
    profile.write({"config.yaml": json.dumps(settings)})
    assert doctor(project, "--live") == {}

    (profile / "config.yml").unlink()
    (profile / "settings.json").unlink()
    assert doctor(project, "--live") == {"disabled": {PACK}}
