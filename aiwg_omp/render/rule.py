"""Rules. OMP drops one that is neither always on nor described, so each gets a description."""

from aiwg_omp.errors import Unreadable
from aiwg_omp.markdown.document import Document, parse_document
from aiwg_omp.markdown.lists import items_of
from aiwg_omp.markdown.summary import description_of
from aiwg_omp.omp.cost import rule_listing
from aiwg_omp.render.job import Job
from aiwg_omp.render.kind import Renderer
from aiwg_omp.render.text import Notes, passed_through, with_header

NATIVE_KEYS = ("condition", "astCondition", "question", "agents", "interruptMode", "repeatMode")
EVERY_FILE = frozenset({"*", "**", "**/*"})
# Their harness reads these files in every session.
ALWAYS_READ_FILES = ("copilot-instructions.md", ".cursorrules", ".windsurfrules", ".clinerules")
ALWAYS_ON_WORDS = ("core", "kernel", "always_on", "always")

_SMART_QUOTES = "\u2018\u2019\u201c\u201d"


def render_rule(document: Document, job: Job, notes: Notes) -> str:
    body = document.body if document.body.strip() else document.string("description")
    if not body:
        raise Unreadable("the rule has no text", 1)
    if job.core_part == "digest":
        body = f"{body.rstrip()}\n\nThis is a digest. The whole rule is `rule://{job.name}`."
    native = passed_through(document, NATIVE_KEYS)
    native["condition"] = document.get("condition", "ttsrtrigger")
    # Elsewhere `scope` is prose about where a rule applies.
    if job.dialect.is_native or native["condition"] or native["astCondition"] or native["question"]:
        native["scope"] = document.get("scope")
    fields = {
        "description": " ".join(description_of(document, job.name).split("\n")),
        "globs": _globs(document.get("globs", "paths", "applyto")) or None,
        "alwaysApply": _is_always_on(document, job) or None,
        "enabled": False if document.flag("enabled") is False else None,
        **native,
    }
    return with_header(fields, body)


def _globs(value: object) -> list[str]:
    # `[**/*.ts, **/*.tsx]` is no YAML list, since `*` starts an alias; `[id].ts` is one glob.
    if isinstance(value, str) and value.startswith("[") and value.endswith("]"):
        value = value[1:-1]
    return [glob for item in items_of(value) if (glob := item.strip(_SMART_QUOTES))]


def _is_always_on(document: Document, job: Job) -> bool:
    """Whether the harness that it was written for puts it into every session."""
    *folders, file_name = job.path.split("/")
    if job.core_part:
        return job.core_part == "digest"
    if job.dialect.is_native:
        is_sticky = file_name == "RULES.md" and job.stem != "RULES"
        return is_sticky or document.get("alwaysapply") is True
    activation = document.string("activation", "trigger", "inclusion").lower()
    if document.flag("alwaysapply") or activation in ALWAYS_ON_WORDS:
        return True
    if job.dialect.knows_omp:
        return False
    if file_name.lower() in ALWAYS_READ_FILES:
        return "rules" not in folders  # there it is one of a collection to choose from
    # Claude Code reads no other `rules` folder, not even a plugin's.
    if "/.claude/rules/" in f"/{job.root_folders}/{job.path}" and file_name.endswith(".md"):
        paths = _globs(document.get("paths"))
        return not paths or "**" in paths or "**/*" in paths
    return not EVERY_FILE.isdisjoint(_globs(document.get("applyto")))


def _listing(document: Document, job: Job, content: bytes) -> str:
    rule = parse_document(content, job.kind)
    if rule.get("condition", "astcondition") or rule.get("enabled") is False:
        return ""
    if rule.get("alwaysapply"):
        return rule.body
    return rule_listing(job.name, rule.get("globs") or (), rule.string("description"))


RENDERER = Renderer(render_rule, ("excludeagent",), _listing)
