"""The three places where the pipeline deals with code: before rendering, after it, and last."""

import json
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from aiwg_omp.bridge.hooks import Hook, Names
from aiwg_omp.build.hooks import describe, has_credential, label_of, texts_of
from aiwg_omp.build.jobs import Work
from aiwg_omp.build.places import absent_scripts, plugin_paths
from aiwg_omp.build.plugin_files import plugin_files
from aiwg_omp.build.select import Resources
from aiwg_omp.build.servers import Server
from aiwg_omp.build.servers import describe as describe_server
from aiwg_omp.choices.choose import Chosen
from aiwg_omp.config.code_kinds import CODE_KINDS, EXTENSIONS, HOOKS, SERVERS, CodeKind
from aiwg_omp.config.model import Config, SourceChoice
from aiwg_omp.deploy.code import changes, extension
from aiwg_omp.deploy.code.declared import BundleCode, Declared, declared_code
from aiwg_omp.deploy.code.model import Code, CodeChange, commits_of, extension_path, moved_sources
from aiwg_omp.deploy.code.server_entries import named_servers, server_entries
from aiwg_omp.deploy.observer import Observer
from aiwg_omp.deploy.ownership import Action, Step, Wanted
from aiwg_omp.deploy.wanted.contribution import Contribution
from aiwg_omp.deploy.wanted.failed import Failed
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.omp.kinds import AGENT, EXTENSION, SKILL
from aiwg_omp.receipts.manifest import owner_of
from aiwg_omp.receipts.paths import server_name, server_path
from aiwg_omp.render.cached import Renderer


class CodeStage:
    """The pipeline takes `work`, then asks for `files`, and last for the `review`."""

    def __init__(
        self,
        resources: Resources,
        work: Sequence[Work],
        chosen: Chosen,
        stored: Config | None,
        observer: Observer,
    ) -> None:
        self._chosen, self._stored, self._observer = chosen, stored, observer
        self._failed = resources.failed
        self._code, self.work = _choose_code(resources, work, chosen, stored, observer)

    def files(self, resources: Contribution, renderer: Renderer) -> Contribution:
        code = _want_code(
            self._code, resources.held, self._failed, self._chosen, self._observer, renderer
        )
        self._wanted = code
        # A file that a text refers to as well has its paths rewritten, and that version counts.
        wanted = {path: code.wanted[path] for path in code.wanted if path not in resources.wanted}
        diagnostics = [each for each in code.diagnostics if each not in resources.diagnostics]
        return Contribution(wanted, diagnostics, code.held)

    def review(self, steps: Sequence[Step]) -> tuple[Code, list[Diagnostic]]:
        return _review_code(self._wanted, steps, self._chosen, self._stored, self._observer)


class ChosenCode(NamedTuple):
    declared: Declared
    servers: list[tuple[str, Server]]  # each with its name in mcp.json
    names: Names
    is_in_force: bool  # the extension will hold the hooks that we want


class WantedCode(NamedTuple):
    chosen: ChosenCode
    hooks: list[Hook]
    wanted: dict[str, Wanted]
    held: set[str]
    unread: dict[str, str]  # the plugins' files that cannot be read, each with its bundle
    diagnostics: list[Diagnostic]


def _choose_code(
    resources: Resources,
    work: Sequence[Work],
    chosen: Chosen,
    stored: Config | None,
    observer: Observer,
) -> tuple[ChosenCode, list[Work]]:
    """Also tells each render whether its header's hooks run, and an agent's the servers' names."""
    survey = observer.survey
    declared = declared_code(resources, work, chosen, stored, survey)
    wanted_servers = (server for code in declared.bundles for server in code.servers)
    servers = named_servers(wanted_servers, survey, resources.failed.paths(survey))
    prefixes = {prefix: name for name, server in servers for prefix in server.claude_prefixes}
    hooked = {code.owner.name for code in declared.bundles if code.hooks}
    agents = {
        f"{each.card.owner.bundle.name}:{each.card.id.name}": each.name
        for each in work
        if each.card.kind is AGENT and each.card.owner.name in hooked
    }
    is_in_force = bool(hooked) and extension.is_ours_to_write(observer)
    guarded = {label for code in declared.bundles for label in code.headers if is_in_force}

    def told(each: Work) -> Work:
        main, *others = each.parts
        is_agent, hooks_run = each.card.kind is AGENT, label_of(each) in guarded
        if not (is_agent or hooks_run) or main.job is None or not declared.bundles:
            return each
        job = main.job._replace(hooks_run=hooks_run)
        if is_agent:
            job = job._replace(servers=tuple(prefixes.items()))
        return each._replace(parts=[main._replace(job=job), *others])

    code = ChosenCode(declared, servers, Names(agents, prefixes), is_in_force)
    return code, list(map(told, work))


def _want_code(
    code: ChosenCode,
    held: Collection[str],
    failed: Failed,
    chosen: Chosen,
    observer: Observer,
    renderer: Renderer,
) -> WantedCode:
    """`held` has the deployed paths that stay, because their source cannot be read."""
    scope, catalog = observer.survey.scope, chosen.catalog
    bundles = code.declared.bundles
    wanted, refusals, refused = server_entries(code.servers, observer)
    hooks = []
    for each in bundles:
        is_committed = scope.is_project and not each.place.in_place
        for hook in each.hooks:
            if is_committed and has_credential(hook, catalog.cache):
                subject = f"a {hook.event} hook of {hook.bundle}"
                refusals.append(Diagnostic("secret-in-source", subject))
            else:
                hooks.append(hook)
    staying = _hooks_that_stay(bundles, held, failed, chosen, observer)
    hooks += [hook for hook in staying if hook not in hooks]
    diagnostics = [*code.declared.diagnostics, *refusals]
    result = WantedCode(code, hooks, wanted, held=refused, unread={}, diagnostics=diagnostics)

    roots = [each.place.root for each in bundles if each.programs]
    wanted |= extension.wanted_extension(hooks, roots, code.names, scope, catalog.cache)
    for each in bundles:
        if not each.place.in_place:
            texts = texts_of(each.hooks, each.programs)
            texts += [text for server in each.servers for text in server.texts]
            other_files = catalog.other_files(each.owner.source)
            name = each.owner.name
            if absent := absent_scripts(texts, each.owner, other_files, scope):
                diagnostics.append(Diagnostic("script-absent", f"bundle {name}", ", ".join(absent)))
            files = plugin_files(
                each.owner, plugin_paths(texts, each.owner), catalog, renderer, scope, is_code=True
            )
            wanted |= files.wanted
            result.diagnostics.extend(files.diagnostics)
            result.held.update(files.held)
            result.unread.update(dict.fromkeys(sorted(files.held), name))
    result.held.update(_paths_that_stay(bundles, staying, observer) - wanted.keys())
    # The names of agents and servers that cannot be read are only in the deployed extension.
    is_incomplete = staying or any(each.unreadable for each in bundles)
    if is_incomplete and hooks and set(hooks) == set(extension.deployed_hooks(observer)):
        result.held.add(extension_path(scope))
    return result


def _hooks_that_stay(
    bundles: Sequence[BundleCode],
    held: Collection[str],
    failed: Failed,
    chosen: Chosen,
    observer: Observer,
) -> list[Hook]:
    """A file that cannot be read must not switch off the hooks that it had deployed."""
    survey = observer.survey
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
            return extension.agent_path(survey.scope, hook.agent) in held
        if hook.skill:
            return f"{hook.skill}{SKILL.main_file}" in held
        return owner is None or owner.bundle.is_empty or hook.bundle in unreadable

    return list(filter(stays, extension.deployed_hooks(observer)))


def _paths_that_stay(
    bundles: Sequence[BundleCode], staying: Sequence[Hook], observer: Observer
) -> set[str]:
    scope = observer.survey.scope
    with_servers = {each.owner.name for each in bundles if SERVERS in each.unreadable}
    with_files = with_servers | {hook.bundle for hook in staying}
    if not with_files:
        return set()
    return {
        path
        for path, receipt in observer.survey.receipts.items()
        if (owner_of(receipt) in with_servers and server_name(scope, path) is not None)
        or (owner_of(receipt) in with_files and path.startswith(f"{scope.plugin_files}/"))
    }


def _review_code(
    code: WantedCode,
    steps: Sequence[Step],
    chosen: Chosen,
    stored: Config | None,
    observer: Observer,
) -> tuple[Code, list[Diagnostic]]:
    """What the operator must be asked, and what is wrong once the steps are carried out."""
    scope = observer.survey.scope
    is_in_force = code.chosen.is_in_force or (code.hooks and extension.is_ours_to_write(observer))
    guarded = {hook.agent for hook in code.hooks if is_in_force}
    changed = list(_changes(code, steps, chosen, stored, observer))
    lines: dict[str, list[str]] = {}
    for hook in code.hooks:
        lines.setdefault(hook.bundle, []).append(describe(hook))
    started: dict[str, list[str]] = {}
    for name, server in code.chosen.servers:
        if server_path(scope, name) in code.wanted:
            started.setdefault(server.owner.name, []).append(describe_server(server))
    review = Code(code.chosen.declared.offers, changed, commits_of(chosen.choices), lines, started)
    still_on = _still_on(steps, chosen, observer)
    return review, [*extension.extension_diagnostics(scope, steps, guarded), *still_on]


def _still_on(steps: Sequence[Step], chosen: Chosen, observer: Observer) -> Iterator[Diagnostic]:
    """A server or an extension that lost its consent, but is kept because it was edited."""
    scope = observer.survey.scope
    sources = {owner.name: owner.source.location for owner in chosen.catalog.owners}
    for step in steps:
        bundle = owner_of(step.before or {})
        if step.action != Action.KEEP or step.wanted or bundle not in sources:
            continue
        if server_name(scope, step.path) is not None:
            entry = json.loads(observer.content(step.path) or b"{}")
            sort, is_on = SERVERS, isinstance(entry, dict) and entry.get("enabled") is not False
        else:
            sort, is_on = EXTENSIONS, step.path.startswith(f"{scope.folders[EXTENSION.name]}/")
        if is_on and not sort.is_allowed(chosen.choices.get(sources[bundle]), bundle):
            yield Diagnostic("code-still-on", scope.show(step.path))


def _changes(
    code: WantedCode,
    steps: Sequence[Step],
    chosen: Chosen,
    stored: Config | None,
    observer: Observer,
) -> Iterator[CodeChange]:
    survey = observer.survey
    for location, before in moved_sources(stored, chosen.choices).items():
        choice = chosen.choices[location]
        is_first_pin = not before.pin_check and before.commit in ("", choice.commit)
        if is_first_pin and not survey.deployed:
            continue  # the config was typed in
        template = CodeChange(location, choice.commit, HOOKS, "", "")
        old_hooks = extension.deployed_hooks(observer)
        skills = {f"{hook.skill}/" for hook in code.hooks if hook.skill}
        for sort in CODE_KINDS:
            # Consent that this command gives is for the new code, and needs no second yes.
            bundles = {
                owner.name
                for owner in chosen.catalog.owners_in(location)
                if sort.is_allowed(before, owner.name) and sort.is_allowed(choice, owner.name)
            }
            running = _running(code, before)
            found = [
                template._replace(verb=verb, subject=line)
                for verb, line in changes.hook_changes(old_hooks, code.hooks, bundles)
            ]
            found += changes.step_changes(template, steps, bundles, running, skills, survey.scope)
            unread = {path: bundle for path, bundle in code.unread.items() if bundle in bundles}
            found += changes.unread_changes(template, unread, running, survey.scope)
            yield from (change for change in found if change.sort is sort)


def _running(code: WantedCode, before: SourceChoice) -> dict[str, CodeKind]:
    """The bundles whose files a hook or a server may run."""
    declared = code.chosen.declared.bundles
    hooked = [each.owner.name for each in declared if each.programs]
    hooked += [hook.bundle for hook in code.hooks]
    running = {each.owner.name: SERVERS for each in declared if each.servers}
    return running | {name: HOOKS for name in hooked if HOOKS.is_allowed(before, name)}
