"""A stand-in gives the version, because no such OMP can be installed for the tests."""

from tests.doctor.examining import doctor


def test_user_agents_are_missed_once_they_follow_the_variable(project, home, fake_omp, monkeypatch):
    fake_omp(version="print('omp/18.18.8')")
    project.deploy("starter", "--scope", "user")
    assert doctor(project, "--scope", "user").keys() == {"omp-version"}
    project.aiwg("remove", "omp", "--scope", "user")

    monkeypatch.setenv("PI_CODING_AGENT_DIR", str(home / "work"))
    project.deploy("starter", "--scope", "user")
    assert doctor(project, "--scope", "user")["agents-elsewhere"] == {"~/.omp/agent/agents"}

    fake_omp(version="print('omp/18.18.7')")
    assert doctor(project, "--scope", "user").keys() == {"omp-version"}

    fake_omp(version="print('omp/19.0.0')")
    (home / "work/agents").symlink_to(home / ".omp/agent/agents")
    project.aiwg("refresh", "--scope", "user")
    assert doctor(project, "--scope", "user").keys() == {"omp-version"}


def test_commit_keeps_its_name_and_is_reported_where_omp_has_taken_it(project, library, fake_omp):
    library.write({"commands/commit.md": "Commit.\n", "commands/effort.md": "Estimate.\n"})
    project.deploy(library)
    assert project.names(".omp/prompts") == ["commit", "library-effort"]
    assert doctor(project) == {}

    fake_omp(version="print('omp/18.20.1')")
    assert doctor(project)["shadowed"] == {".omp/prompts/commit.md"}
