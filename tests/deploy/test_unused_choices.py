"""What someone types into a source's entry either counts, or is reported."""

import pytest

CONFIG = ".omp/aiwg.yml"


@pytest.mark.parametrize(
    ("line", "subject"),
    [("ref: v2", "ref: v2"), ("commit: abc", "commit: abc"), ("without: [nope]", "without: nope")],
)
def test_a_key_that_does_nothing_for_its_source_is_reported(project, stocked, line, subject):
    project.deploy(stocked)
    config = project.read(CONFIG).replace("    bundles:", f"    {line}\n    bundles:")
    found = project.write({CONFIG: config}).aiwg("refresh", "--json").json["diagnostics"]
    assert [each["subject"] for each in found if each["code"] == "choice-unused"] == [subject]


def test_owner_and_repository_in_the_config_get_the_command_that_works(project):
    project.write({CONFIG: "sources:\n  - acme/kit\n"})
    assert "https://github.com/acme/kit" in project.aiwg("refresh", code=1).err
