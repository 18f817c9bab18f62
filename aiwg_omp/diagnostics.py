"""What a run has to say about a resource, under codes that stay stable."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

Severity = Literal["error", "warning", "note"]


class Diagnostic(NamedTuple):
    """`subject` and `detail` are for people, and may be shortened. Code reads the other fields."""

    code: str
    subject: str  # a resource as `kind/name`, a bundle or a path
    detail: str = ""
    items: tuple[str, ...] = ()  # all the names or texts that it is about
    file: str = ""  # in the source
    line: int = 0


class Note(NamedTuple):
    """What a render has to say. The build makes it a diagnostic of the rendered file."""

    code: str
    detail: str = ""
    items: tuple[str, ...] = ()


def note_on(code: str, items: Iterable[str]) -> Note:
    return Note(code, ", ".join(texts := tuple(items)), texts)


def shortened(items: Sequence[str], limit: int = 5) -> str:
    more = f", and {len(items) - limit} more" if len(items) > limit else ""
    return ", ".join(items[:limit]) + more


class Meaning(NamedTuple):
    severity: Severity
    summary: str
    fix: str


# An error makes the command exit 1. A warning marks lost meaning. A note needs no action.
CODES: dict[str, Meaning] = {
    "unreadable": Meaning(
        "error",
        "cannot be read, so what it had deployed is kept",
        "correct the file, or leave it out with --exclude NAME",
    ),
    "refused": Meaning(
        "error",
        "refused, so what it had deployed is kept",
        "correct the source, or leave it out with --exclude NAME",
    ),
    "source-unreachable": Meaning(
        "error",
        "cannot be read, so what it had deployed is kept",
        "bring it back, or let it go with `aiwg remove SOURCE`",
    ),
    "manifest-invalid": Meaning(
        "error",
        "cannot be read, so what its bundle had deployed is kept",
        "correct the JSON in the source, or run `aiwg remove BUNDLE`",
    ),
    "bundle-missing": Meaning(
        "error",
        "a bundle is gone from its source, or empty, so what it had deployed is kept",
        "run `aiwg remove BUNDLE` to let it go",
    ),
    "unrecognised": Meaning(
        "error",
        "is still in the source but no longer reads as a resource, so what it had deployed is kept",
        "correct it or its manifest, or delete the deployed file",
    ),
    "git-conflict": Meaning(
        "error",
        "holds git's conflict markers, which OMP would load",
        "resolve them, or take aiwg's version with `aiwg restore PATH`",
    ),
    "merge-conflict": Meaning(
        "error",
        "the edit and the update conflict, so the file is as it was",
        "resolve the copy and run `aiwg merge` again, or pass --ours or --theirs",
    ),
    "cannot-merge": Meaning(
        "error",
        "cannot be merged, so the file is as it was",
        "`aiwg diff PATH` compares; `aiwg restore PATH` saves your version and takes the new one",
    ),
    "policy-not-in-force": Meaning(
        "error",
        "the guard that OMP loads does not have the configured policy",
        "run `aiwg restore PATH`, which saves your version first",
    ),
    "code-unreadable": Meaning(
        "error",
        "cannot be read, so the hooks or servers that it had deployed are kept",
        "correct the file, or take consent back with --no-allow-hooks or --no-allow-mcp",
    ),
    "hooks-not-in-force": Meaning(
        "error",
        "is not the extension that aiwg wrote, so agents do not get the tools that hooks guard",
        "run `aiwg restore PATH`, which saves your version first, and then `aiwg refresh`",
    ),
    "hooks-still-on": Meaning(
        "error",
        "no hook is wanted, but OMP still loads this extension, because it was edited",
        "run `aiwg restore PATH`, which saves your version and deletes the file",
    ),
    "code-still-on": Meaning(
        "error",
        "has no consent, but OMP still runs it, because it was edited",
        "run `aiwg restore PATH`, which saves your version and deletes it",
    ),
    "denial-not-in-force": Meaning(
        "error",
        "this file is not committed, so the guard lacks its deny rules",
        "commit them in .claude/settings.json, or write them under policy.alwaysDeny in "
        "aiwg.yml: the project's, or for yourself alone that of --scope user",
    ),
    "agent-unguarded": Meaning(
        "error",
        "was kept as it is, and has a tool whose hook is no longer in force",
        "run `aiwg merge PATH` or `aiwg restore PATH`, or delete the file",
    ),
    "secret-in-source": Meaning(
        "error",
        "refused, because it would put a credential in a file that you may commit",
        "write '${VAR}' in its place in the source, or add the source with --scope user",
    ),
    "permissions-unreadable": Meaning(
        "error",
        "cannot be read, so the guard stays as it was",
        "correct the file, and run `aiwg refresh`",
    ),
    "server-unusable": Meaning(
        "error",
        "refused, because mcp.json cannot keep the meaning of these keys",
        "delete headerPolicy and envPolicy there, and give headerEnv the names of variables",
    ),
    "guard-disabled": Meaning(
        "warning",
        "a setting turns the guard off, so the policy blocks nothing",
        "change that setting; `aiwg doctor` asks your OMP",
    ),
    "receipt-lost": Meaning(
        "warning",
        "is as aiwg writes it, but has no receipt, so it gets no update",
        "run `aiwg restore --lost`, and commit the hidden .aiwg-* files too",
    ),
    "guard-still-on": Meaning(
        "warning",
        "the policy is off, but OMP still loads this guard, because it was edited",
        "run `aiwg restore PATH`, which saves your version and deletes the file",
    ),
    "permission-skipped": Meaning(
        "warning",
        "the guard does not enforce this",
        "write what you need under policy.alwaysDeny or policy.alwaysConfirm in aiwg.yml",
    ),
    "command-misread": Meaning(
        "warning",
        "OMP gets this command wrong, so use the renamed copy in .omp/prompts",
        "",
    ),
    "not-carried": Meaning("warning", "has no effect in OMP", ""),
    "needs-aiwg": Meaning(
        "warning",
        "its text relies on aiwg, which no longer manages this folder",
        "edit or delete the file",
    ),
    "model-unmapped": Meaning(
        "warning",
        "the session's model is used",
        "set --reasoning-model, --coding-model and --efficiency-model",
    ),
    "model-not-an-id": Meaning(
        "warning",
        "a model name is not an OMP id, so it is left out",
        "map that name under modelsConfig.omp in aiwg.yml",
    ),
    "tool-omitted": Meaning(
        "warning",
        "a tool is left out, since OMP has none as narrow",
        "to grant more, set its `tools` under `overrides` in aiwg.yml",
    ),
    "tool-denial": Meaning(
        "warning",
        "OMP cannot deny just this part of a tool",
        "put the limit under policy.alwaysDeny in aiwg.yml, with --policy guard",
    ),
    "tools-empty": Meaning(
        "warning",
        "`tools` has no value, so the agent gets none",
        "list the tools in the source, or delete the key to grant all",
    ),
    "tool-unguarded": Meaning(
        "warning",
        "a tool is left out, because the hook that guards it does not run",
        "--allow-hooks deploys command hooks; to grant it without one, edit `tools` in the agent",
    ),
    "key-dropped": Meaning("warning", "a header key has no effect in OMP", ""),
    "skill-unguarded": Meaning(
        "warning",
        "the skill's protection is off, because the hooks in its header do not run",
        "--allow-hooks deploys them",
    ),
    "task-removed": Meaning(
        "warning",
        "`task` is removed, as it could start any agent",
        'add `spawns: [names]` or `spawns: "*"` to the source',
    ),
    "replaces-bundled": Meaning(
        "warning",
        "replaces an agent that ships with OMP",
        "keep OMP's own with --exclude agent/NAME",
    ),
    "agent-renamed": Meaning(
        "warning",
        "renamed, because one of OMP's own agents has the name",
        "to replace OMP's, write `agent/NAME: {name: NAME}` under `overrides` in aiwg.yml",
    ),
    "prompt-shadowed": Meaning("warning", "renamed, because OMP's own command has the name", ""),
    "prompt-syntax": Meaning(
        "warning",
        "OMP does not expand this syntax, so the model gets it as text",
        "rewrite it in the source, with $ARGUMENTS or $1 for input",
    ),
    "prompt-throws": Meaning(
        "warning",
        "OMP 19 cannot read this template, so the prompt fails when it is used",
        'write it in OMP\'s subset of Jinja; {{default or "{{"}} gives two braces on every version',
    ),
    "setting-needed": Meaning(
        "warning",
        "its `spawns`, or the server, works only with this setting of OMP",
        "put it in .omp/config.yml, or run `omp config set KEY VALUE`; aiwg never writes settings",
    ),
    "html-comment": Meaning("note", "OMP 18 deletes HTML comments before the model sees them", ""),
    "dead-reference": Meaning(
        "warning",
        "refers to a file that its plugin lacks, or that cannot be copied",
        "`aiwg lint` in the source shows each place",
    ),
    "unknown-name": Meaning(
        "warning",
        "names an agent, skill or command that is not deployed",
        "if another bundle has it, add that bundle",
    ),
    "reference-rewritten": Meaning("note", "a name or path is changed to what OMP knows", ""),
    "unpublished": Meaning(
        "warning",
        "its author marked it as internal, a draft or deprecated, so it is not deployed",
        "to deploy it, add --only '*' --only NAME",
    ),
    "hidden-characters": Meaning(
        "warning",
        "has invisible characters",
        "read the source before you trust it",
    ),
    "header-repaired": Meaning("note", "invalid YAML in the header was read key by key", ""),
    "duplicate-key": Meaning(
        "warning", "a header key is repeated, and the last one counts", "delete one in the source"
    ),
    "prefixed": Meaning(
        "warning",
        "renamed, since the name is taken",
        "between bundles, --prefer BUNDLE chooses who keeps it",
    ),
    "outranked": Meaning("note", "left out, because a preferred bundle has the name", ""),
    "hooks-skipped": Meaning(
        "warning", "hooks are code, and are not deployed without --allow-hooks", ""
    ),
    "mcp-skipped": Meaning(
        "warning", "MCP servers are code, and are not deployed without --allow-mcp", ""
    ),
    "extension-skipped": Meaning(
        "warning", "extensions are code, and are not deployed without --allow-extensions", ""
    ),
    "extension-is-twin": Meaning(
        "note",
        "left out, because the plugin's start-up hook does this job",
        "for the extension instead, pass --no-allow-hooks --allow-extensions",
    ),
    "packages-needed": Meaning(
        "warning",
        "its code needs packages, which aiwg does not install",
        "install them in the deployed folder, or where its interpreter finds them",
    ),
    "hook-not-carried": Meaning("warning", "a hook does not work as it does in Claude Code", ""),
    "script-absent": Meaning(
        "warning",
        "a hook or a server names a script that will not be there, so it will fail",
        "if git ignores it or the plugin must be built first, add a copy that has the script",
    ),
    "server-left-out": Meaning(
        "warning", "an MCP server is not deployed", "add your own form of it with `aiwg mcp add`"
    ),
    "tool-guarded": Meaning(
        "warning",
        "a hook guards the agent's tool, but only where OMP loads the hooks extension",
        "start OMP in the project's root, and without --no-extensions",
    ),
    "plugin-elsewhere": Meaning(
        "warning",
        "a marketplace entry is not in the source",
        "name it as a bundle to fetch it",
    ),
    "left-out": Meaning(
        "warning",
        "looks like a resource, and is not deployed",
        "to deploy it, add its folder with --path; inside a bundle, --only NAME works too",
    ),
    "file-skipped": Meaning("note", "a private or temporary file is not copied", ""),
    "file-withheld": Meaning(
        "warning",
        "does not come with its plugin, because it may be private",
        "if the plugin needs it, `git add` it, or put a variable in place of the credential",
    ),
    "instructions-hidden": Meaning(
        "warning",
        "OMP would read this file, but .omp/AGENTS.md hides it",
        "add its line to .omp/AGENTS.md, or name it as `rootContext` in aiwg.yml",
    ),
    "token-in-file": Meaning(
        "warning",
        "not copied, because it holds a token that git does not track",
        "keep the token in an environment variable; if it is a sample, `git add` the file",
    ),
    "link-skipped": Meaning(
        "warning", "a link that leaves the source is not followed", "add its target with --source"
    ),
    "dependency-missing": Meaning(
        "warning", "a required bundle is absent or removed", "add it with `aiwg deploy omp BUNDLE`"
    ),
    "literal-secret": Meaning(
        "error",
        "refused, because it would put a credential in a file that you may commit",
        "add the server again with that line and set the variable, or inject it with --scope user; "
        "for a value that is no secret, pass `--public PLACE`",
    ),
    "secret-in-project": Meaning(
        "warning",
        "a credential is written out in a file that you may commit",
        "write '${VAR}' in its place, or run `aiwg mcp uninject NAME`; "
        "if it was ever committed, revoke it",
    ),
    "choice-unused": Meaning(
        "warning", "a recorded choice has no effect", "correct it in aiwg.yml"
    ),
    "not-carried-over": Meaning(
        "warning",
        "AIWG had deployed these, and the takeover removes them",
        "the source or the choices leave them out; `aiwg discover NAME` finds any that still exist",
    ),
    "old-block": Meaning(
        "warning",
        "no longer wanted, but kept, because a block that AIWG wrote points at it",
        "delete that block or merge its file, then run `aiwg refresh`",
    ),
    "nested": Meaning(
        "warning",
        "when OMP starts here, this deployment hides the outer one's",
        "deploy here whatever this folder needs too",
    ),
}


def severity(diagnostic: Diagnostic) -> Severity:
    return CODES[diagnostic.code].severity


def is_lasting(diagnostic: Diagnostic) -> bool:
    """Whether every run repeats it, until the operator acts."""
    return severity(diagnostic) == "error" or diagnostic.code in (
        "choice-unused",
        "guard-disabled",
        "guard-still-on",
        "instructions-hidden",
        "receipt-lost",
        "secret-in-project",
    )
