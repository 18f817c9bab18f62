"""Random histories: operator bytes are never lost, a dry run is true, and a repeat is a no-op."""

import itertools
import re
from pathlib import Path

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from tests.support.deployments import CONTEXT, EFFORT, END, HELPER, PACK, START, actions
from tests.support.folders import Folder, agent, skill

BODY = "one\ntwo\nthree\nfour\nfive\n"
SOURCES = {
    "agents/helper.md": agent("helper", body=BODY),
    "skills/pack/SKILL.md": skill("pack", body=BODY),
    "skills/pack/notes/list.md": BODY,
}
PATHS = [HELPER, f"{PACK}/SKILL.md", f"{PACK}/notes/list.md", CONTEXT, "AIWG.md"]
FILTERS = ["--copy-all", "--no-copy-all", "--exclude helper", "--only helper", "--only pack"]


class Deployment(RuleBasedStateMachine):
    def __init__(self, folder):
        super().__init__()
        self.project = Folder(folder / "project")
        self.library = Folder(folder / "library").write({**SOURCES, "commands/ship.md": "Ship\n"})
        self.numbers = itertools.count()
        self.mine = {}  # the files that hold the operator's text, and their bytes
        self.around_block = []  # the operator's lines in the context file, outside the block

    def run(self, *command):
        before = self.project.tree()
        preview = self.project.aiwg(*command, "--json", "--dry-run", code=None)
        assert self.project.tree() == before
        real = self.project.aiwg(*command, "--json", code=preview.code)
        varying = dict.fromkeys(("dryRun", "outcome"))
        assert preview.json | varying == real.json | varying
        after = self.project.tree()
        assert real.json.get("changed") or after == before
        assert not self.project.aiwg(*command, "--json", code=None).json.get("changed")
        assert self.project.tree() == after
        return real if "steps" in real.json else None

    @initialize(deployed=st.sampled_from([True, True, False]))
    def begin(self, deployed):
        if deployed:
            self.project.deploy(self.library, "--copy-all")

    @rule(option=st.sampled_from(FILTERS))
    def deploy(self, option):
        self.run("deploy", "omp", "--source", self.library, *option.split())

    @rule(force=st.booleans())
    def refresh(self, force):
        self.run("refresh", *["--force"] * force)

    @rule()
    def remove(self):
        self.run("remove", "omp")

    @rule(options=st.sampled_from([(), ("--ours",)]))
    def merge(self, options):
        result = self.run("merge", *options)
        for path in actions(result) if result else ():
            lines = set(re.findall(r"mine \d+\n", self.mine[path]))
            assert lines <= set(self.project.read(path).splitlines(keepends=True))
            self.mine[path] = self.owned_text(path)

    @rule(path=st.sampled_from(PATHS))
    def restore(self, path):
        if (result := self.run("restore", path)) and path in actions(result) and path in self.mine:
            [note] = result.json["notes"]
            assert self.mine.pop(path) in Path(note.partition(" goes to ")[2]).read_text()

    @rule(path=st.sampled_from(list(SOURCES)), word=st.sampled_from(["one", "five"]))
    def change_source(self, path, word):
        text = self.library.read(path) if self.library.has(path) else SOURCES[path]
        self.library.write({path: text.replace(word, f"{word} {next(self.numbers)}")})

    @rule(path=st.sampled_from(list(SOURCES)))
    def delete_source(self, path):
        (self.library / path).unlink(missing_ok=True)

    @rule()
    def change_what_the_block_imports(self):
        if self.project.has("CLAUDE.md"):
            (self.project / "CLAUDE.md").unlink()
            del self.mine["CLAUDE.md"]
        else:
            self.edit_or_create("CLAUDE.md")

    @rule(path=st.sampled_from([*PATHS, f"{PACK}/own.sh", "WORKSPACE.md"]))
    def edit_or_create(self, path):
        text = self.project.read(path) if self.project.has(path) else ""
        line = f"mine {next(self.numbers)}\n"
        if path != CONTEXT:
            self.mine[path] = self.project.write({path: text + line}).read(path)
        elif START in text:
            self.project.write({path: text.replace(f"{START}\n", f"{START}\n{line}")})
            self.mine[path] = self.owned_text(path)

    @rule(index=st.integers(0, 2), word=st.sampled_from(["one", "five"]))
    def edit_change_source_and_merge(self, index, word):
        """What merge needs, and chance alone brings about too rarely."""
        self.edit_or_create(PATHS[index])
        self.change_source(list(SOURCES)[index], word)
        self.merge(())

    @rule()
    def write_outside_the_block(self):
        text = self.project.read(CONTEXT) if self.project.has(CONTEXT) else ""
        self.around_block.append(f"outside {next(self.numbers)}")
        self.project.write({CONTEXT: f"{text}{self.around_block[-1]}\n"})

    @rule(path=st.sampled_from(PATHS))
    def delete(self, path):
        (self.project / path).unlink(missing_ok=True)
        self.mine.pop(path, None)
        if path == CONTEXT:
            self.around_block = []

    def owned_text(self, path):
        text = self.project.read(path)
        return text[text.index(START) : text.index(END)] if path == CONTEXT else text

    @invariant()
    def operator_bytes_are_all_there(self):
        assert {path: self.owned_text(path) for path in self.mine} == self.mine
        if self.around_block:
            assert re.findall(r"(?m)^outside \d+$", self.project.read(CONTEXT)) == self.around_block

    def teardown(self):
        self.project.aiwg("remove", "omp")
        self.operator_bytes_are_all_there()
        left = {path for path, content in self.project.tree().items() if content is not None}
        # Support files stay with an edited skill, and are the operator's from then on.
        assert left - {f"{PACK}/notes/list.md"} <= {*self.mine, *[CONTEXT] * len(self.around_block)}


def test_any_history_keeps_the_operators_bytes(tmp_path_factory):
    run_state_machine_as_test(
        lambda: Deployment(tmp_path_factory.mktemp("history")),
        settings=settings(
            max_examples=20 * EFFORT,
            stateful_step_count=25,
            derandomize=True,
            deadline=None,
            suppress_health_check=list(HealthCheck),
        ),
    )
