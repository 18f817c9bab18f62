"""When a git source is pinned again."""

import re

from aiwg_omp.config.model import SourceChoice
from aiwg_omp.config.reading import read_config
from aiwg_omp.config.writing import SEAL, is_untouched
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.scope import Scope
from aiwg_omp.sources.addresses import COMMIT
from aiwg_omp.sources.git.checkout import pin, refs_of
from aiwg_omp.system.cache import Cache
from aiwg_omp.system.files import short_key


def pinned(choice: SourceChoice, scope: Scope, cache: Cache, *, update: bool) -> SourceChoice:
    if update or not choice.commit or _ref_was_edited(choice, scope, cache):
        choice = pin(choice)
    return choice._replace(pin_check=_check_of(choice))


def pinned_at(choice: SourceChoice, commit: str) -> SourceChoice:
    choice = choice._replace(commit=commit)
    return choice._replace(pin_check=_check_of(choice))


def pin_notes(old: SourceChoice, new: SourceChoice, location: str) -> list[str]:
    if not old.commit:
        return [f"{location} pinned at {new.commit[:10]}"]
    if old.commit != new.commit:
        return [f"{location} moved from {old.commit[:10]} to {new.commit[:10]}"]
    return []


def _check_of(choice: SourceChoice) -> str:
    """A checksum and not a copy, so that replacing `v1` in the whole file still counts."""
    return f"{short_key(choice.ref)[:6]}-{short_key(choice.commit)[:6]}"


def _ref_was_edited(choice: SourceChoice, scope: Scope, cache: Cache) -> bool:
    """Whoever edits `commit` too has chosen the pin by hand."""
    if not choice.pin_check:
        content = read_config(scope, cache)[1] or b""
        return _is_another_refs_commit(choice) or _was_written_with_another_ref(choice, content)
    ref_then, _, commit_then = choice.pin_check.partition("-")
    ref_now, _, commit_now = _check_of(choice).partition("-")
    return commit_then == commit_now and ref_then != ref_now


def _is_another_refs_commit(choice: SourceChoice) -> bool:
    """For a pin with no check yet. A branch or tag that merely moved must not move the pin."""
    if not choice.ref or re.fullmatch(COMMIT, choice.ref):
        return bool(choice.ref) and choice.ref != choice.commit
    try:
        refs = refs_of(choice)
    except AiwgError:  # offline, the pin is all that is known
        return False
    tagged = refs.get(f"refs/tags/{choice.ref}", choice.commit)
    return tagged != choice.commit and choice.commit in refs.values()


def _was_written_with_another_ref(choice: SourceChoice, content: bytes) -> bool:
    """For a pin with no check yet: the file's own checksum fits again with the old ref put back."""
    if not content.startswith(SEAL) or is_untouched(content):
        return False
    try:
        names = [name.split("/", 2)[-1] for name in refs_of(choice)]
    except AiwgError:
        names = []
    text = content.decode().replace("\r\n", "\n")
    commit_line = f"    commit: {choice.commit}\n"
    before, _, after = text.partition(commit_line)
    before = re.sub(r" +ref:.*\n\Z", "", before)
    others = [name for name in (*names, choice.commit) if name != choice.ref]
    old_lines = [f"    ref: {quote}{name}{quote}\n" for name in others for quote in ("", "'")]
    if choice.ref:
        old_lines.append("")
    return any(is_untouched(f"{before}{line}{commit_line}{after}".encode()) for line in old_lines)
