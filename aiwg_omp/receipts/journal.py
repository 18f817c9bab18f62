"""Intent, recorded once before the writes, so that a rerun can finish an interrupted run."""

import json
from collections.abc import Mapping, Sequence

from aiwg_omp.omp.scope import Scope
from aiwg_omp.receipts.manifest import Receipt, checked_receipt, damaged

JOURNAL = ".aiwg-journal.json"
JOURNAL_VERSION = 1

# For each path, the receipts that may describe it. The one that fits the disk is the true one.
Claims = Mapping[str, Sequence[Receipt]]


def journal_path(scope: Scope) -> str:
    return f"{scope.home}/{JOURNAL}"


def journal_bytes(claims: Claims) -> bytes:
    return json.dumps({"version": JOURNAL_VERSION, "claims": claims}).encode()


def parse_journal(content: bytes, shown: str) -> Claims:
    try:
        document = json.loads(content)
        if document["version"] != JOURNAL_VERSION:
            raise ValueError("written by a newer aiwg")
        return {
            path: [checked_receipt(receipt, path, shown) for receipt in receipts]
            for path, receipts in document["claims"].items()
        }
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise damaged(shown, f"not a journal ({error})") from None
