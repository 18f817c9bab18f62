"""What is no part of a source reaches neither the project nor the terminal."""

import os
import shutil
import subprocess

import pytest

from aiwg_omp.config.model import SourceChoice
from aiwg_omp.sources.opening import read_source
from aiwg_omp.system.cache import Cache
from tests.support.deployments import PACK
from tests.support.folders import Folder, agent, skill
from tests.support.plugins import plugin

KEY = "-----BEGIN OPENSSH PRIVATE KEY-----\nmade-up\n-----END OPENSSH PRIVATE KEY-----\n"


@pytest.fixture(autouse=True)
def trusted_stamps(monkeypatch):
    """The cache trusts files that were written a moment ago, so that it is really warm."""
    monkeypatch.setattr("aiwg_omp.system.inputs.FINE_TICK", 0)


def holds_secret(project):
    return any(b"made-up" in (content or b"") for content in project.tree().values())


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *((name, "made-up") for name in (".env", "a/.env.local", ".envrc", "prod.env", "id_rsa")),
        *((name, "made-up") for name in (".list.md.swp", ".#list.md", "list.md~", "master.key")),
        *((name, "made-up") for name in ("credentials.json", "client_secret_12.apps.json")),
        *((name, "made-up") for name in (".dev.vars", ".dev.vars.staging")),
        ("list.md:Zone.Identifier", "made-up"),
        ("deploy", KEY),
        ("tls/server.pem", f"-----BEGIN CERTIFICATE-----\nx\n{KEY}"),
        ("account.json", '{"private_key": "-----BEGIN PRIVATE KEY-----\\nmade-up"}'),
    ],
)
def test_credentials_and_debris_are_neither_copied_nor_shown(project, stocked, name, content):
    stocked.write({f"skills/pack/{name}": content}).commit()
    result = project.deploy(stocked.path.as_uri(), "--json")
    assert project.has(f"{PACK}/SKILL.md")
    assert not holds_secret(project)
    assert "file-skipped" in [each["code"] for each in result.json["diagnostics"]]
    assert "is refused" in project.aiwg("show", "pack", "--resource", name, code=1).err
    folder, _, base = f"./{name}".rpartition("/")
    assert base not in project.aiwg("show", "pack", "--resource", folder).out


def test_examples_certificates_and_documents_about_keys_are_copied(project, stocked):
    files = {".env.example": "A=\n", ".env.local.sample": "A=\n", "id_rsa.pub": "ssh-rsa x\n"}
    files |= {"ca.pem": "-----BEGIN CERTIFICATE-----\n", "keys.md": KEY}
    project.deploy(stocked.write({f"skills/pack/{name}": text for name, text in files.items()}))
    assert {name: project.read(f"{PACK}/{name}") for name in files} == files


def test_an_editors_lock_beside_an_agent_is_not_a_broken_link(project, stocked):
    (stocked / "skills/pack/.#SKILL.md").symlink_to("me@host.123")
    project.deploy(stocked.write({"agents/helper.md:Zone.Identifier": "x"}))
    assert project.names(".omp/agents") == ["helper"]


@pytest.mark.parametrize("inner", ["", "team/library/"])
def test_what_git_ignores_is_no_part_of_a_path_source(project, stocked, tmp_path, inner):
    repository = Folder(tmp_path / "repository")
    shutil.copytree(stocked, repository / inner, dirs_exist_ok=True)
    private = ("agents/draft-zebra.md", "skills/pack/token.txt", "skills/pack/cache/a.txt")
    repository.write({inner + path: agent("zebra", body="made-up") for path in private})
    repository.write({".gitignore": "draft-*\ntoken.txt\ncache/\n"}).git("init")
    project.deploy(repository / inner)
    assert project.names(".omp/agents") == ["helper"]
    assert not holds_secret(project)
    assert "zebra.md" not in project.aiwg("discover", "zebra", "--json", code=None).out
    assert project.aiwg("show", "pack", "--resource", ".").out.split() == [
        "SKILL.md",
        "references/",
    ]
    for arguments in (["pack", "--resource", "cache/a.txt"], ["agent/zebra"]):
        assert "made-up" not in project.aiwg("show", *arguments, code=1).out


def test_a_tracked_file_counts_though_a_pattern_matches_it(project, stocked):
    stocked.commit()
    project.deploy(stocked.write({".gitignore": "*.md\n"}))
    assert project.has(f"{PACK}/references/list.md")


@pytest.mark.parametrize("target", [".env", "notes/token.txt"])
def test_a_link_does_not_bring_a_private_file_in(project, stocked, target):
    stocked.write({target: "made-up", ".gitignore": "notes/\n"}).git("init")
    (stocked / "skills/pack/settings").symlink_to(f"../../{target}")
    assert "private or git-ignored" in project.deploy(stocked, code=1).err
    assert not holds_secret(project)


@pytest.mark.parametrize("pattern", ["vendor/", "/vendor/*", "vendor/**", "*"])
def test_a_source_in_an_ignored_folder_works_and_keeps_its_own_secrets(project, stocked, pattern):
    stocked.write({".gitignore": "token.txt\n", "skills/pack/token.txt": "made-up"})
    shutil.copytree(stocked, project / "vendor/library")
    project.write({".gitignore": f"{pattern}\n"}).git("init")
    project.deploy("vendor/library")
    assert project.has(f"{PACK}/references/list.md")
    assert not project.has(f"{PACK}/token.txt")


def test_a_repository_inside_the_source_has_its_own_ignore_rules(project, stocked):
    stocked.commit()
    Folder(stocked / "skills/pack").write({".gitignore": "token\n", "token": "made-up"}).git("init")
    project.deploy(stocked)
    assert not holds_secret(project)


@pytest.mark.parametrize(
    "ignore_file",
    [
        "outer/.gitignore",
        "outer/library/skills/.gitignore",
        "outer/.git/info/exclude",
        "config/git/ignore",
    ],
)
def test_a_warm_cache_notices_a_new_ignore_rule(
    project, stocked, tmp_path, monkeypatch, ignore_file
):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    Folder(tmp_path / "outer").git("init")
    shutil.copytree(stocked.write({"skills/pack/token": "made-up"}), tmp_path / "outer/library")
    project.deploy(tmp_path / "outer/library")
    assert holds_secret(project)
    Folder(tmp_path).write({ignore_file: "token\n"})
    project.aiwg("refresh")
    assert not holds_secret(project)


def test_an_unchanged_source_is_read_without_git_even_if_it_has_links(stocked, monkeypatch):
    (stocked / "skills/pack/more").symlink_to("references")
    stocked.write({".gitignore": "*.log\n", "a.log": ""}).commit()
    choice, cache = SourceChoice(str(stocked)), Cache("test")
    first = read_source(choice, "/", cache)
    with monkeypatch.context() as patch:
        patch.setattr(subprocess, "Popen", lambda *a, **k: pytest.fail(f"started {a}"))
        assert read_source(choice, "/", cache).bundles == first.bundles
    os.unlink(stocked / "skills/pack/more")
    (stocked / "skills/pack/more").symlink_to("../../a.log")
    assert any(r.refusal for r in read_source(choice, "/", cache).bundles[0].resources)


def test_nothing_is_copied_while_git_cannot_say_what_it_ignores(project, stocked, monkeypatch):
    stocked.commit()
    monkeypatch.setenv("PATH", "")
    assert "git cannot say which files it ignores" in project.deploy(stocked, code=1).err
    assert project.tree() == {}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *((name, KEY) for name in ("id_rsa.work", "me.ed25519", "deploy.example.com", "k.pem.1")),
        (".npmrc", "//registry.example.com/:_authToken=made-up\n"),
        (".yarnrc.yml", "npmAuthToken: made-up\n"),
        (".pgpass", "db:5432:*:me:made-up\n"),
        (".env.dist-prod", "A=made-up\n"),
    ],
)
def test_a_key_or_a_login_stays_behind_whatever_its_ending(project, stocked, name, content):
    project.deploy(stocked.write({f"skills/pack/{name}": content}))
    assert project.has(f"{PACK}/SKILL.md")
    assert not holds_secret(project)


def test_package_settings_without_a_login_are_copied(project, stocked):
    settings = "engine-strict=true\n//registry.example.com/:_authToken=${NPM_TOKEN}\n"
    project.deploy(stocked.write({"skills/pack/.npmrc": settings}))
    assert project.read(f"{PACK}/.npmrc") == settings


NOISE = "k7Qm2Xw9Rb4Tz8Lc1Vn6" + "Hd3Jf5Ps0YgAeUoI"
TOKEN = "ghp_" + NOISE
JWT_START = "eyJhbGciOiJIUzI1NiJ9." + "eyJ1c2VyIjoibWFkZS11cCJ9."


def holds_token(project):
    return any(NOISE.encode() in (content or b"") for content in project.tree().values())


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("token.json", f'{{"token": "{TOKEN}"}}'),
        ("scripts/send.py", f'KEY = "sk-ant-api03-{NOISE}"\n'),
        ("references/notes.md", f"{'Long notes. ' * 9000}Mine is {TOKEN}."),
        ("session", f"{JWT_START}{NOISE}"),
        ("gmail.json", f'{{"access":"ya29.{NOISE}"}}'),
        ("sign.js", f'key = "-----BEGIN RSA PRIVATE KEY-----\\n{NOISE * 2}"'),
    ],
    ids=lambda value: value[:16],
)
def test_an_untracked_file_with_a_token_is_left_out_and_named(project, stocked, name, content):
    result = project.deploy(stocked.write({f"skills/pack/{name}": content}))
    assert f"[token-in-file]: skills/pack/{name}" in result.err
    assert project.has(f"{PACK}/references/list.md")
    assert not holds_token(project)
    assert NOISE not in repr((result, project.aiwg("show", "pack", "--resource", name, code=1)))


@pytest.mark.parametrize(
    "path", ["agents/a.md", "commands/a.md", "skills/a/SKILL.md", ".omp/extensions/a.ts"]
)
def test_a_resource_with_an_untracked_token_is_refused(project, stocked, path):
    stocked.write({path: skill("a", body=f"Use {TOKEN}\n"), "NOTES.md": TOKEN, "todo.md": TOKEN})
    result = project.aiwg("add", stocked, "--allow-extensions", code=1)
    assert (path in result.err, "holds a token" in result.err) == (True, True)
    assert "todo" not in result.err
    assert project.has(f"{PACK}/SKILL.md")
    assert not holds_token(project)


def test_a_plugins_file_with_an_untracked_token_stays_behind_and_is_named(project, library):
    library.write(plugin(script='. "$CLAUDE_PLUGIN_ROOT/hooks/keys.sh"\n'))
    library.write({"hooks/keys.sh": f"KEY={TOKEN}\n"})
    for command in (["add", library, "--allow-hooks"], ["status", "-v"]):
        assert "[token-in-file]: hooks/keys.sh" in project.aiwg(*command).err
    assert project.has(".omp/aiwg/kit/hooks/check.sh")
    assert not holds_token(project)


def test_a_token_is_copied_only_as_git_tracks_it(project, stocked):
    path = "skills/pack/settings.json"
    stocked.write({path: "{}"}).commit()
    project.deploy(stocked)
    stocked.write({path: f'{{"token": "{TOKEN}"}}'})
    project.aiwg("refresh")
    assert not holds_token(project)
    stocked.git("add", path)
    project.aiwg("refresh")
    assert holds_token(project)


def test_samples_of_tokens_are_copied(project, stocked):
    samples = [
        *("ghp_xxxx", "ghp_" + "X" * 36, "ghp_" + "1234567890abcdefghijklmnopqrstuvwxyz"),
        *("sk-" + "abc123def456ghi789jkl012", "sk-" + "a1b2c3d4e5f6g7h8i9j0k1l2"),
        *("AKIA" + "IOSFODNN7EXAMPLE", "xoxb-" + "YourSlackBotTokenGoesHere1", f"{JWT_START}..."),
        *("npm_config_registry_fallback2", "sk-learn-classification-2024", KEY),
    ]
    files = {f"skills/pack/sample-{n}.md": sample for n, sample in enumerate(samples)}
    assert project.deploy(stocked.write(files)).err == ""
    assert [project.read(f"{PACK}/sample-{n}.md") for n in range(len(samples))] == samples
