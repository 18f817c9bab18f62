"""A command that was written for another harness reads the same in the real OMP."""

from aiwg_omp.render.job import Job
from aiwg_omp.render.resource import render
from tests.support.dialects import dialect_named

FIRST = "with bash first, and use its output here"
# By dialect and source text, what the model gets for the arguments `ARG1 ARG2`.
PROMPTS = {
    ("claude", "Move $0 to $1."): "Move ARG1 to ARG2.",
    ("claude", "Print $0 in $1."): "Print ARG1 in ARG2.",
    (
        "claude",
        "---\nargument-hint: <a> <b>\n---\nMove $1 to $2 for $0.",
    ): "Move ARG1 to ARG2 for $0.",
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
    ("pi", "$1 {{x}} ${@:2} ${2:-no}"): (
        "ARG1 {{x}} ARG2 ${2:-no}\n\n`${2:-no}` stands for `ARG2`, or for `no` if that is empty."
    ),
    ("gemini", 'prompt = "Do {{args}} for $1 {{x}}"'): "Do ARG1 ARG2 for $1 {{x}}",
    ("gemini", 'prompt = "!{git log @{u}} @{a.md}"'): (
        f"(run `git log @{{u}}` {FIRST}) (read `a.md` first, and use its content here)\n\nARG1 ARG2"
    ),
}


def rendered(dialect, name, text):
    path = f"{name}.toml" if dialect == "gemini" else f"{name}.md"
    return render(
        Job("prompt", dialect_named(dialect), path, name, name), text.encode()
    ).content.decode()


def test_arguments_and_shell_lines_arrive_as_they_do_at_home(omp, project):
    project.write(
        {
            f".omp/prompts/p{number}.md": rendered(dialect, f"p{number}", text)
            for number, (dialect, text) in enumerate(PROMPTS)
        }
    )
    expanded = {p["name"]: p["expanded"] or p["error"] for p in omp.probe(project.path)["prompts"]}
    assert {case: expanded[f"p{number}"] for number, case in enumerate(PROMPTS)} == PROMPTS
