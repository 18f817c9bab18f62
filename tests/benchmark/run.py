"""Time whole processes of the installed wheel, interleaved with its peers on the same input."""

import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import click

from tests.benchmark import inputs
from tests.support.wheel import install_wheel

RULER, CLICK, FIRST = "ruler: first deploy", "import click", "first deploy, cold cache"
FEW, MANY = "skills from a folder", "skills from git"
EVERYTHING = ("--copy-all", "--on-collision", "prefix")
RULERS_FILES = (*EVERYTHING, "--exclude", "prompt/*")  # ruler deploys no slash commands
# The most that each may take, as a multiple of another row.
TARGETS = {
    FIRST: (0.5, RULER),
    f"add: {FEW}": (0.6, f"skills add: {FEW}"),
    f"add: {MANY}": (0.25, f"skills add: {MANY}"),
    "no-op refresh": (0.15, RULER),
    "status --check": (0.15, RULER),
    "refresh after one change": (0.5, FIRST),
    "skills: update --dry-run": (0.5, f"add: {MANY}"),
    "remove": (0.28, RULER),
    "first discover": (0.75, RULER),
    "discover": (0.13, RULER),
    "show": (0.13, RULER),
    "list": (0.13, RULER),
    "--version": (1.3, CLICK),
    "--help": (1.3, CLICK),
    **{
        f"10x: {name}": (10, f"with prompts: {name}")
        for name in (FIRST, "no-op refresh", "first discover", "discover", "remove")
    },
}
# A process inherits its parent's peak memory, so a small parent starts each one.
STOPWATCH = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print("", status, time.perf_counter() - start, usage.ru_maxrss)
"""


class Bench:
    def __init__(self, scratch, scripts, peers):
        self.scratch = scratch
        self.scripts = scripts
        self.peers = peers
        self.seconds = defaultdict(list)
        self.mebibytes = defaultdict(int)
        self.start_afresh()

    def start_afresh(self):
        """An empty project and home, with the last step's writes out of the way."""
        self.round = Path(tempfile.mkdtemp(dir=self.scratch))
        self.project, self.home = self.round / "project", self.round / "home"
        self.project.mkdir()
        self.home.mkdir()
        os.sync()

    def time(self, name, *command, may_fail=False):
        environment = {"HOME": str(self.home), "PATH": f"{self.scripts}:{os.environ['PATH']}"}
        environment["DO_NOT_TRACK"] = "1"  # `skills` would otherwise call its makers
        stopwatch = [sys.executable, "-S", "-c", STOPWATCH, *command]
        done = subprocess.run(stopwatch, cwd=self.project, env=environment, capture_output=True)
        status, seconds, kibibytes = done.stdout.split()[-3:]
        assert may_fail or status == b"0", (command, done.stderr.decode())
        self.seconds[name].append(float(seconds))
        self.mebibytes[name] = max(self.mebibytes[name], int(kibibytes) // 1024)

    def aiwg(self, name, *arguments):
        self.time(name, self.scripts / "aiwg", *arguments)

    def without_writes(self, name, *arguments):
        def state():
            return hash(tuple((path, path.stat().st_mtime_ns) for path in self.round.rglob("*")))

        before = state()
        self.aiwg(name, *arguments)
        assert state() == before, f"{name} wrote something"


def time_ruler(bench, resources):
    shutil.copytree(resources, bench.project / ".ruler")
    os.sync()
    apply = ("apply", "--agents", "claude", "--subagents", "--local-only", "--no-mcp")
    bench.time(RULER, bench.peers / "ruler", *apply)
    for kind in ("agents", "skills"):
        assert set(os.listdir(bench.project / ".claude" / kind)) >= set(
            os.listdir(resources / kind)
        )
    bench.time("ruler: no-op", bench.peers / "ruler", *apply)


def time_skills(bench, label, source):
    """Node 22 is for `skills` alone, which needs it."""
    options = ("-y", "-a", "codex", "--copy", "-s", "*")
    bench.time(
        f"skills add: {label}",
        bench.peers / "node",
        bench.peers / "skills",
        "add",
        source,
        *options,
    )
    theirs = set(os.listdir(bench.project / ".agents/skills"))
    bench.start_afresh()
    bench.aiwg(f"add: {label}", "add", source)
    assert len(os.listdir(bench.project / ".agents/skills")) == len(theirs) + 2  # and the kernel


def time_authors_commands(bench, label, library):
    """`library` is a repository, whose last commit changes one skill."""
    bench.time(f"{label}: lint", bench.scripts / "aiwg", "lint", library, may_fail=True)
    bench.aiwg(None, "add", f"{library}@before")
    config = bench.project / ".omp/aiwg.yml"
    config.write_text(re.sub(r"ref: before\n|pinCheck: .*\n", "\n", config.read_text()))
    bench.aiwg(None, "refresh")
    bench.aiwg(f"{label}: update --dry-run", "update", "--dry-run")


def time_one_folder(bench, repository):
    folder = f"{inputs.BUNDLES}/addons/testing-quality"
    bench.aiwg("git: add --path", "add", repository.as_uri(), "--path", folder)


def time_targets(bench, corpus):
    bench.time(CLICK, bench.scripts / "python", "-c", "import click")
    bench.aiwg("--version", "--version")
    bench.aiwg("--help", "--help")
    bench.aiwg(FIRST, "deploy", "omp", "--source", corpus, *RULERS_FILES)
    bench.without_writes("no-op refresh", "refresh")
    bench.without_writes("status --check", "status", "--check")
    bench.aiwg("first discover", "discover", "review a security threat model")
    bench.aiwg("discover", "discover", "plan a product launch")
    bench.aiwg("show", "show", "skill", "aiwg-find")
    bench.aiwg("list", "list")
    change_one_agent(corpus)
    bench.aiwg("refresh after one change", "refresh")
    bench.aiwg("remove", "remove", "omp")
    assert not os.listdir(bench.project)


def change_one_agent(corpus):
    path = min(corpus.glob(f"{inputs.BUNDLES}/frameworks/*/agents/[a-z]*.md"))
    path.write_bytes(path.read_bytes() + b"\nOne more line.\n")
    time.sleep(0.1)  # as after a save in an editor; within a clock tick, the file is not cached
    return path


def time_other_commands(bench, corpus):
    deploy = ("deploy", "omp", "--source", corpus, *EVERYTHING)
    bench.aiwg("deploy --dry-run", *deploy, "--dry-run")
    bench.aiwg("deploy --json", *deploy, "--json")
    bench.aiwg("doctor", "doctor")
    edited = bench.project / ".omp/agents" / change_one_agent(corpus).name
    edited.write_bytes(edited.read_bytes().replace(b"\n\n", b"\n\nAn edit.\n", 1))
    bench.aiwg("diff", "diff")
    bench.aiwg("merge", "merge")
    bench.aiwg("mcp add", "mcp", "add", "notes", "--command", "notes")
    bench.aiwg("mcp inject", "mcp", "inject")


def time_life(bench, label, *source):
    bench.aiwg(f"{label}: {FIRST}", "deploy", "omp", *source, *EVERYTHING)
    bench.without_writes(f"{label}: no-op refresh", "refresh")
    bench.aiwg(f"{label}: first discover", "discover", "review a security threat model")
    bench.aiwg(f"{label}: discover", "discover", "plan a product launch")
    bench.aiwg(f"{label}: remove", "remove", "omp")


def print_table(bench):
    medians = {name: statistics.median(times) for name, times in bench.seconds.items() if name}
    click.echo(
        "| Command | Median ms | Range | Peak MiB | Of R | Target |\n|---|---|---|---|---|---|"
    )
    for name, median in medians.items():
        verdict = ""
        if name in TARGETS:
            limit, other = TARGETS[name]
            ratio = median / medians[other]
            unit = "R" if other == RULER else "S" if other.startswith("skills add") else "times"
            measured = "" if other == RULER else f" ({ratio:.2f})"
            verdict = f"{limit} {unit}: {'met' if ratio <= limit else 'missed'}{measured}"
        spread = f"{min(bench.seconds[name]) * 1000:.0f}-{max(bench.seconds[name]) * 1000:.0f}"
        cells = (name, f"{median * 1000:.0f}", spread, bench.mebibytes[name])
        click.echo(f"| {' | '.join(map(str, cells))} | {median / medians[RULER]:.2f} | {verdict} |")


FOLDER = click.Path(exists=True, resolve_path=True, path_type=Path)


@click.command()
@click.argument("corpus", type=click.Path(exists=True, path_type=Path))
@click.option("--peers", required=True, type=FOLDER, help="Holds ruler, skills and Node 22.")
@click.option("--few-skills", type=FOLDER, help="A small library, with its skills in skills/.")
@click.option("--many-skills", type=FOLDER, help="A large one.")
@click.option("--rounds", default=11)
@click.option("--targets-only", is_flag=True, help="Leave out the other commands and inputs.")
@click.option("--also", multiple=True, type=FOLDER)
def main(corpus, peers, few_skills, many_skills, rounds, targets_only, also):
    """CORPUS is an AIWG root; --also adds other sources."""
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        bench = Bench(scratch, install_wheel(scratch / "wheel"), peers)
        corpus = inputs.writable_copy(corpus, scratch / "corpus")
        bench.aiwg(None, "deploy", "omp", "--source", corpus, *EVERYTHING)
        resources = inputs.ruler_input(bench.project, scratch / "ruler")
        steps = [(time_ruler, resources), (time_targets, corpus)]
        if few_skills:
            steps.append((time_skills, FEW, few_skills))
        if many_skills:
            library = inputs.with_an_update(inputs.writable_copy(many_skills, scratch / "many"))
            steps.append((time_skills, MANY, library.as_uri()))
            steps.append((time_authors_commands, "skills", library))
        if many_skills and not targets_only:
            tenfold = inputs.multiplied_skills(many_skills, scratch / "tenfold", 10)
            steps.append((time_authors_commands, "10x skills", inputs.with_an_update(tenfold)))
        if not targets_only:
            repository = inputs.large_repository(corpus, scratch / "repository")
            steps += [
                (time_other_commands, corpus),
                (time_life, "with prompts", "--source", corpus),
                (time_life, "starter"),
                *((time_life, path.name, "--source", path) for path in also),
                (time_life, "10x", "--source", inputs.multiplied(corpus, scratch / "10x", 10)),
                (time_life, "git", "--source", repository.as_uri()),
                (time_one_folder, repository),
            ]
        for _ in range(rounds):
            for step, *arguments in steps:
                bench.start_afresh()
                step(bench, *arguments)
        print_table(bench)


if __name__ == "__main__":
    main()
