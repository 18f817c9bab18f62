"""What a resource adds to every request. It is an estimate: models count tokens differently."""

from collections.abc import Sequence

BYTES_PER_TOKEN = 4


def tokens_in(text: str) -> int:
    return -(-len(text.encode()) // BYTES_PER_TOKEN)


def agent_listing(
    name: str, description: str, tools: Sequence[str] = (), models: Sequence[str] = ()
) -> str:
    with_models = (
        f" (configured models: `{'`, else `'.join(models)}`; your model if none is usable)"
    )
    with_tools = f" (tools: {', '.join(tools)})"
    return f"- `{name}`{with_models * bool(models)}{with_tools * bool(tools)}: {description}\n"


def skill_listing(name: str, description: str) -> str:
    return f"- {name}: {description}\n"


def rule_listing(name: str, globs: Sequence[str], description: str) -> str:
    return f"- {name} ({', '.join(globs)}): {description}\n"
