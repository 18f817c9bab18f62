"""The bundles that cannot be read now. All that they deployed stays, and keeps its name."""

from collections.abc import Collection
from typing import NamedTuple

from aiwg_omp.bridge import ROOT_FILE
from aiwg_omp.choices.bundles import Selection
from aiwg_omp.choices.choose import Chosen
from aiwg_omp.config.model import STARTER, Config
from aiwg_omp.deploy.state import Survey
from aiwg_omp.omp.kinds import EXTENSION
from aiwg_omp.receipts.manifest import owner_of
from aiwg_omp.sources.model import Owner


class Failed(NamedTuple):
    owners: Collection[Owner] = ()
    # While a source is out of reach, any bundle but these may be one that it brought along.
    others: Collection[str] | None = None

    def has(self, bundle: str) -> bool:
        """`bundle` is an owner's name, as a receipt or a deployed hook has it."""
        if any(owner.answers_to(bundle) for owner in self.owners):
            return True
        return bool(bundle) and self.others is not None and _tail(bundle) not in self.others

    def paths(self, survey: Survey) -> set[str]:
        if not self.owners:
            return set()
        return {path for path, receipt in survey.receipts.items() if self.has(owner_of(receipt))}

    def companions(self, survey: Survey) -> set[str]:
        """What aiwg itself adds for some sources, which may be the one that is out of reach."""
        if self.others is None:
            return set()
        starter = {path for path, each in survey.receipts.items() if owner_of(each) == STARTER}
        return {*starter, f"{survey.scope.folders[EXTENSION.name]}/{ROOT_FILE}"}


def failed_in(selection: Selection, chosen: Chosen, stored: Config | None) -> Failed:
    if all(owner.source.root for owner in selection.failed):
        return Failed(selection.failed)
    recorded = [name for choice in stored.sources for name in choice.bundles] if stored else []
    return Failed(selection.failed, {*recorded, *(o.bundle.name for o in chosen.catalog.owners)})


def _tail(bundle: str) -> str:
    return bundle.rpartition("/")[2]
