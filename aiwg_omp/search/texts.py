"""What search needs of a resource's text, beyond the facts on its card."""

from typing import NamedTuple


class Blurb(NamedTuple):
    """What a resource says about itself. The cache keeps it."""

    title: str = ""
    triggers: tuple[str, ...] = ()
    digest: str = ""  # of the whole text
    has_script: bool = False  # `aiwg run skill` can start it
    bound_to: tuple[str, ...] = ()  # what a rule governs, each as `kind/name`


class Passages(NamedTuple):
    """Text that only the index needs."""

    usage: str = ""
    headings: str = ""
    body: str = ""
