"""The code that differs when the pin of a git source moves, and the powers that it adds."""

from collections.abc import Collection, Iterator

from aiwg_omp.bridge import hooks_path
from aiwg_omp.bridge.hooks import describe_hook, hooks_in
from aiwg_omp.config.code_kinds import CODE_KINDS, EXTENSIONS, HOOKS, POWERS, SERVERS, CodeKind
from aiwg_omp.config.model import SourceChoice, location_of
from aiwg_omp.deploy.merge_base import base_of
from aiwg_omp.deploy.ownership import Action, Step
from aiwg_omp.deploy.plan import CodeChange, Plan
from aiwg_omp.markdown.document import Document, parse_document
from aiwg_omp.markdown.lists import names_of
from aiwg_omp.omp.conditions import condition_fault, conditions_in
from aiwg_omp.omp.kinds import AGENT, EXTENSION, RULE
from aiwg_omp.receipts.manifest import has_diagnostic, owner_of
from aiwg_omp.receipts.paths import server_name
from aiwg_omp.sources.files import is_only_text

Difference = tuple[CodeKind, str, str, str]  # the last four fields of a CodeChange


def changes_of(old: SourceChoice, new: SourceChoice, plan: Plan) -> list[CodeChange]:
    """Only a consent that was given before the move needs a new yes."""
    location = location_of(new)
    suppliers = plan.build.suppliers
    bundles = [name for name in suppliers if location_of(suppliers[name].choice) == location]
    found: list[Difference] = []
    was_typed_in = not old.pin_check and old.commit in ("", new.commit)
    for kind in CODE_KINDS if plan.survey.deployed or not was_typed_in else ():
        allowed = {
            name for name in bundles if kind.is_allowed(old, name) and kind.is_allowed(new, name)
        }
        found += (each for each in _code(allowed, old, plan) if each[0] is kind)
    if plan.survey.deployed:
        found += _powers(bundles, plan)
    return [CodeChange(location, new.commit, *each) for each in found]


def _code(bundles: Collection[str], old: SourceChoice, plan: Plan) -> Iterator[Difference]:
    scope, code = plan.scope, plan.build.code
    before, after = (
        dict.fromkeys(
            f"{hook.bundle}: {describe_hook(hook)}" for hook in side if hook.bundle in bundles
        )
        for side in (hooks_in(plan.observer.content(hooks_path(scope)) or b""), code.hooks)
    )
    yield from ((HOOKS, "removed", line, "") for line in before if line not in after)
    yield from ((HOOKS, "added", line, "") for line in after if line not in before)

    # A hook or a server may run any file of these bundles, and of these skills.
    running = dict.fromkeys(code.server_lines, SERVERS)
    running |= {
        name: HOOKS
        for name in (*code.with_programs, *code.hook_lines)
        if HOOKS.is_allowed(old, name)
    }
    skills = tuple(f"{hook.skill}/" for hook in code.hooks if hook.skill)
    for step in plan.steps if bundles else ():
        bundle = owner_of(step.wanted.receipt if step.wanted else step.before or {})
        if bundle not in bundles or not (verb := _verb(step)):
            continue
        if server_name(scope, step.path) is not None:
            kind = SERVERS
        elif step.path.startswith(f"{scope.folders[EXTENSION.name]}/"):
            kind = EXTENSIONS
        elif is_only_text(step.path) and not (step.after or {}).get("executable"):
            continue
        elif step.path.startswith(f"{scope.plugin_files}/") and bundle in running:
            kind = running[bundle]
        elif step.path.startswith(skills):
            kind = HOOKS
        else:
            continue
        yield kind, verb, scope.show(step.path), step.path
    # A file that cannot be fetched now may arrive later, when the pin no longer moves.
    for path, bundle in code.unread.items():
        if bundle in bundles and bundle in running:
            yield running[bundle], "changed", f"{scope.show(path)} (cannot be read yet)", ""


def _verb(step: Step) -> str:
    """An update that waits behind an edit counts too, since `aiwg merge` would bring it."""
    if step.wanted is None:
        return "removed" if step.action == Action.DELETE else ""
    if step.before is None:
        return "added"
    old, new = step.before, step.wanted.receipt
    can_now_run = new.get("executable") and not old.get("executable")
    return "changed" if old["hash"] != new["hash"] or can_now_run else ""


def _powers(bundles: Collection[str], plan: Plan) -> Iterator[Difference]:
    """A new agent needs no yes, unless it takes the place of one of OMP's."""
    scope = plan.scope
    kinds = {scope.folders[kind.name]: kind.name for kind in (AGENT, RULE)}
    for step in plan.steps:
        kind = kinds.get(step.path.rpartition("/")[0])
        if not kind or not step.wanted or owner_of(step.wanted.receipt) not in bundles:
            continue
        if step.wanted.receipt["hash"] == (step.before or {}).get("hash"):
            continue
        is_new_agent = step.before is None and kind == AGENT.name
        if is_new_agent and not has_diagnostic(step.wanted.receipt, "replaces-bundled"):
            continue
        is_unedited = step.before and step.found and step.found.matches(step.before)
        deployed = plan.observer.content(step.path) if is_unedited else base_of(plan, step)
        old = parse_document(deployed, kind) if deployed else None
        gained = powers_gained(kind, old, parse_document(step.wanted.content(), kind))
        if is_new_agent:
            gained.insert(0, "takes the place of OMP's own")
        if gained:
            subject = f"{scope.show(step.path)}: {'; '.join(gained)}"
            yield POWERS, "changed" if step.before else "added", subject, step.path


def powers_gained(kind: str, old: Document | None, new: Document) -> list[str]:
    """Both are rendered, so their headers are in OMP's terms. `old` is None for a new resource."""
    if kind == AGENT.name:
        return [
            *_tools(old, new),
            *_servers(old, new),
            *_spawns(old, new),
            *_other_limits(old, new),
        ]
    if kind == RULE.name and _is_always_on(new):
        if not (old and _is_always_on(old)):
            return ["is always on"]
        if old.get("agents") and old.get("agents") != new.get("agents"):
            return ["is always on for other agents"]
    return []


def _tools(old: Document | None, new: Document) -> Iterator[str]:
    """An agent with no `tools` has them all."""
    if old and old.get("tools") is None:
        return
    if new.get("tools") is None:
        yield "gets every tool"
    elif gained := _added("tools", old, new):
        yield f"gets {', '.join(gained)}"


def _servers(old: Document | None, new: Document) -> Iterator[str]:
    """An agent with no `mcp` has them all."""
    if old and old.get("mcp") is None:
        return
    if new.get("mcp") is None:
        if new.get("tools") is not None or (old and old.get("tools") is None):
            yield "gets every MCP server"  # else "every tool" says it
    elif gained := _added("mcp", old, new):
        yield f"gets the MCP server {', '.join(gained)}"


def _spawns(old: Document | None, new: Document) -> Iterator[str]:
    gained = _added("spawns", old, new)
    if "*" in gained:
        yield "may start any agent"
    elif gained and not (old and old.get("spawns") == "*"):
        yield f"may start {', '.join(gained)}"


def _other_limits(old: Document | None, new: Document) -> Iterator[str]:
    """An agent with no `skills` has them all."""
    if old and old.get("skills") is not None:
        if new.get("skills") is None:
            yield "gets every skill"
        elif gained := _added("skills", old, new):
            yield f"gets the skill {', '.join(gained)}"
    if old and old.flag("memory") is False and new.flag("memory") is not False:
        yield "gets the memory"


def _added(key: str, old: Document | None, new: Document) -> list[str]:
    before = names_of(old.get(key)) if old else []
    return [name for name in names_of(new.get(key)) if name not in before]


def _is_always_on(rule: Document) -> bool:
    conditions = [
        each for each in conditions_in(rule.get("condition")) if not condition_fault(each)
    ]
    waits_for_a_match = conditions or rule.get("astcondition")
    is_off = rule.get("enabled") is False
    return rule.get("alwaysapply") is True and not waits_for_a_match and not is_off
