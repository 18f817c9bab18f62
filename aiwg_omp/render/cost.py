"""What a rendered resource adds to every request."""

from aiwg_omp.omp.cost import agent_listing, rule_listing, skill_listing, tokens_in
from aiwg_omp.omp.kinds import AGENT, RULE, SKILL
from aiwg_omp.render.job import Job
from aiwg_omp.render.text import written_header
from aiwg_omp.sources.markdown.document import Document, parse_document
from aiwg_omp.sources.markdown.lists import names_of
from aiwg_omp.sources.markdown.summary import description_of


def tokens_added(original: Document, job: Job, content: bytes) -> int:
    if job.kind == AGENT.name:
        fields = written_header(content)
        listed = (fields.get("tools") or (), names_of(fields.get("model")))
        return tokens_in(agent_listing(job.name, fields["description"], *listed))
    if job.kind == SKILL.name and not job.hidden and original.flag("enabled") is not False:
        return tokens_in(skill_listing(job.name, description_of(original, job.name)))
    if job.kind == RULE.name:
        return tokens_in(_rule_text(parse_document(content, job.kind), job.name))
    return 0


def _rule_text(rule: Document, name: str) -> str:
    if rule.get("condition", "astcondition") or rule.get("enabled") is False:
        return ""
    if rule.get("alwaysapply"):
        return rule.body
    return rule_listing(name, rule.get("globs") or (), rule.string("description"))
