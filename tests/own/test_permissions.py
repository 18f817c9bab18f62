"""The `deny` and `ask` rules of `.claude/settings.json` hold in OMP."""

import json
import subprocess

import pytest

from aiwg_omp.bridge.policy import is_in_force
from aiwg_omp.config.policies import configured_policies
from aiwg_omp.errors import AiwgError
from tests.bridge.conftest import ASK
from tests.bridge.steps import bash, call
from tests.support.deployments import edit
from tests.support.folders import agent
from tests.support.mock_model import Reply

SETTINGS = ".claude/settings.json"
GUARD = ".omp/extensions/aiwg-guard.ts"


def permit(project, **lists):
    return project.write({SETTINGS: json.dumps({"permissions": lists})})


def read(path):
    return ("read", {"path": path})


def write(path):
    return ("write", {"path": path, "content": ""})


def test_a_denied_file_is_not_read_in_omp(project, omp):
    permit(project, deny=["Read(./.env)"], ask=["Bash(touch:*)"])
    project.write({".env": "KEY=hush\n", "notes.txt": "open\n"}).aiwg("add", ".")
    script = [call("read", path=".env"), bash("touch made"), call("read", path="notes.txt")]
    denied, asked, allowed = omp.run(project, "go", [*script, Reply("done")]).tool_results
    assert "is denied: it matches Read(./.env) in .claude/settings.json" in denied
    assert "needs a confirmation" in asked
    assert not project.has("made")
    assert "open" in allowed
    assert ".env" not in project.read(".omp/aiwg.yml")


def test_rules_mean_what_they_mean_in_claude_code(project, omp):
    deny = [
        *("Bash(git push:*)", "Bash(rm *)", "Bash(make clean)", "Bash(sudo:*)", "Bash(* --prod)"),
        *("Bash(./deploy.sh:*)", "Read(./.env.*)", "Read(secrets/**)", "Read(//etc/hosts)"),
        *("Read(~/.ssh/**)", "Edit(/src/**)", "Write(*.lock)", "WebSearch", "Skill(deploy *)"),
        *("WebFetch(domain:example.com)", "WebFetch(domain:*.example.org)", "mcp__my-db"),
        *("mcp__context7__get-Docs", "mcp__tracker__tracker_close"),
        *("Bash(chmod -R 777 /*)", "Bash(docker\N{NO-BREAK SPACE}push:*)"),
    ]
    permit(project, deny=deny, ask=["Bash(npm publish *)"], allow=["Bash(git push origin)"])
    project.aiwg("add", ".")
    expected = {
        "deny": [
            *("chmod -R 777 /srv/site", "docker push app"),
            *("git push origin", "ls && rm a", "make clean", "sudo ls", "vercel up --prod"),
            *("./deploy.sh now", "cat .env.local", read("app/secrets/key"), read("/etc/hosts")),
            *(read("~/.ssh/config"), write("src/a/b.ts"), write("app/uv.lock")),
            *(("web_search", {}), read("skill://deploy"), read("skill://deploy/steps.md")),
            *(read("https://example.com"), read("http://EXAMPLE.com:8080/a?b")),
            *(read("www.example.org/a"), ("mcp__my_db_query", {}), ("mcp__tracker_close", {})),
            *(("mcp__context7_get_docs", {}), ("mcp__context_get_docs", {})),
        ],
        "confirm": ["npm publish", write(SETTINGS), "aiwg remove ."],
        "allow": [
            "chmod -R 777 build",
            *("git pull", "rmdir a", "make clean all", "aiwg refresh", "aiwg remove qa"),
            *(read("src/a.ts"), write("lib/src/a.ts"), read("etc/hosts"), read("skill://deploys")),
            *(read("https://example.com.test/"), read("https://other.test/example.com")),
            *(read("example.com"), ("mcp__tracker_open", {})),
        ],
    }
    cases = [(verdict, each) for verdict, calls in expected.items() for each in calls]
    calls = [("bash", {"command": each}) if isinstance(each, str) else each for _, each in cases]
    question = json.dumps({"calls": calls, "place": {"cwd": str(project), "home": "/home/ada"}})
    command = [omp.bun, "-e", ASK, project / GUARD]
    answer = subprocess.check_output(command, input=question, text=True, timeout=60)
    verdicts = zip(cases, json.loads(answer), strict=True)
    assert [(each, got) for (want, each), got in verdicts if want != got] == []


def test_refresh_keeps_the_guard_in_step_and_names_what_it_cannot_hold(project):
    permit(project, deny=["Read(./.env)"]).aiwg("add", ".")
    permit(project, deny=["Read(./.env)", "Agent(Explore)", "Bash(rm"])
    warned = project.aiwg("refresh").err
    assert "Agent(Explore)" in warned
    assert "Bash(rm (" in warned
    permit(project, deny=["Read(./key)"]).aiwg("status", "--check", code=1)
    project.aiwg("refresh")
    assert '"Read(./key)"' in project.read(GUARD)
    assert "Read(./.env)" not in project.read(GUARD)
    permit(project, allow=["Bash"]).aiwg("refresh")
    assert not project.has(GUARD)


@pytest.mark.parametrize("text", ['{"permissions": {', "", '{"permissions": {"deny": "Bash"}}'])
def test_unreadable_settings_do_not_drop_the_guard(project, text):
    permit(project, deny=["Read(./.env)"]).aiwg("add", ".")
    guard = project.read(GUARD)
    assert "permissions-unreadable" in project.write({SETTINGS: text}).aiwg("refresh", code=1).err
    assert project.read(GUARD) == guard
    with pytest.raises(AiwgError, match="cannot be read"):
        configured_policies(str(project))


def test_a_link_to_nothing_does_not_drop_the_guard(project):
    permit(project, deny=["Read(./.env)"]).aiwg("add", ".")
    (project / SETTINGS).unlink()
    (project / SETTINGS).symlink_to("moved.json")
    project.aiwg("refresh", code=1)
    assert "Read(./.env)" in project.read(GUARD)


def test_personal_settings_stay_out(project):
    personal = json.dumps({"permissions": {"deny": ["Read(./mine)"]}})
    project.write({".claude/settings.local.json": personal, ".gitignore": f"{SETTINGS}\n"})
    permit(project, deny=["Read(./.env)"]).commit()
    assert f"{SETTINGS} (git ignores it)" in project.aiwg("add", ".", code=1).out
    assert not project.has(GUARD)
    assert configured_policies(str(project)) == {}


def test_the_rules_count_wherever_the_policy_does(project):
    permit(project, deny=["Read(./.env)"]).aiwg("add", ".")
    project.write({".omp/aiwg.yml": project.read(".omp/aiwg.yml") + "policy:\n  alwaysDeny:\n"})
    project.write({".omp/aiwg.yml": project.read(".omp/aiwg.yml") + "    bash: make\n"})
    project.aiwg("refresh")
    policy = configured_policies(str(project))["project"]
    assert [rule.pattern for rule in policy.deny] == ["make", ".env"]
    assert is_in_force(policy, (project / GUARD).read_bytes())

    edit(project, GUARD, '".env"', '".other"')
    assert "policy-not-in-force" in project.aiwg("refresh", code=1).err


def test_doctor_misses_a_guard_that_only_the_settings_ask_for(project):
    permit(project, deny=["Read(./.env)"]).aiwg("add", ".")
    (project / GUARD).unlink()
    assert "guard-off" in project.aiwg("doctor", code=1).out


def test_the_guard_can_be_turned_off(project):
    permit(project, deny=["Read(./.env)"])
    assert "policy.mode is none" in project.aiwg("add", ".", "--policy", "none").out
    assert not project.has(GUARD)


def test_an_agent_that_the_project_denies_does_not_start_in_omp(project, omp):
    permit(project, deny=["Task(deployer)"], ask=["Agent(mig*)"])
    project.write({f".claude/agents/{n}.md": agent(n) for n in ("deployer", "migrator", "docs")})
    assert "guard does not enforce" not in project.aiwg("add", ".").out

    def start(*names):
        tasks = [{"agent": name, "task": "Ask the deployer."} for name in names]
        return call("task", context="Release", tasks=tasks)

    script = [start("docs", "deployer"), start("migrator"), Reply("done")]
    denied, asked = omp.run(project, "go", script).tool_results
    assert "is denied: it matches Task(deployer)" in denied
    assert "needs a confirmation" in asked

    calls = [("task", {"agent": name, "task": "deployer"}) for name in ("docs", "project-deployer")]
    question = json.dumps({"calls": calls, "place": {"cwd": str(project), "home": "/home/ada"}})
    command = [omp.bun, "-e", ASK, project / GUARD]
    answer = subprocess.check_output(command, input=question, text=True, timeout=60)
    assert json.loads(answer) == ["allow", "deny"]


def test_hooks_that_the_project_switched_off_stay_off(project):
    hooks = {"Stop": [{"hooks": [{"type": "command", "command": "echo bye"}]}]}
    project.write({SETTINGS: json.dumps({"hooks": hooks, "disableAllHooks": True})})
    project.aiwg("add", ".", "--allow-hooks")
    assert not project.has(".omp/extensions/aiwg-hooks.ts")


def test_every_limit_that_does_not_carry_over_is_named(project):
    settings = {
        "permissions": {"defaultMode": "plan"},
        "deniedMcpServers": ["prod"],
        "ignorePatterns": ["vault/**"],
    }
    project.write({SETTINGS: json.dumps(settings)})
    project.write({"opencode.jsonc": '{ // Ours.\n  "permission": {"bash": "deny"},\n}'})
    losses = project.aiwg("add", ".").out.partition("Did not carry over:")[2]
    for name in ("defaultMode", "deniedMcpServers", "ignorePatterns", "jsonc (permission)"):
        assert name in losses


@pytest.mark.parametrize("start", [".", "web"])
def test_a_search_of_a_folder_does_not_show_a_denied_file(project, omp, start):
    permit(project, deny=["Read(.env)"], ask=["Read(*.key.js)"])
    files = {".env": "KEY=hush\n", "a.key.js": "use(KEY, 'quiet')\n", "app.js": "load(KEY)\n"}
    project.write({f"web/{name}": text for name, text in files.items()}).aiwg("add", ".")
    project.aiwg("deploy", "omp", "--scope", "user")
    script = [call("grep", pattern=text, path=".") for text in ("KEY", "load")]
    run = omp.run(project / start, "go", [*script, Reply("done")])
    withheld, shown = run.tool_results
    assert "Read(.env)" in withheld
    assert "app.js" in withheld
    assert "load(KEY)" in shown
    assert not any(secret in withheld for secret in ("hush", "quiet"))
