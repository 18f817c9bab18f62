"""What search needs of a resource's text, beyond the facts on its card."""

from typing import NamedTuple

from aiwg_omp.errors import AiwgError
from aiwg_omp.sources.catalog import Card
from aiwg_omp.system.files import read_bytes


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


class Referred(NamedTuple):
    location: str
    content: bytes  # of a folder, the names in it


def read_own_file(card: Card) -> Referred:
    file = card.resource.file
    if card.resource.refusal:
        raise AiwgError(
            f"{file.location} is refused: {card.resource.refusal}", "correct the source"
        )
    return Referred(file.location, read_bytes(file.location))
