"""What a resource adds to every request. It is an estimate: models count tokens differently."""

from collections.abc import Sequence

BYTES_PER_TOKEN = 4


def tokens_in(text: str) -> int:
    return -(-len(text.encode()) // BYTES_PER_TOKEN)


def agent_listing(name: str, description: str) -> str:
    return f"### {name}\n{description}\n"


def skill_listing(name: str, description: str) -> str:
    return f"- {name}: {description}\n"


def rule_listing(name: str, globs: Sequence[str], description: str) -> str:
    return f"- {name} ({', '.join(globs)}): {description}\n"
