"""A small AIWG root."""

from tests.support.folders import agent, skill

CODE = "agentic/code"
SDLC = f"{CODE}/frameworks/sdlc"
RISKS = f"{SDLC}/templates/management/risk-list-template.md"
HINT = 'commandHint:\n  argumentHint: "<idea> [--fast]"\n'

FILES = {
    f"{SDLC}/skills/intake-wizard/SKILL.md": skill("intake-wizard", HINT, "Ask about herons.\n"),
    f"{SDLC}/skills/plain/SKILL.md": skill("plain"),
    f"{SDLC}/agents/scribe.md": agent("scribe", "tools: Read\n", f"Use @$AIWG_ROOT/{RISKS}\n"),
    RISKS: "# Risk List\n\nRank each hazard by its cost.\n",
}
