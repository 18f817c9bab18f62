"""What search needs of a resource's text, beyond the facts on its card."""

from typing import NamedTuple


class Blurb(NamedTuple):
    """What a resource says about itself. The cache keeps it."""

    title: str = ""
    triggers: tuple[str, ...] = ()
    digest: str = ""  # of the whole text


class Passages(NamedTuple):
    """Text that only the index needs."""

    usage: str = ""
    headings: str = ""
    body: str = ""
