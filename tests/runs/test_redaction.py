"""Secrets in a check's output reach neither the record nor the model; the rest stays readable."""

import pytest

from aiwg_omp.runs.redaction import Redactor, env_files
from tests.runs.owner import DONE
from tests.support.folders import Folder

FILES = {
    ".env": "POSTGRES_PASSWORD=postgres\nDB_PASS=swordfish # local\nMINIO_SECRET=storage\n",
    ".env.local": "\ufeffSTRIPE_KEY=first-0001\r\nexport SECRET_KEY_BASE='second-0002'\r\n",
    ".env.example": "API_TOKEN=placeholder\n",
    "api/.env": 'ADMIN_PASSWORD="third horse battery"\nDATABASE_URL=pg://app:fourth%2F04@db/x\n',
    "deploy/prod.env": 'SMTP_PASS=fifth, unquoted\nSIGNING_KEY="sixth-line-one\nsixth-line-two"\n',
}
ENVIRONMENT = {"CACHE_URL": "redis://:seventh-07@cache", "PWD": "/srv/shop", "AUTHOR": "Somebody"}
PLANTED = [
    "swordfish",
    "first-0001",
    "second-0002",
    "third horse battery",
    "fourth/04",
    "fifth, unquoted",
    "sixth-line-two",
    "seventh-07",
]


@pytest.fixture
def redactor(project):
    return Redactor(ENVIRONMENT, env_files(str(project.write(FILES))))


@pytest.mark.parametrize("secret", PLANTED)
def test_a_secret_from_the_projects_settings_is_hidden_without_its_name(redactor, secret):
    assert redactor.text(f"login with {secret} failed") == "login with [redacted] failed"


@pytest.mark.parametrize(
    ("form", "secret"),
    [
        ("SECRET_KEY_BASE={}", "abcdef"),
        ("POSTGRES_PASSWORD={} make test", "postgres"),
        ("DB_PASS: {}", "marlin"),
        ('password = "{}"', "two words"),
        ("environ({{'API_TOKEN': '{}', 'A': 'b'}})", "abc def"),
        ('{{"clientSecret":"{}"}}', r"a\"b"),
        ("host=db password={} user=app", "hunter2"),
        ("host=db password={} user=app", "marlin"),
        ("  password: {}\n", "marlin"),
        ("mysql --password {} --host db", "marlin"),
        ("Server=db;Pwd={};Database=x", "hunter2"),
        ("cannot reach postgres://app:{}@db/shop", "p@ss:word"),
        ("GET /v1?token={}&page=2", "a1b2c3d4e5"),
        ("Authorization: Bearer {}", "abc.def-123"),
        ("got {} back", "ghp_" + "a1" * 18),
    ],
)
def test_a_secret_that_no_file_holds_is_hidden_by_its_name_or_form(redactor, form, secret):
    assert redactor.text(form.format(secret)) == form.format("[redacted]")


@pytest.mark.parametrize(
    "line",
    [
        "FAILED tests/test_postgres.py::test_password_reset - postgres is not running",
        "File /srv/shop/storage/storage.py:12, in storage_path (Somebody)",
        "tests/test_auth.py:12: AssertionError: KeyError: 'placeholder'",
        "    token = next(tokens); password = form['password']",
        "def login(password: str, api_key=None, secret=secret):",
        "connect(password=given, api_key=key)\n    password: str\nwrong password: try again",
        "PASS=3 FAIL=0 auth_status='denied' --token --verbose",
        "SECRET_KEY = os.environ['SECRET_KEY']",
        "assert {'key': 'name', 'token': 'IDENT'} == {}",
        "--- PASS: TestLogin2 (0.01s)\n# pass: 12\ntest_token: FAILED",
        "max_tokens=4096 TOKEN_FILE=/run/token http://localhost:3000/@vite/client",
        "import hf_hub_download_file from sk-learn-tools at 3f2a9c1e3f2a9c1e3f2a9c1e3f2a9c1e",
    ],
)
def test_what_the_model_needs_stays_as_it_is(redactor, line):
    assert redactor.text(line) == line


def test_a_cut_leaves_no_half_of_a_secret(redactor):
    assert redactor.text("x" * 50 + " third horse battery.", 20) == "[cut] xx [redacted]."


def test_a_failing_check_tells_the_model_no_secret(owner, project, home):
    printed = "\n".join([*PLANTED[:-1], "FAILED tests/test_postgres.py"])
    project.write({".gitignore": "*env*\n*.log\n", "out.log": printed, **FILES}).commit()
    me = owner(lambda _: DONE)
    run = me.finish("--verify", "cat out.log && false", "--turn-cap", 2, code=1)
    assert "tests/test_postgres.py" in me.conversation()
    stored = Folder(home / ".local/share/aiwg-omp").tree()
    assert stored
    for secret in PLANTED:
        assert secret not in repr((me.conversation(), run, stored))
