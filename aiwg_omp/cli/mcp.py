"""`mcp`. Arguments, URLs and values may be secrets, so none is ever printed."""

import re
from collections.abc import Sequence
from contextlib import suppress

import click

from aiwg_omp.cli.options import Command, Common, common_options
from aiwg_omp.cli.output import say, say_json
from aiwg_omp.cli.report import carry_out, report
from aiwg_omp.deploy.entries.paths import mcp_path
from aiwg_omp.deploy.mcp import (
    REGISTRY,
    known_names,
    plan_inject,
    plan_uninject,
    register,
    registered_servers,
    server_states,
)
from aiwg_omp.errors import AiwgError


def _complete_servers(_: object, __: object, typed: str) -> list[str]:
    with suppress(AiwgError, OSError):
        return [n for n in registered_servers() if n.startswith(typed) and n.isprintable()]
    return []


@click.group("mcp")
def mcp_command() -> None:
    """Register MCP servers once, and inject them into a project or profile.

    \b
    Example:
      aiwg mcp add notes --command notes-server --env 'TOKEN=${NOTES_TOKEN}'
      aiwg mcp inject --servers notes
    """


@mcp_command.command(
    "add", short_help="Register a server.", context_settings={"allow_extra_args": True}
)
@click.argument("name")
@click.option(
    "--type",
    "transport",
    type=click.Choice(["stdio", "http", "sse"]),
    help="By default stdio, or http with --url.",
)
@click.option("--command", metavar="PROGRAM", help="The program of a stdio server.")
@click.option("--args", "listed", metavar="A,B", multiple=True, help="Its arguments, by commas.")
@click.option("--arg", "single", multiple=True, metavar="A", help="One argument, as it is.")
@click.option("--env", multiple=True, metavar="KEY=VALUE", help="${VAR} is left for OMP to expand.")
@click.option("--url", metavar="URL", help="The address of an http or sse server.")
@click.option(
    "--header", "headers", multiple=True, metavar="KEY=VALUE", help="Sent to that address."
)
@common_options(writes=True)
def add(
    common: Common,
    name: str,
    transport: str | None,
    command: str | None,
    listed: Sequence[str],
    single: Sequence[str],
    env: Sequence[str],
    url: str | None,
    headers: Sequence[str],
) -> None:
    """Register a server in ~/.aiwg/mcp-servers.json, or replace its definition.

    \b
    Example:
      aiwg mcp add notes --command python --args notes.py,--read-only
    """
    if click.get_current_context().args:  # click's own message would quote them
        raise click.UsageError("too many arguments; put a value with spaces in quotes")
    if not re.fullmatch(r"\w[\w.-]{0,99}", name, re.ASCII):
        raise click.UsageError("a server's name has only letters, digits, `.`, `_` and `-`")
    transport = transport or ("http" if url else "stdio")
    if listed and single:
        raise click.UsageError("use either --args or --arg, so that the order is plain")
    if not (command or url):
        raise click.UsageError("a server needs --command or --url")
    if url and not url.startswith(("http://", "https://", "${")):
        raise click.UsageError("--url starts with https:// or http://")
    if command and re.match(r"[\w.-]+ ", command):
        raise click.UsageError("--command is the program alone; its arguments go in --args")
    arguments = [*filter(None, ",".join(listed).split(",")), *single]
    local = {"command": command, "args": arguments, "env": _pairs(env, "--env")}
    remote = {"url": url, "headers": _pairs(headers, "--header")}
    fields, others = (local, remote) if transport == "stdio" else (remote, local)
    if any(others.values()):
        raise click.UsageError(
            "a stdio server takes --command, --args and --env; the others take --url and --header"
        )
    verb = "Replaced" if name in registered_servers() else "Registered"
    if not common.dry_run:
        register(name, {"type": transport, **{key: v for key, v in fields.items() if v}})
    _confirm(common, name, f"{verb} {name} in {REGISTRY}. `aiwg mcp inject` gives it to OMP.")


def _pairs(texts: Sequence[str], option: str) -> dict[str, str]:
    matches = [re.fullmatch(r"([\w-]+)(?:=|: ?)(.*)", text, re.DOTALL) for text in texts]
    if not all(matches):
        raise click.UsageError(f"{option} takes KEY=VALUE")
    return {match[1]: match[2] for match in matches if match}


def _confirm(common: Common, name: str, line: str) -> None:
    if common.as_json:
        say_json({"name": name, "dryRun": common.dry_run, "exitCode": 0})
    elif not common.quiet:
        say("Dry run, nothing written. " * common.dry_run + line)


@mcp_command.command("remove", short_help="Take a server out of the registry.")
@click.argument("name", shell_complete=_complete_servers)
@common_options(writes=True)
def remove(common: Common, name: str) -> None:
    """Take a server out of the registry. Projects keep it until `uninject`.

    \b
    Example:
      aiwg mcp remove notes
    """
    known_names([name], list(registered_servers()), "registered")
    if not common.dry_run:
        register(name, None)
    line = (
        f"Removed {name} from {REGISTRY}. `aiwg mcp uninject --servers {name}` takes it from OMP."
    )
    _confirm(common, name, line)


@mcp_command.command("list", short_help="List the servers, and their state here.")
@common_options(searches=True)
def list_servers(common: Common) -> None:
    """List the registered and injected servers, with the state of each entry here.

    \b
    Example:
      aiwg mcp list --scope user
    """
    registry = registered_servers()
    rows = [
        {"name": name, "type": str(registry.get(name, {}).get("type", "-")), "state": state}
        for name, state in server_states(common.scope).items()
    ]
    if common.as_json:
        say_json({"servers": rows})
        return
    width = max((len(row["name"]) for row in rows), default=0)
    for row in rows:
        say(f"{row['name']:<{width}}  {row['type']:<5}  {row['state']}")
    if not rows:
        say("No servers. `aiwg mcp add NAME --command PROGRAM` registers one.")


def server_names(command: Command) -> Command:
    listed = click.option("--servers", metavar="A,B", default="", help="By default, all of them.")
    return click.argument("names", nargs=-1, metavar="[NAME]...", shell_complete=_complete_servers)(
        listed(command)
    )


def _names(names: Sequence[str], servers: str) -> list[str]:
    return [*names, *filter(None, map(str.strip, servers.split(",")))]


@mcp_command.command("inject", short_help="Write servers into OMP's mcp.json.")
@server_names
@common_options(writes=True)
def inject(common: Common, names: Sequence[str], servers: str) -> int:
    """Write registered servers into OMP's mcp.json. Other entries and your edits are kept.

    \b
    Example:
      aiwg mcp inject --servers notes,search
    """
    plan = carry_out(common, lambda: plan_inject(common.scope, _names(names, servers)))
    return report(common, plan, f"Servers in {common.scope.show(mcp_path(common.scope))}")


@mcp_command.command("uninject", short_help="Take servers out of OMP's mcp.json.")
@server_names
@common_options(writes=True)
def uninject(common: Common, names: Sequence[str], servers: str) -> int:
    """Take injected servers out of OMP's mcp.json, unless you edited them.

    \b
    Example:
      aiwg mcp uninject --servers notes
    """
    plan = carry_out(common, lambda: plan_uninject(common.scope, _names(names, servers)))
    return report(common, plan, f"Servers in {common.scope.show(mcp_path(common.scope))}")
