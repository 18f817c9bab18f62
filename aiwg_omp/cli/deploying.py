"""`deploy`, `use`, `refresh` and `remove`."""

from typing import Any

import click

from aiwg_omp.cli.completion import complete_bundles, complete_resources
from aiwg_omp.cli.options import (
    PROVIDERS,
    Command,
    Common,
    check_provider,
    common_options,
    source_option,
    stacked,
)
from aiwg_omp.cli.output import counted
from aiwg_omp.cli.report import carry_out, contents, report, where
from aiwg_omp.config.model_roles import ROLES
from aiwg_omp.deploy import plan_deployment
from aiwg_omp.deploy.ownership import State
from aiwg_omp.deploy.plan import Plan, news_in
from aiwg_omp.deploy.wanted.names import ClashError
from aiwg_omp.deploy.wanted.request import Request
from aiwg_omp.system.cache import Cache

force_option = click.option(
    "--force", is_flag=True, help="Read every source again. Edits are still kept."
)


def choice_options(command: Command) -> Command:
    patterns: dict[str, Any] = {
        "multiple": True,
        "metavar": "GLOB",
        "shell_complete": complete_resources,
    }
    options = [
        source_option("Add a source; `starter` is the built-in one."),
        click.option(
            "--copy-all/--no-copy-all",
            default=None,
            help="Deploy every skill, not just the kernel.",
        ),
        click.option("--utils/--no-utils", default=None, help="Let a framework bring the addons."),
        click.option(
            "--only", help="Narrow these sources to `[kind/]name`, or add a skill.", **patterns
        ),
        click.option("--exclude", help="Leave out `[[bundle/]kind/]name`.", **patterns),
        click.option(
            "--prefer",
            multiple=True,
            metavar="BUNDLE",
            shell_complete=complete_bundles,
            help="Let this bundle win its name clashes.",
        ),
        click.option(
            "--on-collision",
            type=click.Choice(["fail", "prefix"]),
            help="`prefix` deploys the losers as <bundle>-<name>.",
        ),
        *(
            click.option(
                f"--{role}-model", role, metavar="ID", help=f"For agents that ask for {word}."
            )
            for role, word in ROLES.items()
        ),
        click.option(
            "--policy", type=click.Choice(["guard", "none"]), help="Deploy or remove the guard."
        ),
        click.option(
            "--allow-extensions/--no-allow-extensions",
            default=None,
            help="Deploy these sources' extensions, which are code.",
        ),
        force_option,
    ]
    return stacked(options, command)


def converge(common: Common, request: Request, *, force: bool = False) -> int:
    cache = Cache(common.scope.locate(common.scope.home), fresh=force)
    try:
        plan = carry_out(common, lambda: plan_deployment(common.scope, request, cache))
    except ClashError as clash:
        clash.hint = _commands_that_fix(clash, common, request)
        raise
    if not common.dry_run:
        cache.save()
    if not (common.verbose or common.as_json):
        plan = plan._replace(diagnostics=news_in(plan))
    headline = f"{contents(plan)} in {where(plan)}"
    return report(common, plan, headline, closing=_next_steps(plan, request))


def _commands_that_fix(clash: ClashError, common: Common, request: Request) -> str:
    """Nothing was recorded, so each repeats the choices of the command that failed."""
    from shlex import join

    from aiwg_omp.sources.git import without_credentials

    context = click.get_current_context()
    if request.may_start:
        command = context.obj
    else:
        target = ["--target", common.scope.base] if context.params["target"] else []
        command = ["deploy", "omp", *(target if common.scope.is_project else ["--scope", "user"])]
    lines = ["nothing was written; run one of these"]
    for effect, options in clash.fixes.items():
        lines += [f"# {effect}", without_credentials(join(["aiwg", *command, *options]))]
    if request.update:
        lines.append("then `aiwg refresh --update` again")
    return "\n".join(lines)


def _next_steps(plan: Plan, request: Request) -> list[str]:
    lines = []
    if plan.undeployed_skills and request.may_start:
        them = "it" if plan.undeployed_skills == 1 else "them"
        lines.append(
            f"{counted(plan.undeployed_skills, 'skill')} stayed behind: `aiwg discover` and "
            f"`aiwg show` reach {them}, and --copy-all deploys {them}."
        )
    if any(step.state == State.EDITED_OUTDATED for step in plan.steps):
        lines.append("`aiwg merge` brings the waiting updates into your edits.")
    return lines


def _deploy(common: Common, force: bool, **choices: Any) -> int:
    models = {role: model for role in ROLES if (model := choices.pop(role)) is not None}
    return converge(common, Request(may_start=True, models=models, **choices), force=force)


@click.command("deploy")
@click.argument(
    "harness",
    metavar="omp",
    callback=check_provider,
    expose_value=False,
    shell_complete=lambda *_: ["omp"],
)
@click.argument("bundles", nargs=-1, metavar="[BUNDLE]...", shell_complete=complete_bundles)
@choice_options
@common_options(writes=True)
def deploy_command(common: Common, **choices: Any) -> int:
    """Deploy bundles into OMP. Choices add up, and are remembered in .omp/aiwg.yml.

    A first deploy without --source uses $AIWG_ROOT if it is set, else the starter. A new source
    without a BUNDLE gives all of its bundles.

    \b
    Examples:
      aiwg deploy omp
      aiwg deploy omp sdlc --source ~/aiwg --coding-model @default
      aiwg deploy omp --source https://example.com/team/agents.git@v2
    """
    return _deploy(common, **choices)


@click.command("use")
@click.argument(
    "bundles", nargs=-1, required=True, metavar="BUNDLE...", shell_complete=complete_bundles
)
@choice_options
@common_options(writes=True)
def use_command(common: Common, **choices: Any) -> int:
    """Deploy bundles into OMP: AIWG's spelling of `aiwg deploy omp`.

    \b
    Example:
      aiwg use sdlc --provider omp --source ~/aiwg
    """
    return _deploy(common, **choices)


@click.command("refresh")
@click.option("--update", is_flag=True, help="Move git sources to their ref's latest commit.")
@force_option
@common_options(writes=True)
def refresh_command(common: Common, update: bool, force: bool) -> int:
    """Bring the deployment in line with .omp/aiwg.yml and the sources. Edits are kept.

    \b
    Example:
      aiwg refresh --update --dry-run
    """
    return converge(common, Request(update=update), force=force)


@click.command("remove")
@click.argument(
    "names", nargs=-1, required=True, metavar="omp|BUNDLE...", shell_complete=complete_bundles
)
@common_options(writes=True)
def remove_command(common: Common, names: tuple[str, ...]) -> int:
    """Remove bundles, or with `omp` the whole deployment. Edited files stay.

    \b
    Examples:
      aiwg remove writing-quality
      aiwg remove omp
    """
    if names == ("pi",):
        check_provider(None, None, "pi")
    if not set(names) & set(PROVIDERS):
        return converge(common, Request(remove=names))
    if len(names) > 1:
        raise click.UsageError("`omp` removes everything; for one bundle, name only that bundle")
    from aiwg_omp.deploy.removal import plan_removal

    plan = carry_out(common, lambda: plan_removal(common.scope))
    return report(common, plan, f"Removal from {where(plan)}")
