"""A resource's own text. Reading it needs none of the checks in `source_files.py`."""

from typing import NamedTuple

from aiwg_omp.errors import AiwgError
from aiwg_omp.sources.catalog import Card
from aiwg_omp.system.files import read_bytes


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
