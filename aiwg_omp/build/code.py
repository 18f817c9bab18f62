"""A source's hooks, MCP servers and programs. None of them is deployed without consent."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from aiwg_omp.bridge import hooks_path
from aiwg_omp.bridge.hooks import Hook, Names, describe_hook, hooks_in, render_hooks
from aiwg_omp.build.hooks import has_credential, hooks_of, texts_of
from aiwg_omp.build.model import Build, Code, Offer, Output, Project, combined, generated
from aiwg_omp.build.names import Named
from aiwg_omp.build.places import Place, absent_helpers, absent_scripts, place_of, plugin_paths
from aiwg_omp.build.plugin_files import plugin_files
from aiwg_omp.build.select import Failed, Selected
from aiwg_omp.build.servers import (
    Server,
    describe_server,
    named_servers,
    server_outputs,
    servers_of,
)
from aiwg_omp.choices.choose import Chosen
from aiwg_omp.choices.consent import is_chosen_from
from aiwg_omp.config.code_kinds import EXTENSIONS, HOOKS, SERVERS, CodeKind
from aiwg_omp.config.model import SourceChoice
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.omp.kinds import AGENT, EXTENSION, SKILL
from aiwg_omp.omp.scope import Scope
from aiwg_omp.receipts.paths import server_name, server_path
from aiwg_omp.sources.catalog import Catalog
from aiwg_omp.sources.model import Owner
from aiwg_omp.system import inputs


class BundleCode(NamedTuple):
    """Only what has consent."""

    owner: Owner
    place: Place
    hooks: Sequence[Hook] = ()
    headers: Sequence[str] = ()  # the agents and skills whose own hooks are among them
    programs: Sequence[str] = ()  # in its `bin/`
    servers: Sequence[Server] = ()
    unreadable: Sequence[CodeKind] = ()  # what it had deployed of these stays


class Declared(NamedTuple):
    bundles: list[BundleCode]
    offers: list[Offer]
    diagnostics: list[Diagnostic]
    servers: list[tuple[str, Server]]  # each with its name in mcp.json
    agents: dict[str, str]  # the deployed names, by those that hooks know
    hooks_run: set[str]  # the labels of the agents and skills whose own hooks will be in force

    @property
    def tool_prefixes(self) -> dict[str, str]:
        return {prefix: name for name, server in self.servers for prefix in server.claude_prefixes}


def declared_code(
    selected: Selected, named: Sequence[Named], chosen: Chosen, project: Project
) -> Declared:
    """What has consent, and what is only on offer."""
    bundles, offers, diagnostics = [], [], []
    hooked = [each for each in named if each.card.facts.hooks]
    skipped = {each.subject for each in selected.diagnostics if each.code == EXTENSIONS.skipped}
    extensions = [card for card in selected.offered if skipped and card.label in skipped]
    for owner in selected.selection.owners:
        choice = chosen.choices[owner.source.location]
        its_own = [each for each in hooked if each.card.owner is owner]
        code, withheld, not_carried = _code_of(owner, its_own, choice, project.scope)
        diagnostics += not_carried
        if not EXTENSIONS.is_allowed(choice, owner.name):
            withheld[EXTENSIONS] = [card.origin for card in extensions if card.owner is owner]
        for kind, lines in withheld.items():
            if lines and is_chosen_from(owner, choice, chosen.catalog):
                offers.append(Offer(owner.source.location, owner.name, kind, lines))
                if kind is not EXTENSIONS:  # each of those is named as a resource
                    diagnostics.append(Diagnostic(kind.skipped, f"bundle {owner.name}"))
        if code.hooks or code.programs or code.servers or code.unreadable:
            bundles.append(code)

    servers = (server for code in bundles for server in code.servers)
    with_hooks = {code.owner.name for code in bundles if code.hooks}
    are_in_force = bool(with_hooks) and project.can_write_hooks
    return Declared(
        bundles,
        offers,
        diagnostics,
        named_servers(servers, project, selected.failed.paths(project)),
        agents={
            f"{card.owner.bundle.name}:{card.id.name}": name
            for card, name in named
            if card.kind is AGENT and card.owner.name in with_hooks
        },
        hooks_run={label for code in bundles for label in code.headers if are_in_force},
    )


def _code_of(
    owner: Owner, hooked: Sequence[Named], choice: SourceChoice, scope: Scope
) -> tuple[BundleCode, dict[CodeKind, list[str]], list[Diagnostic]]:
    """What has consent, a line for each thing that has none, and what cannot be carried."""
    place = place_of(owner, scope)
    its_hooks = hooks_of(owner, place, hooked, scope)
    its_servers = servers_of(owner, place, scope)
    code, withheld, diagnostics = BundleCode(owner, place), {}, []
    programs = owner.bundle.programs

    if HOOKS.is_allowed(choice, owner.name):
        code = code._replace(hooks=its_hooks.hooks, headers=its_hooks.headers, programs=programs)
    else:
        lines = [*map(describe_hook, its_hooks.hooks), *(f"On PATH: bin/{p}" for p in programs)]
        withheld[HOOKS] = lines
    if SERVERS.is_allowed(choice, owner.name):
        code = code._replace(servers=its_servers.servers)
    else:
        withheld[SERVERS] = list(map(describe_server, its_servers.servers))

    for kind, read in ((HOOKS, its_hooks), (SERVERS, its_servers)):
        if kind.is_allowed(choice, owner.name):
            diagnostics += [*read.faults, *read.diagnostics]
            if read.faults:
                code = code._replace(unreadable=(*code.unreadable, kind))
        elif not withheld[kind]:  # no flag would bring them, so they are named now
            diagnostics += [each._replace(code="not-carried") for each in read.faults]
            diagnostics += read.diagnostics
    return code, withheld, diagnostics


def code_outputs(
    declared: Declared, texts: Build, selected: Selected, chosen: Chosen, project: Project
) -> Build:
    """What the code adds to the `texts`: the resources, and the files that they refer to."""
    scope, catalog, bundles = project.scope, chosen.catalog, declared.bundles
    hooks, refusals = [], []
    for each in bundles:
        for hook in each.hooks:
            if scope.is_project and not each.place.in_place and has_credential(hook):
                subject = f"a {hook.event} hook of {hook.bundle}"
                file = next(iter(each.owner.bundle.hooks)).path
                refusals.append(Diagnostic("secret-in-source", subject, "", (hook.command,), file))
            else:
                hooks.append(hook)
    staying = _hooks_that_stay(bundles, texts.held, selected.failed, chosen, scope)
    hooks += [hook for hook in staying if hook not in hooks]

    copies = {each.owner.name: _files_for(each, catalog, scope) for each in bundles}
    part = combined(
        Build(_extension(hooks, declared, catalog, scope), declared.diagnostics),
        server_outputs(declared.servers, scope),
        Build({}, refusals),
        *copies.values(),
    )
    held = part.held | (_paths_that_stay(bundles, staying, project) - part.outputs.keys())
    # The names of agents and servers that cannot be read are only in the deployed extension.
    is_incomplete = staying or any(each.unreadable for each in bundles)
    if is_incomplete and hooks and set(hooks) == set(_deployed_hooks(scope)):
        held |= {hooks_path(scope)}

    hook_lines: dict[str, list[str]] = {}
    for hook in hooks:
        hook_lines.setdefault(hook.bundle, []).append(describe_hook(hook))
    server_lines: dict[str, list[str]] = {}
    for name, server in declared.servers:
        if server_path(scope, name) in part.outputs:
            server_lines.setdefault(server.owner.name, []).append(describe_server(server))
    with_programs = [each.owner.name for each in bundles if each.programs]
    unread = {path: name for name, files in copies.items() for path in sorted(files.held)}
    # A file that a text refers to as well has its paths rewritten, and that version counts.
    return Build(
        {path: output for path, output in part.outputs.items() if path not in texts.outputs},
        [each for each in part.diagnostics if each not in texts.diagnostics],
        held,
        code=Code(declared.offers, hooks, hook_lines, server_lines, with_programs, unread),
    )


def _extension(
    hooks: Sequence[Hook], declared: Declared, catalog: Catalog, scope: Scope
) -> dict[str, Output]:
    """The one extension that runs all hooks."""
    roots = [each.place.root for each in declared.bundles if each.programs]
    if not hooks and not roots:
        return {}
    names = Names(declared.agents, declared.tool_prefixes)
    key = ("hooks", repr((hooks, roots, names, scope.name)))
    content = catalog.cache.get(key, lambda: render_hooks(hooks, scope.name, names, roots))
    return {hooks_path(scope): generated(content, "omp-hooks", EXTENSION.transformation)}


def _files_for(code: BundleCode, catalog: Catalog, scope: Scope) -> Build:
    if code.place.in_place:
        return Build()
    owner, texts = code.owner, texts_of(code.hooks, code.programs)
    texts += [text for server in code.servers for text in server.texts]
    tree = catalog.tree(owner.source)
    absent = (
        *absent_scripts(texts, owner, tree, scope),
        *absent_helpers(texts, owner, tree, scope),
    )
    about = Diagnostic("script-absent", f"bundle {owner.name}", ", ".join(absent), absent)
    files = plugin_files(owner, plugin_paths(texts, owner), catalog, scope, is_code=True)
    return combined(Build({}, [about] if absent else []), files)


def _deployed_hooks(scope: Scope) -> list[Hook]:
    location = scope.locate(hooks_path(scope))
    return hooks_in((inputs.is_file(location) and inputs.read_if_present(location)) or b"")


def _hooks_that_stay(
    bundles: Sequence[BundleCode],
    held: Collection[str],
    failed: Failed,
    chosen: Chosen,
    scope: Scope,
) -> list[Hook]:
    """A file that cannot be read must not switch off the hooks that it had deployed."""
    unreadable = {each.owner.name for each in bundles if HOOKS in each.unreadable}
    if not (held or unreadable or failed.owners):
        return []
    present = {owner.name: owner for owner in chosen.catalog.owners}

    def stays(hook: Hook) -> bool:
        owner = present.get(hook.bundle)
        choices = [chosen.choices.get(owner.source.location)] if owner else chosen.choices.values()
        if not any(HOOKS.is_allowed(choice, hook.bundle) for choice in choices):
            return False
        if failed.has(hook.bundle):
            return True
        if hook.agent:
            return f"{scope.folders[AGENT.name]}/{hook.agent}{AGENT.main_file}" in held
        if hook.skill:
            return f"{hook.skill}{SKILL.main_file}" in held
        return owner is None or owner.bundle.is_empty or hook.bundle in unreadable

    return list(filter(stays, _deployed_hooks(scope)))


def _paths_that_stay(
    bundles: Sequence[BundleCode], staying: Sequence[Hook], project: Project
) -> set[str]:
    scope = project.scope
    with_servers = {each.owner.name for each in bundles if SERVERS in each.unreadable}
    with_files = with_servers | {hook.bundle for hook in staying}
    return {
        path
        for path, origin in project.origins.items()
        if (origin.bundle in with_servers and server_name(scope, path) is not None)
        or (origin.bundle in with_files and path.startswith(f"{scope.plugin_files}/"))
    }
