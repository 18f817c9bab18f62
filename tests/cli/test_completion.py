import contextlib
import shutil
from pathlib import Path

from click.shell_completion import ShellComplete

from aiwg_omp.cli import aiwg
from aiwg_omp.system.files import cache_folder


def offers(folder, *words):
    *before, typed = map(str, words)
    with contextlib.chdir(folder):
        items = ShellComplete(aiwg, {}, "aiwg", "_AIWG_COMPLETE").get_completions(before, typed)
    return [item.value for item in items]


def test_names_come_from_the_source_that_was_typed(project, stocked):
    assert offers(project, "deploy", "omp", "") == ["starter"]
    deploy = ("deploy", "omp", "--source", stocked)
    assert offers(project, *deploy, "") == ["library"]
    assert offers(project, *deploy, "--prefer", "l") == ["library"]
    assert offers(project, *deploy, "--only", "s") == ["ship", "style"]
    assert offers(project, *deploy, "--exclude", "rule/") == ["rule/style"]
    assert offers(project, *deploy, "--exclude", "library/a") == ["library/agent/helper"]
    assert project.tree() == {}


def test_names_come_from_the_deployment_that_is_meant(project, stocked, home):
    project.deploy(stocked)
    assert offers(project, "show", "s") == ["ship", "skill", "style"]
    assert offers(home, "show", "--target", project, "agent", "") == ["helper"]
    assert offers(home, "remove", "--target", project, "") == ["library", "omp"]


def test_a_failure_offers_nothing(project):
    assert offers(project, "use", "--source", "missing", "") == []
    assert offers(project, "show", "--target", "missing", "") == []
    assert offers(project.write({".omp/aiwg.yml": "sources: ["}), "use", "") == []


def test_a_git_source_is_completed_from_the_cache_and_never_fetched(project, stocked):
    stocked.commit()
    url = stocked.path.as_uri()
    fetched = Path(cache_folder(), "git")
    assert offers(project, "use", "--source", url, "l") == []
    assert not fetched.exists()
    project.deploy(url)
    assert offers(project, "use", "l") == ["library"]
    shutil.rmtree(fetched)
    assert offers(project, "use", "l") == []
    assert not fetched.exists()
