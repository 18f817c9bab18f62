"""What the doctor can find, under codes that stay stable."""

from typing import NamedTuple

from aiwg_omp.diagnostics import CODES, Meaning, Severity


class Finding(NamedTuple):
    code: str
    subject: str  # usually a path
    detail: str = ""
    own_fix: str = ""  # in place of the code's

    @property
    def severity(self) -> Severity:
        return FINDINGS[self.code].severity


def _error(summary: str, fix: str) -> Meaning:
    return Meaning("error", summary, fix)


def _warning(summary: str, fix: str) -> Meaning:
    return Meaning("warning", summary, fix)


_OR_RESTORE = "or take aiwg's version with `aiwg restore PATH`"

# An error is something broken. A warning may be what the operator wants.
FINDINGS: dict[str, Meaning] = {
    "not-deployed": _error("nothing is deployed", "run `aiwg deploy omp`"),
    "receipt-damaged": _error("the receipts cannot be read", "restore them from git"),
    "markers-damaged": _error(
        "the block's markers are damaged", "leave one start marker followed by one end marker"
    ),
    "config-damaged": _error("a refresh cannot be planned", "correct the file"),
    "source-unreadable": _error("a source cannot be read", "bring it back, or correct aiwg.yml"),
    "settings-damaged": _error("OMP's settings cannot be read", "correct the file"),
    "git-conflict": CODES["git-conflict"],
    "policy-not-in-force": CODES["policy-not-in-force"],
    "hooks-not-in-force": CODES["hooks-not-in-force"],
    "agent-unguarded": CODES["agent-unguarded"],
    "secret-in-source": CODES["secret-in-source"],
    "hooks-off": _error(
        "OMP runs without the hooks extension, so no hook runs or guards an agent",
        "fix the other findings about that file",
    ),
    "not-executable": _error(
        "a plugin's script cannot be started, because it is not executable",
        "run `chmod +x` on it, and commit that",
    ),
    "interrupted": _error("a run was interrupted", "run `aiwg refresh` to finish it"),
    "file-missing": _error("deployed, but gone", "run `aiwg refresh`"),
    "guard-off": _error(
        "OMP runs without the guard, so its policy blocks nothing",
        "fix the other findings about the guard",
    ),
    "all-tools": _error(
        "OMP cannot read the edited agent's tool limit, and gives it every tool",
        f'write it on one line, as `tools: ["read"]`, {_OR_RESTORE}',
    ),
    "dropped": _error("OMP drops the file as it stands", f"correct it, {_OR_RESTORE}"),
    "ignored": _error(
        "an ignore pattern hides it from OMP",
        "delete or narrow the pattern; ignoring the whole folder, as in `.omp/`, hides nothing",
    ),
    "import-fenced": _error(
        "a code fence never closes, so OMP skips the imports below it", "close the fence"
    ),
    "omp-failed": _error("OMP did not answer", "run `omp` in the project to see why"),
    "live-skipped": _error("--live could not ask OMP", "fix that finding, then run it again"),
    "extension-failed": _error(
        "OMP failed to load it, and runs without it", f"correct it, {_OR_RESTORE}"
    ),
    "prompt-broken": _error(
        "the prompt fails when it is invoked",
        f"correct it, {_OR_RESTORE}; " + '{{default or "{{"}} gives two braces on every version',
    ),
    "not-loaded": _error(
        "OMP did not load it, and no other finding says why",
        "look at OMP's plugins and other tools' settings; `/extensions` in OMP lists what it found",
    ),
    "not-taken-over": _warning(
        "AIWG's own provider deployed this, and aiwg does not keep it current yet",
        "run `aiwg use BUNDLE --source PATH`",
    ),
    "outdated": _warning("OMP does not have what the sources hold now", "run `aiwg refresh`"),
    "blocked": _warning(
        "not deployed, because something else has its place",
        "move that aside and run `aiwg refresh`, or run `aiwg restore PATH`",
    ),
    "secret-in-project": CODES["secret-in-project"],
    "hooks-skipped": CODES["hooks-skipped"],
    "mcp-skipped": CODES["mcp-skipped"],
    "hooks-still-on": CODES["hooks-still-on"],
    "program-missing": _warning("a program is not found", "install it, or put it on the PATH"),
    "packages-missing": _warning(
        "a plugin's scripts may need packages that are not installed",
        "if a script fails, run `npm install --omit=dev` in that folder",
    ),
    "not-in-git": _warning(
        "git ignores a plugin's file, so a clone will lack it",
        "add `!.omp/aiwg/**` at the end of .gitignore",
    ),
    "formatter": _warning(
        "deployed files would be reformatted, and then get no updates",
        "exclude the deployed files in the formatter's settings",
    ),
    "header-broken": _warning(
        "the edited header is invalid YAML, so OMP keeps only its one-line values",
        f"correct it, {_OR_RESTORE}",
    ),
    "disabled": _warning("a setting turns it off", "change that setting"),
    "setting-needed": CODES["setting-needed"],
    "shadowed": _warning(
        "OMP uses another of the same name", "rename or delete the one that you do not want"
    ),
    "import-dangling": _warning(
        "an import brings in nothing",
        "create the file or correct the path, which counts from the importing file",
    ),
    "context-hidden": _warning(
        ".omp/AGENTS.md hides the project's own context file", "import it in .omp/AGENTS.md"
    ),
    "nested-omp": _warning(
        "when OMP starts at or below this `.omp`, it hides the outer one",
        "delete it, or start OMP in the outer project",
    ),
    "subdirectory": _warning(
        "started here, OMP loads none of the project's rules, prompts or extensions",
        "start OMP in the project's root",
    ),
    "aiwg-not-on-path": _warning(
        "agents cannot run `aiwg discover` or `aiwg show`",
        "put the folder that holds `aiwg` on the PATH that OMP starts with",
    ),
    "aiwg-is-npm": _warning(
        "agents that run `aiwg` get AIWG's npm program, which does not know this deployment",
        "put this program first on the PATH, under the name `aiwg`",
    ),
    "not-asked": _warning(
        "OMP did not say what it loads, so only the files were checked",
        "run `omp` to see that it starts, or install a tested version",
    ),
    "omp-missing": _warning(
        "OMP is not found, so only the files were checked", "install Oh My Pi, or set AIWG_OMP_BIN"
    ),
    "omp-version": _warning(
        "this OMP is outside the versions that aiwg knows",
        "check the deployment with `aiwg doctor --live`, or install a tested version",
    ),
}
