"""What a resource adds to every request. It is an estimate: models count tokens differently."""

from collections.abc import Sequence

BYTES_PER_TOKEN = 4
# While this role is not set, OMP lists every model that it would try for it.
_ROLE_LISTINGS = {"advisor": "." * 1000}


def tokens_in(text: str) -> int:
    return -(-len(text.encode()) // BYTES_PER_TOKEN)


def agent_listing(
    name: str, description: str, tools: Sequence[str] = (), models: Sequence[str] = ()
) -> str:
    named = [_ROLE_LISTINGS.get(model.removeprefix("pi/").lstrip("@"), model) for model in models]
    parts = [f"- `{name}`"]
    if models:
        tried = ", else ".join(f"`{model}`" for model in named)
        parts.append(f"(configured models: {tried}; your model if none is usable)")
    if tools:
        parts.append(f"(tools: {', '.join(tools)})")
    return f"{' '.join(parts)}: {description}\n"


def skill_listing(name: str, description: str) -> str:
    return f"- {name}: {description}\n"


def rule_listing(name: str, globs: Sequence[str], description: str) -> str:
    return f"- {name} ({', '.join(globs)}): {description}\n"
