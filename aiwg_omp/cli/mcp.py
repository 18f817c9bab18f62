"""`mcp`. Arguments, URLs and values may be secrets, so none is ever printed."""

import re
from collections.abc import Sequence
from contextlib import suppress

import click

from aiwg_omp.cli.options import Command, Common, common_options
from aiwg_omp.cli.output import say, say_json
from aiwg_omp.cli.report import carry_out, report
from aiwg_omp.deploy.mcp import (
    plan_inject,
    plan_uninject,
    remember_injected,
    server_states,
    values_at,
)
from aiwg_omp.deploy.mcp.registry import (
    REGISTRY,
    VARIABLE_NAME,
    known_names,
    register,
    registered_servers,
    sign_in_to_drop,
)
from aiwg_omp.errors import AiwgError
from aiwg_omp.receipts.paths import mcp_path
from aiwg_omp.system.secrets import holds_opaque_key, shaped_secrets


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
@click.option(
    "--header-env", multiple=True, metavar="KEY=VAR", help="A header whose value is in a variable."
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
    header_env: Sequence[str],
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
    local = {"command": command, "args": arguments, "env": _pairs(_split(env), "--env")}
    remote = {
        "url": url,
        "headers": _pairs(headers, "--header"),
        "headerEnv": _header_variables(header_env),
    }
    fields, others = (local, remote) if transport == "stdio" else (remote, local)
    if any(others.values()):
        raise click.UsageError(
            "a stdio server takes --command, --args and --env; "
            "the others take --url, --header and --header-env"
        )
    server = {"type": transport, **{key: value for key, value in fields.items() if value}}
    old = registered_servers().get(name)
    if not common.dry_run:
        register(name, server)
    verb = "Registered" if old is None else "Replaced"
    line = f"{verb} {name} in {REGISTRY}. `aiwg mcp inject {name}` gives it to OMP."
    if dropped := sign_in_to_drop(old or {}, server):
        line += f"\nIt is another server now, so these keys are dropped: {', '.join(dropped)}."
    _confirm(common, name, line)


def _split(texts: Sequence[str]) -> list[str]:
    """`A=1,B=2` is two variables. `A=x,y`, `DN=CN=x,OU=y` and `A=1\\,B=2` are one each."""
    pairs: list[str] = []
    for text in texts:
        name, _, value = text.partition("=")
        next_name = r"[A-Z_][A-Z0-9_]*=" if name.isupper() else r"[A-Za-z_]\w*="
        has_pairs_as_value = re.match(r"[\w.-]+=[^=,]", value)
        pairs += [text] if has_pairs_as_value else re.split(rf"(?<!\\),(?={next_name})", text)
    return [re.sub(r"\\,(?=\w+=)", ",", pair) for pair in pairs]


def _header_variables(texts: Sequence[str]) -> dict[str, str]:
    variables = _pairs([pair for text in texts for pair in text.split(",")], "--header-env")
    for name in variables.values():
        if not VARIABLE_NAME.fullmatch(name) or any(shaped_secrets(name)) or holds_opaque_key(name):
            raise click.UsageError("--header-env takes a variable's name, without `$`")
    return variables


def _pairs(texts: Sequence[str], option: str) -> dict[str, str]:
    matches = [re.fullmatch(r"([\w-]+)(?:=|: ?)(.*)", text, re.DOTALL) for text in texts]
    if not all(matches):
        raise click.UsageError(f"{option} takes KEY=VALUE")
    return {match[1]: match[2] for match in matches if match}


def _confirm(common: Common, name: str, line: str) -> None:
    if common.as_json:
        say_json({"name": name, "dryRun": common.dry_run, "exitCode": 0})
    elif not common.quiet:
        say(f"Dry run, nothing written. {line}" if common.dry_run else line)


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
@click.option(
    "--public", metavar="PLACE", multiple=True, help="This value is no secret, as in env.REGION."
)
@common_options(writes=True)
def inject(common: Common, names: Sequence[str], servers: str, public: Sequence[str]) -> int:
    """Write registered servers into OMP's mcp.json. Other entries and your edits are kept.

    \b
    Example:
      aiwg mcp inject --servers notes,search
    """
    chosen = _names(names, servers)
    if public and len(chosen) != 1:
        raise click.UsageError("--public is about one server; name it")
    marked = values_at(chosen[0], public) if public else []
    plan = carry_out(common, lambda: plan_inject(common.scope, chosen, marked))
    if not common.dry_run:
        remember_injected(plan, marked)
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
