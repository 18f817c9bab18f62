"""`mcp inject` puts no credential in a project, and replaces nobody else's entry."""

import json
import shlex

import pytest

from tests.support.folders import Folder

MCP = ".omp/mcp.json"
REGISTRY = ".aiwg/mcp-servers.json"
SECRET = "made-up-word"
RANDOM = "q7Zk2LmX9vB4nR8tY1wC5pDs"
HEX = "3f9a1c0e5b7d4a2f" + "8c6e0b1d9a7f5c3e2b4d6a8c"
UUID = "7c1e9b52-4d0a-" + "4f6b-9e37-a85d20c4f1b9"
BASE64 = "/qZk+2LmX9vB4/nR8" + "tY1wC5pDs+Gh7Jw=="
RUN = "--command run"
WEB = "--url https://example.com/mcp"

LEAKS = [
    f"{RUN} --args postgresql://app:{SECRET}@db/shop",
    f"{RUN} --args redis://:{SECRET}@cache",
    f"{RUN} --args 'app:{SECRET}@tcp(db:3306)/shop'",
    f"{RUN} --args --api-key,{SECRET}",
    f"{RUN} --args --password={SECRET}",
    f"{RUN} --args -u,root,-p{SECRET}",
    f"{RUN} --args --user,me:{SECRET}",
    f"{RUN} --args run,-e,SLACK_TOKEN={SECRET},image",
    f"{RUN} --arg --header --arg 'Authorization: Bearer {SECRET}'",
    f"{RUN} --arg -c --arg 'serve --token {SECRET}'",
    f"""{RUN} --arg --config --arg '{{"apiKey":"{SECRET}"}}'""",
    f"{RUN} --arg 'Server=db;User Id=sa;Pwd={SECRET};'",
    f"{RUN} --arg ghp_{RANDOM}",
    f"{RUN} --env GITHUB_PAT={SECRET}",
    f"{RUN} --env GITHUBPAT={SECRET}",
    f"{RUN} --env OPENAIKEY={SECRET}",
    f"{RUN} --env WALLET_MNEMONIC={SECRET}",
    f"{RUN} --env SEED_PHRASE={SECRET}",
    f"{RUN} --env TELEGRAM_SESSION_STRING={SECRET}",
    f"{RUN} --env 'TOKEN=${{X-{SECRET}}}'",
    f"{RUN} --arg jdbc:oracle:thin:app/{SECRET}@db:1521",
    f"{RUN} --env PGPASSWORD={SECRET}",
    f"{RUN} --env DB_PASS=!{SECRET}",
    f"{RUN} --env SECRET_KEY_BASE={SECRET}",
    f"{RUN} --env ACME={RANDOM}",
    f"{RUN} --env AWS_SECRET_ACCESS_KEY=/{RANDOM}/x",
    f"{RUN} --env DATABASE_URL=mysql://app:p@{SECRET}@db",
    f"{RUN} --env SENTRY_DSN=https://{RANDOM}@sentry.example.com/1",
    f"{RUN} --env 'TOKEN=${{X:-{SECRET}}}'",
    f"{RUN} --arg '${{DB_PASSWORD:-{SECRET}}}'",
    f"{RUN} --env 'TOKEN=${{PREFIX}}{SECRET}'",
    f"--url https://me:{SECRET}@example.com",
    f"--url 'https://example.com/?a=1&access_token={SECRET}'",
    f"--url https://example.com/s/{RANDOM}/mcp",
    f"{WEB} --header 'X-Api-Key: {SECRET}'",
    *(f"{RUN} --env STATS={key}" for key in (HEX, HEX.upper(), HEX + HEX[:24], UUID, BASE64)),
    *(f"{RUN} --args serve,{key}" for key in (HEX, UUID, BASE64)),
    *(f"--url https://example.com/{key}/mcp" for key in (HEX, UUID, f"?k={BASE64}")),
    f"{RUN} --env 'STATS=${{STATS:-{HEX}}}'",
    f"{WEB} --header X-Stats={UUID}",
    f"{WEB} --header 'Cookie: session={SECRET}'",
]
HARMLESS = [
    f"{RUN} --args -y,@scope/server-token-counter@1.2.3,--max-tokens,4096,--port,80",
    f"{RUN} --args run,-u,1000:1000,-p,80:80,-e,GITHUB_TOKEN,image@sha256:{'0a' * 32}",
    f"{RUN} --args --no-auth,serve,--auth,oauth,--token-file,/run/token,--sort-key,name",
    f"{RUN} --args git+ssh://git@example.com:22/a/b@{'1f' * 20}",
    f"{RUN} --args 'postgresql://app:${{PASSWORD}}@db/shop,--api-key,${{KEY}},--key=${{KEY:-}}'",
    f"{RUN} --args github:a/b#{HEX},--commit,{HEX},--tenant-id,{UUID},/data/{UUID}",
    f"{RUN} --args com.example.MySqlServerMain2,@Azure/McpServerForDevOps,Europe/Berlin",
    f"{RUN} --arg -c --arg 'serve --token $TOKEN'",
    f"{RUN} --arg -c --arg 'serve --token ${{TOKEN}} now'",
    f"{RUN} --env AUTHOR=me,KEYBOARD=us,PATH=/bin,AUTH_MODE=device,USE_AUTH=always",
    f"{RUN} --env GOOGLE_APPLICATION_CREDENTIALS=/etc/key.json,SHEET_ID={RANDOM}",
    f"{RUN} --env 'LEVEL=${{LEVEL:-debug}},TOKENIZERS_PARALLELISM=false,API_KEY='",
    f"{RUN} --env 'TOKEN=!gh auth token' --env NOTES_TOKEN=NOTES_TOKEN",
    "--url 'https://example.com:8443/@me/mcp?profile=work&key=${KEY}&v=2'",
    f"{WEB} --header 'Authorization=Bearer ${{TOKEN}}' --header Accept=application/json",
]


def add(project, name, options):
    return project.aiwg("mcp", "add", name, *shlex.split(options))


def servers(folder):
    return json.loads(folder.read(MCP))["mcpServers"]


def write_registry(home, **registered):
    Folder(home).write({REGISTRY: json.dumps({"servers": registered})})


@pytest.mark.parametrize("options", LEAKS)
def test_a_server_with_a_credential_is_refused_and_the_others_go_in(project, options):
    add(project, "leaky", options)
    add(project, "plain", RUN)
    results = [project.aiwg("mcp", "inject", flag, code=1) for flag in ("-v", "--json")]
    assert list(servers(project)) == ["plain"]
    for word in ("literal-secret", "leaky", "${", "--scope user", "--public"):
        assert word in results[0].err
    for secret in (SECRET, RANDOM, HEX, UUID, BASE64):
        assert secret not in repr((results, project.tree()))


@pytest.mark.parametrize("options", HARMLESS)
def test_harmless_literals_pass(project, options):
    add(project, "plain", options)
    assert project.aiwg("mcp", "inject").err == ""
    assert list(servers(project)) == ["plain"]


def test_a_client_secret_goes_to_the_profile_but_not_to_the_project(project, home):
    write_registry(home, web={"url": "https://a.example", "oauth": {"clientSecret": SECRET}})
    assert "oauth.clientSecret" in project.aiwg("mcp", "inject", code=1).err
    assert project.tree() == {}
    project.aiwg("mcp", "inject", "--scope", "user")
    assert SECRET in (home / ".omp/agent/mcp.json").read_text()


def test_a_secret_that_the_shell_put_in_is_refused(project, monkeypatch):
    monkeypatch.setenv("NOTES_TOKEN", "correct-horse-battery")
    add(project, "notes", f"{RUN} --arg correct-horse-battery")
    assert "args.1" in project.aiwg("mcp", "inject", code=1).err


def test_a_refused_update_keeps_the_entry_that_was_there(project):
    add(project, "db", RUN)
    project.aiwg("mcp", "inject")
    before = project.tree()
    add(project, "db", f"{RUN} --env TOKEN={SECRET}")
    project.aiwg("mcp", "inject", "db", code=1)
    assert project.tree() == before


@pytest.mark.parametrize(
    ("options", "line"),
    [
        (f"{RUN} --env STATS={HEX}", "--env 'STATS=${STATS}'"),
        (f"{RUN} --arg {HEX}", "--arg '${MY_DB_ARG_1}'"),
        (f"{RUN} --arg --api-key={HEX}", "--arg '--api-key=${MY_DB_API_KEY}'"),
        (f"--url https://example.com/{UUID}", "--url '${MY_DB_URL}'"),
        (f"{WEB} --header 'X-Auth: Bearer {HEX}'", "--header 'X-Auth=Bearer ${MY_DB_X_AUTH}'"),
    ],
)
def test_a_refusal_gives_the_line_that_will_pass(project, options, line):
    add(project, "my-db", options)
    assert f"write {line}" in project.aiwg("mcp", "inject", code=1).err
    add(project, "my-db", f"{WEB if options.startswith('--url') else RUN} {line}")
    project.aiwg("mcp", "inject")
    assert "${" in project.read(MCP)


def test_one_value_is_marked_as_public_and_no_other_passes_with_it(project):
    add(project, "db", f"{RUN} --env BOARD={UUID},STATS={HEX}")
    err = project.aiwg("mcp", "inject", "db", "--public", "env.BOARD", code=1).err
    assert ("env.STATS" in err, "env.BOARD" in err, project.tree()) == (True, False, {})
    add(project, "db", f"{RUN} --env BOARD={UUID} --arg serve")
    project.aiwg("mcp", "inject")
    assert servers(project)["db"]["env"] == {"BOARD": UUID}
    add(project, "db", f"{RUN} --env BOARD={HEX}")
    project.aiwg("mcp", "inject", code=1)
    assert servers(project)["db"]["env"] == {"BOARD": UUID}


def test_a_dry_run_or_a_wrong_place_marks_nothing(project):
    add(project, "db", f"{RUN} --env BOARD={UUID}")
    project.aiwg("mcp", "inject", "db", "--public", "env.BOARD", "--dry-run")
    assert "env.BOARD" in project.aiwg("mcp", "inject", "db", "--public", "BOARD", code=1).err
    project.aiwg("mcp", "inject", "--public", "env.BOARD", code=2)
    project.aiwg("mcp", "inject", code=1)


def test_status_and_doctor_name_a_token_in_our_entry(project, stocked, tmp_path, monkeypatch):
    project.deploy(stocked)
    add(project, "db", f"{RUN} --env BOARD={UUID},HUB=${{HUB}}")
    project.aiwg("mcp", "inject", "db", "--public", "env.BOARD")
    assert project.aiwg("status").err == ""
    monkeypatch.setenv("HOME", str(tmp_path / "teammate"))
    assert project.aiwg("status").err == ""

    project.write({MCP: project.read(MCP).replace("${HUB}", f"ghp_{RANDOM}")})
    for command in ("status", "doctor"):
        result = project.aiwg(command, code=None)
        assert f"[secret-in-project]: {MCP}#db (env.HUB)" in result.out + result.err
        assert RANDOM not in result.out + result.err


def test_the_keys_of_omp_19_are_injected_and_outlast_an_add(project, home):
    newer = {"platforms": ["linux"], "instructions": False}
    write_registry(home, db={"command": "old", **newer})
    add(project, "db", RUN)
    project.aiwg("mcp", "inject")
    assert servers(project)["db"] == {"type": "stdio", "command": "run", **newer}


def test_inject_names_the_setting_that_a_browser_server_needs(project):
    add(project, "web", "--command npx --arg @playwright/mcp")
    assert "browser.enabled: false" in project.aiwg("mcp", "inject").err
    project.aiwg("mcp", "uninject")
    project.write({".omp/config.yml": "browser:\n  enabled: false\n"})
    assert project.aiwg("mcp", "inject").err == ""


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ("--url https://A.example/v2", True),
        ("--url https://b.example/v1", False),
        ("--url https://a.example@b.example/v1", False),
        ("--url http://a.example/v1", False),
        (RUN, False),
    ],
)
def test_a_sign_in_is_kept_only_for_the_same_host(project, home, options, kept):
    sign_in = {"auth": {"type": "oauth", "credentialId": "c"}, "oauth": {"clientId": "i"}}
    write_registry(home, web={"url": "https://a.example/v1", "timeout": 5, **sign_in})
    assert ("dropped: auth, oauth" in add(project, "web", options).out) != kept
    project.aiwg("mcp", "inject")
    entry = servers(project)["web"]
    assert (entry["timeout"], "auth" in entry, "oauth" in entry) == (5, kept, kept)


def test_a_bare_inject_keeps_a_teammates_entry(project, tmp_path, monkeypatch):
    add(project, "notes", "--command theirs")
    project.aiwg("mcp", "inject")
    monkeypatch.setenv("HOME", str(tmp_path / "my-home"))
    add(project, "notes", "--command mine")
    before = project.tree()
    for _ in range(2):
        assert "`aiwg mcp inject notes` replaces it" in project.aiwg("mcp", "inject").out
    assert project.tree() == before

    project.aiwg("mcp", "inject", "notes")
    write_registry(tmp_path / "my-home", notes={"command": "typed"})
    project.aiwg("mcp", "inject")
    assert servers(project)["notes"] == {"command": "typed"}


def test_a_header_comes_from_the_variable_that_the_registry_names(project, home):
    add(project, "web", f"{WEB} --header authorization=old --header-env Authorization=WEB_TOKEN")
    registered = json.loads((home / REGISTRY).read_text())["servers"]["web"]
    assert registered["headerEnv"] == {"Authorization": "WEB_TOKEN"}
    project.aiwg("mcp", "inject")
    assert servers(project)["web"]["headers"] == {"Authorization": "${WEB_TOKEN}"}
    add(project, "web", "--url https://b.example")
    project.aiwg("mcp", "inject")
    assert "headers" not in servers(project)["web"]

    options = [*WEB.split(), "--header-env", f"Authorization=ghp_{RANDOM}"]
    assert RANDOM not in project.aiwg("mcp", "add", "web", *options, code=2).err


@pytest.mark.parametrize(
    "key", [{"envPolicy": "literal"}, {"headerPolicy": "x"}, {"headerEnv": {"A": SECRET}}]
)
def test_a_key_whose_meaning_would_be_lost_refuses_that_server(project, home, key):
    write_registry(home, odd={"command": "run", **key}, plain={"command": "run"})
    err = project.aiwg("mcp", "inject", code=1).err
    assert next(iter(key)) in err
    assert SECRET not in err
    assert list(servers(project)) == ["plain"]


@pytest.mark.parametrize(
    ("typed", "env"),
    [
        ("A=1,B=2", {"A": "1", "B": "2"}),
        ("HOSTS=a,b,PORT=1", {"HOSTS": "a,b", "PORT": "1"}),
        ("DN=CN=x,OU=y", {"DN": "CN=x,OU=y"}),
        ("URL=http://h/?a=1,b=2", {"URL": "http://h/?a=1,b=2"}),
        (r"A=1\,B=2", {"A": "1,B=2"}),
    ],
)
def test_one_env_option_can_set_several_variables(project, typed, env):
    project.aiwg("mcp", "add", "notes", "--command", "run", "--env", typed)
    project.aiwg("mcp", "inject")
    assert servers(project)["notes"]["env"] == env


@pytest.mark.parametrize(
    "option", ["--env=DB_PASSWORD=123", "--env=CARD_PIN=4711", "--arg=postgres://app:123@db/shop"]
)
def test_a_poor_password_is_refused_too(project, option):
    project.aiwg("mcp", "add", "db", "--command", "db", option)
    project.aiwg("mcp", "inject", code=1)
    assert project.tree() == {}
