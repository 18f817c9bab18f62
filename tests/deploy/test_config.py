import pytest

from tests.support.folders import Folder, agent

CONFIG = ".omp/aiwg.yml"
TYPED = """\
# Ask before changing this.
version: 1
sources:
  - source: ../library  # our own
    bundles: [library]

# Roles
modelsConfig:
  omp:
    coding: "p/mid"  # cheap enough
"""


@pytest.fixture
def roles(library):
    return library.write({"agents/a.md": agent("a", "model: sonnet\n")})


def model(folder, path=".omp/agents/a.md"):
    return folder.header(path).get("model")


def test_a_rewrite_keeps_comments_and_the_file_outlives_removal(project, roles):
    project.write({CONFIG: TYPED})
    project.aiwg("deploy", "omp", "--reasoning-model", "@slow", "--source", "starter")
    lines = project.read(CONFIG).splitlines()
    assert [line for line in TYPED.splitlines() if line not in lines] == []
    assert model(project) == "p/mid"
    project.aiwg("remove", "starter")
    project.aiwg("remove", "omp")
    assert list(project.tree()) == [".omp", CONFIG]
    assert [line for line in TYPED.splitlines() if line not in project.read(CONFIG)] == []


def test_a_config_that_was_ever_edited_stays_even_after_a_rewrite(project, roles):
    project.deploy(roles)
    project.write({CONFIG: project.read(CONFIG) + "# mine\n"})
    project.deploy(roles, "--copy-all")
    project.deploy(roles, "--no-copy-all")
    project.aiwg("remove", "omp")
    assert "# mine" in project.read(CONFIG)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + TYPED.replace("\n", "\r\n"),
        "---\n" + TYPED.replace("modelsConfig", "models_config").replace("coding", "Coding"),
        "sources: ../library\nModelsConfig: {omp: {sonnet: {model: p/mid}}}\ncopyAll: no\nexclude:",
    ],
)
def test_a_config_as_people_type_it(project, roles, text):
    project.write({CONFIG: text})
    project.aiwg("refresh")
    assert model(project) == "p/mid"
    project.aiwg("deploy", "omp", "--coding-model", "p/other", "--copy-all")
    assert model(project) == ("p/mid" if "sonnet" in text else "p/other")
    project.aiwg("status", "--check")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version: 2\nnew: 1", "upgrade aiwg"),
        ("", "holds no settings"),
        ("version: 1\nsource: x", "did you mean sources"),
        ("version: 1\ncopyAll: true", "has no `sources`"),
        ("sources: []\nexclude:\n\t- x", "aiwg.yml:3: not valid YAML"),
        ("sources: []\nprefer: a\nprefer: b", "aiwg.yml:3: not valid YAML"),
        ("<<<<<<< a\nsources: []\n=======\n>>>>>>> b\n", "holds a git merge conflict"),
        ("sources: []\nmodelsConfig: {omp: {coding: Claude Haiku}}", "is not a model id"),
        ("sources: []\ncopyAll: maybe", "copyAll is `maybe`"),
        ("sources: [{bundles: [a]}]", "has no `source`"),
        ("sources:\n", "has no `sources`"),
        ("sources:\n  - source: ../library\n    bundles:\n", "`bundles` of the source"),
        ("sources:\n  - source: ../library\n    bundles:\n      -\n", "has no value"),
        ("sources: []\nexclude: [\u201cagent/*\u201d]", "curly quotes"),
        ("sources: [{source: ../library, only: \u2018a\u2019}]", "curly quotes"),
        ("sources: []\nmodelsConfig: {omp: {coding: \u201c@smol\u201d}}", "curly quotes"),
        ("sources: [starter]\nprefer: [startr]", "did you mean starter"),
        ("sources: []\nmodelsConfig: {coding: p/x}", "indent it under `omp:`"),
        ("sources: []\nrootContext: ../secret", "rootContext is"),
        ("sources: []\npolicy: {alwaysDeni: {}}", "alwaysDeni"),
    ],
)
def test_a_damaged_config_is_one_error_and_changes_nothing(project, roles, text, message):
    project.deploy(roles)
    before = project.write({CONFIG: text}).tree()
    assert message in project.aiwg("refresh", code=1).err
    assert project.tree() == before


def test_receipts_without_a_config_ask_for_the_source(project, roles):
    project.deploy(roles)
    (project / CONFIG).unlink()
    before = project.tree()
    for command in (["refresh"], ["deploy", "omp"]):
        assert "--source" in project.aiwg(*command, code=1).err
    assert project.tree() == before
    project.aiwg("remove", "omp")
    assert project.tree() == {}


def test_the_config_outranks_the_projects_models_json(project, roles):
    project.write({"models.json": '\ufeff{"omp": {"coding": {"model": "p/file"}}}'})
    project.deploy(roles)
    assert model(project) == "p/file"
    project.deploy(roles, "--coding-model", "p/flag, @default")
    assert model(project) == ["p/flag", "@default"]
    project.write({"models.json": '// another program\n{"prompt": 1}'}).aiwg("refresh")
    project.write({"models.json": '{"omp": {"coding": "p/x",}}'})
    assert "models.json: not valid JSON" in project.aiwg("refresh", code=1).err


def test_the_users_models_json_shapes_only_the_user_scope(project, roles, home):
    user = Folder(home).write({".config/aiwg/models.json": '{"omp": {"coding": "p/user"}}'})
    project.deploy(roles, "--scope", "user")
    assert project.tree() == {}
    project.deploy(roles)
    assert (model(project), model(user, ".omp/agent/agents/a.md")) == (None, "p/user")


def test_the_guard_comes_and_goes_with_the_policy(project, roles):
    guard = ".omp/extensions/aiwg-guard.ts"
    project.deploy(roles)
    assert not project.has(guard)
    project.write({CONFIG: project.read(CONFIG) + "policy:\n  alwaysDeny:\n    bash: git push*\n"})
    project.aiwg("refresh")
    assert "git push*" in project.read(guard)
    project.deploy(roles, "--policy", "none")
    assert not project.has(guard)
    project.deploy(roles, "--policy", "guard")
    assert "git push*" in project.read(guard)
