"""What was written for another harness does the same in the real OMP."""

import json

from aiwg_omp.render.job import Job
from aiwg_omp.render.resource import render
from tests.support.mock_model import Reply

FIRST = "with bash first, and use its output here"
# By dialect and source text, what the model gets for the arguments `ARG1 ARG2`.
PROMPTS = {
    ("claude", "Move $0 to $1."): "Move ARG1 to ARG2.",
    ("claude", "Move $1 to $2; it costs $0."): "Move ARG1 to ARG2; it costs $0.",
    ("claude", "Fix $1: `awk '{print $0, $2}'`"): "Fix ARG1: `awk '{print $0, $2}'`",
    ("claude", 'Fix $1.\n```sh\necho "$0"\n```'): 'Fix ARG1.\n```sh\necho "$0"\n```',
    ("claude", "$ARGUMENTS[0] and $1"): "ARG1 and ARG2",
    ("claude", "---\narguments: [issue, to]\n---\n$issue-fix ${to}1 $tone $1"): (
        "ARG1-fix ARG21 $tone ARG2"
    ),
    ("claude", "$ARGUMENTS: !`gh pr view $0`"): f"ARG1 ARG2: (run `gh pr view ARG1` {FIRST})",
    ("claude", "```!\n./setup $ARGUMENTS\n```"): (
        "Run this with bash first, and use its output:\n```sh\n./setup ARG1 ARG2\n```"
    ),
    ("opencode", "Make $1 in $2"): "Make ARG1 in ARG2",
    ("pi", "$1 {{x}} ${@:2} ${2:-no} ${3:-none}"): "ARG1 {{x}} ARG2 ARG2 none",
    ("gemini", 'prompt = "Do {{args}} for $1 {{x}}"'): "Do ARG1 ARG2 for $1 {{x}}",
    ("gemini", 'prompt = "!{git log @{u}} @{a.md}"'): (
        f"(run `git log @{{u}}` {FIRST}) (read `a.md` first, and use its content here)\n\nARG1 ARG2"
    ),
}


def rendered(kind, dialect, name, text, **job):
    path = f"{name}.toml" if dialect == "gemini" else f"{name}.md"
    return render(Job(kind, dialect, path, name, name, **job), text.encode()).content.decode()


def test_arguments_and_shell_lines_arrive_as_they_do_at_home(omp, project):
    project.write(
        {
            f".omp/prompts/p{number}.md": rendered("prompt", dialect, f"p{number}", text)
            for number, (dialect, text) in enumerate(PROMPTS)
        }
    )
    expanded = {p["name"]: p["expanded"] or p["error"] for p in omp.probe(project.path)["prompts"]}
    assert {case: expanded[f"p{number}"] for number, case in enumerate(PROMPTS)} == PROMPTS


def test_a_turn_has_its_arguments_rules_and_preloaded_skill(omp, project, library):
    hook = "hooks:\n  PreToolUse:\n    - matcher: Bash\n      hooks: [{command: ./check}]\n"
    header = f"tools: Read, Bash\nskills: [style]\nmodel: fable, unknown-9\n{hook}"
    library.write(
        {
            "commands/carry.md": "---\narguments: [what]\n---\nCarry $what to $1.\n",
            "agents/writer.md": f"---\ndescription: Writes.\n{header}---\nWrite.\n",
            ".claude/rules/keys.md": "# Keys\n\nThe summary.\n\nRULE-ONE\n",
            "b.instructions.md": "---\napplyTo: '**'\ndescription: b\n---\nRULE-TWO\n",
        }
    )
    skills = {"style": "description: HIDDEN-LINE", "odd": "description: HIDDEN-LINE\nx: [a] [b]"}
    for name, fields in skills.items():
        text = rendered("skill", "claude", name, f"---\n{fields}\n---\nSKILL-BODY\n", hidden=True)
        project.write({f".agents/skills/{name}/SKILL.md": text})
    project.commit()
    project.deploy(library)

    def tools(request):
        return {tool["function"]["name"] for tool in request.get("tools", ())}

    def script(request):
        if "yield" in tools(request):
            return Reply(tool="yield", args={"data": "done"})
        if "task" in tools(request) and request["messages"][-1]["role"] == "user":
            tasks = [{"agent": "writer", "task": "Write it."}]
            return Reply(tool="task", args={"context": "None.", "tasks": tasks})
        return Reply("finished")

    settings = {"async": {"enabled": False}}
    run = omp.run(project.path, '/carry box "the shed"', script, settings=settings)
    assert run.returncode == 0, run.stderr
    first = json.dumps(run.requests[0]["messages"])
    for text in ("Carry box to the shed.", "RULE-ONE", "RULE-TWO"):
        assert text in first
    assert "HIDDEN-LINE" not in first
    child = next(request for request in run.requests if "yield" in tools(request))
    assert "SKILL-BODY" in json.dumps(child["messages"])
    assert "read" in tools(child)
    assert "bash" not in tools(child)
