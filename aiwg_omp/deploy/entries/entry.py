"""What the survey, the plan and the writer may ask of anything that we own."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from aiwg_omp.omp.scope import Scope
from aiwg_omp.receipts.manifest import Receipt


class Change(NamedTuple):
    path: str
    content: bytes | None  # None takes the entry out
    receipt: Receipt


class Entry(ABC):
    """One owned thing. Its path names it in plans, in the journal and in output."""

    is_part = False  # it shares its file with the operator's text
    is_private = False  # it may hold a secret: it gets no merge base, and only its user reads it

    def __init__(self, scope: Scope, path: str) -> None:
        self.scope = scope
        self.path = path

    @staticmethod
    @abstractmethod
    def can_be_at(scope: Scope, path: str) -> bool:
        """Whether we could ever have written an entry of this type there."""

    @staticmethod
    @abstractmethod
    def recorded_as(scope: Scope, receipt_file: str, name: str) -> str | None:
        """The path that `name` stands for in a receipt file, if it is of this type."""

    @property
    @abstractmethod
    def receipt_place(self) -> tuple[str, str]:
        """Its receipt file, and the name that it has there."""

    @property
    def host(self) -> str:
        """The file on disk that holds it."""
        return self.path

    @property
    def is_starter(self) -> bool:
        """We write it once, for the operator to fill."""
        return False

    def read(self, host: bytes) -> bytes | None:
        """Its own bytes, out of its host's. None if it is not there."""
        return host

    def write(self, host: bytes | None, changes: Sequence[Change]) -> bytes | None:
        """The host after the changes to all of its entries. None means absent."""
        return changes[-1].content

    def placement(self, host: bytes | None, recorded: Sequence[Receipt]) -> Mapping[str, object]:
        """Receipt keys for what is added to the host to make room, which removal takes back.

        `recorded` has the receipts of the entries that the host already has.
        """
        return {}

    def taken_by(self, recorded: Receipt, wanted: Receipt) -> str:
        """Who has the entry, if its owner must not change from `recorded` to `wanted`."""
        return ""
