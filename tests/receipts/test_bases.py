"""Stored merge bases are found by their digest, and trusted only if they have it."""

from pathlib import Path

from aiwg_omp.receipts.bases import find_base, stored_digests, write_pack
from aiwg_omp.receipts.ledger import ledger_of, locked
from aiwg_omp.system.files import digest
from tests.support.deployments import HELPER, edit, helper_source, receipt

CONTENTS = [b"", b"one\n", b"\0two 2\nlines"]


def stored(project):
    ledger = ledger_of(str(project))
    with locked(ledger):
        write_pack(ledger, ((digest(content), content) for content in CONTENTS))
    return ledger


def found(ledger):
    return [find_base(digest(content), ledger) for content in CONTENTS]


def test_a_base_is_found_from_any_deployment(project, library):
    assert found(ledger_of(str(project))) == [None] * 3
    assert found(stored(project)) == found(ledger_of(str(library))) == CONTENTS


def test_a_torn_or_changed_pack_gives_only_sound_bases(project):
    ledger = stored(project)
    [pack] = Path(ledger).glob("*.bases")
    pack.write_bytes(pack.read_bytes()[:-1])
    assert found(ledger) == [b"", b"one\n", None]
    pack.write_bytes(pack.read_bytes().replace(b"one", b"ONE"))
    assert found(ledger) == [b"", None, None]


def test_only_the_bases_that_a_receipt_needs_are_kept(deployed, stocked):
    ledger = ledger_of(str(deployed / ".omp"))
    first = stored_digests(ledger)
    others = first - {receipt(deployed, HELPER)["hash"]}
    for version in ("second", "third"):
        stocked.write(helper_source(first=version))
        deployed.aiwg("refresh")
    assert stored_digests(ledger) == others | {receipt(deployed, HELPER)["hash"]}

    edit(deployed, HELPER, "five", "mine")
    stocked.write(helper_source(first="fourth") | {"commands/ship.md": "Newer\n"})
    deployed.aiwg("refresh")
    deployed.aiwg("merge")
    assert deployed.read(HELPER).endswith("fourth\ntwo\nthree\nfour\nmine\n")
    deployed.aiwg("remove", "omp")
    assert not list(Path(ledger).glob("*.bases"))
