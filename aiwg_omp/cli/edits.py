"""`diff`, `merge` and `restore`."""

from difflib import unified_diff

import click

from aiwg_omp.cli.options import Common, common_options
from aiwg_omp.cli.output import say, say_json
from aiwg_omp.cli.report import carry_out, report, report_diagnostics, where
from aiwg_omp.cli.status import EDITS, refresh_plan
from aiwg_omp.deploy import NotDeployed
from aiwg_omp.deploy.edits.base import base_of
from aiwg_omp.deploy.edits.resolve import plan_join, plan_merge, plan_restore, steps_named
from aiwg_omp.deploy.ownership import Action, State, Step
from aiwg_omp.deploy.plan import Plan

COLOURS = {"+": "green", "-": "red", "@": "cyan"}
paths_argument = click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path())


@click.command("diff")
@paths_argument
@common_options(searches=True)
def diff_command(common: Common, paths: tuple[str, ...]) -> int:
    """Show what you changed in deployed files, and what a refresh or merge would bring.

    \b
    Example:
      aiwg diff .omp/agents/bug-hunter.md
    """
    plan = refresh_plan(common.scope)
    report_diagnostics(common._replace(quiet=True), plan.diagnostics)
    steps = steps_named(plan, paths) if paths else plan.steps
    diffs = {step.path: _diffs(plan, step) for step in steps if step.action != Action.LEAVE}
    if common.as_json:
        files = [
            {"path": plan.scope.show(step.path), "state": step.state, **diffs[step.path]}
            for step in steps
            if step.path in diffs
        ]
        say_json({"files": files, "exitCode": int(plan.failed)})
    else:
        for text in (text for both in diffs.values() for text in both.values()):
            for line in text.removesuffix("\n").split("\n") if text else ():
                say(line, colour=COLOURS.get(line[:1]))
    return int(plan.failed)


def _diffs(plan: Plan, step: Step) -> dict[str, str]:
    """`edit` is the operator's change, and `update` the source's."""
    path = plan.scope.show(step.path)
    if step.found and step.found.obstacle:
        return {"update": f"{path}: {step.found.obstacle}\n"}
    yours = plan.observer.content(step.path)
    new = step.wanted.content() if step.wanted else None
    base = base_of(plan.scope, step) if step.state in EDITS else None
    if base is None:
        side = "deployed" if step.state == State.OUTDATED else "yours"
        return {"update": _unified(path, side, yours, "update", new)}
    return {
        "edit": _unified(path, "deployed", base, "yours", yours),
        "update": _unified(path, "deployed", base, "update", new) if new is not None else "",
    }


def _unified(path: str, old_name: str, old: bytes | None, new_name: str, new: bytes | None) -> str:
    if b"\0" in (old or b"") + (new or b""):
        return f"{path}: {old_name} and {new_name} are binary, and differ\n" * (old != new)

    def lines(content: bytes | None) -> list[str]:
        text = (content or b"").decode(errors="replace").replace("\r\n", "\n")
        *whole, last = text.split("\n")
        unfinished = [f"{last}\n\\ No newline at end of file\n"] if last else []
        return [f"{line}\n" for line in whole] + unfinished

    labels = (f"{path} ({old_name})", f"{path} ({new_name})")
    return "".join(unified_diff(lines(old), lines(new), *labels))


@click.command("merge")
@paths_argument
@click.option("--ours", is_flag=True, help="In a conflict, keep your lines.")
@click.option("--theirs", is_flag=True, help="In a conflict, take the update's.")
@common_options(writes=True)
def merge_command(common: Common, paths: tuple[str, ...], ours: bool, theirs: bool) -> int:
    """Merge waiting updates into the files that you edited.

    A conflict leaves the file as it is, and writes a copy with markers outside the project: resolve
    that, and run the command again. Receipts that two git branches both changed are joined too.

    \b
    Example:
      aiwg merge .omp/agents/bug-hunter.md
    """
    if ours and theirs:
        raise click.UsageError("--ours and --theirs exclude each other")
    favour = "ours" if ours else "theirs" if theirs else None
    plan = carry_out(common, lambda: plan_merge(_joining_plan(common), paths, favour))
    return report(common, plan, f"Merge in {where(plan)}")


def _joining_plan(common: Common) -> Plan:
    try:
        return refresh_plan(common.scope, join_conflicts=True, save_cache=False)
    except NotDeployed:  # the receipts of MCP servers can be in conflict without a deployment
        if (plan := plan_join(common.scope)).idle:
            raise
        return plan


@click.command("restore")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...", type=click.Path())
@common_options(writes=True)
def restore_command(common: Common, paths: tuple[str, ...]) -> int:
    """Take aiwg's version of a file, after saving yours outside the project.

    For .omp/AGENTS.md, only the marker block is replaced.

    \b
    Example:
      aiwg restore .omp/rules/verify-before-done.md
    """
    scope = common.scope
    plan = carry_out(common, lambda: plan_restore(refresh_plan(scope, save_cache=False), paths))
    return report(common, plan, f"Restore in {where(plan)}")
