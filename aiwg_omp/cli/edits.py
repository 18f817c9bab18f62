"""`diff`, `merge` and `restore`."""

import click

from aiwg_omp.cli.options import Common, common_options
from aiwg_omp.cli.output import say_diff, say_json
from aiwg_omp.cli.report import carry_out, report, report_diagnostics, where
from aiwg_omp.deploy.edits.diff import diffs_of
from aiwg_omp.deploy.edits.resolve import joining_plan, plan_merge, plan_restore, plan_taking_back
from aiwg_omp.deploy.plan import Plan
from aiwg_omp.deploy.status import refresh_plan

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
    diffs = diffs_of(plan, paths)
    if common.as_json:
        files = [
            {"path": plan.scope.show(step.path), "state": step.state, **texts}
            for step, texts in diffs
        ]
        say_json({"files": files, "exitCode": int(plan.failed)})
    else:
        for text in (text for diff in diffs for text in diff.texts.values()):
            say_diff(text)
    return int(plan.failed)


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
    plan = carry_out(common, lambda: plan_merge(joining_plan(common.scope), paths, favour))
    return report(common, plan, f"Merge in {where(plan)}")


@click.command("restore")
@paths_argument
@click.option(
    "--lost", is_flag=True, help="Take back aiwg's unedited files that lost their receipts."
)
@common_options(writes=True)
def restore_command(common: Common, paths: tuple[str, ...], lost: bool) -> int:
    """Take aiwg's version of a file, after saving yours outside the project.

    For .omp/AGENTS.md, only the marker block is replaced.

    \b
    Example:
      aiwg restore .omp/rules/verify-before-done.md
    """
    if lost == bool(paths):
        raise click.UsageError("give a PATH, or --lost")

    def make_plan() -> Plan:
        plan = refresh_plan(common.scope, save_cache=False)
        return plan_taking_back(plan) if lost else plan_restore(plan, paths)

    plan = carry_out(common, make_plan)
    return report(common, plan, f"Restore in {where(plan)}")
