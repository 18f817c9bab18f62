"""We keep an edited guard like any file, but never let it pass for a policy that it lacks."""

import pytest

from tests.support.deployments import edit

GUARD = ".omp/extensions/aiwg-guard.ts"
CONFIG = ".omp/aiwg.yml"
POLICY = 'policy:\n  mode: guard\n  alwaysDeny: {bash: ["git push"]}\n'


@pytest.fixture
def reformatted(deployed):
    deployed.write({CONFIG: deployed.read(CONFIG) + POLICY}).aiwg("refresh")
    edit(deployed, GUARD, "\n  ", "\n\t")
    return deployed


def assert_not_in_force(project):
    for command in ("refresh", "status --check", "status"):
        assert "error[policy-not-in-force]" in project.aiwg(*command.split(), code=1).err


def test_a_reformatted_guard_with_the_right_policy_is_no_error(reformatted):
    assert reformatted.aiwg("refresh").err == ""
    reformatted.aiwg("status", "--check")


def test_a_newer_policy_is_an_error_until_the_guard_is_restored(reformatted):
    edit(reformatted, CONFIG, '"git push"', '"git push", "npm publish"')
    assert_not_in_force(reformatted)
    reformatted.aiwg("restore", GUARD)
    reformatted.aiwg("status", "--strict")


def test_a_rule_that_was_edited_out_of_the_guard_is_an_error(reformatted):
    edit(reformatted, GUARD, '"pattern": "git push"', '"pattern": "git pull"')
    assert_not_in_force(reformatted)


def test_someone_elses_file_in_place_of_the_guard_is_an_error(deployed):
    deployed.write({GUARD: "// mine\n", CONFIG: deployed.read(CONFIG) + POLICY})
    assert_not_in_force(deployed)


def test_a_guard_that_stays_after_the_policy_is_off_is_named(reformatted):
    edit(reformatted, CONFIG, POLICY, "")
    assert f"kept  {GUARD}" in reformatted.aiwg("refresh").out
    assert "warning[guard-still-on]" in reformatted.aiwg("status").err
