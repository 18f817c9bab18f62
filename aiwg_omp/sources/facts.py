"""What the catalog knows of a resource from its own text."""

from typing import NamedTuple


class Facts(NamedTuple):
    """Plain data only, so that the cache can hold it."""

    name: str
    description: str = ""
    kernel: bool = False  # a skill that is always deployed and listed
    model_words: tuple[str, ...] = ()  # the models and roles that it asks for, in lower case
    mentions: tuple[tuple[str, str], ...] = ()  # the kind and name of resources that it refers to
    fault: str = ""  # why nothing but the name is known
