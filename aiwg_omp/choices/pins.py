"""When a git source is pinned again."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from aiwg_omp.config.model import Config, SourceChoice, location_of
from aiwg_omp.diagnostics import Diagnostic
from aiwg_omp.errors import AiwgError, AmbiguousError, near_names
from aiwg_omp.omp.scope import Scope
from aiwg_omp.sources.addresses import COMMIT, is_git, without_credentials
from aiwg_omp.sources.git.checkout import pin, refs_of
from aiwg_omp.sources.opening import names_source, unreachable
from aiwg_omp.system.files import short_key


def pinned(choice: SourceChoice, *, at: str, update: bool) -> SourceChoice:
    """`at` is the commit that it is to have, if the command has chosen one."""
    if at:
        choice = choice._replace(commit=at)
    elif update or not choice.commit or _ref_was_edited(choice):
        choice = pin(choice)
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


def _ref_was_edited(choice: SourceChoice) -> bool:
    """Whoever edits `commit` too has chosen the pin by hand."""
    if not choice.pin_check:
        return _is_another_refs_commit(choice)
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


class Pin(NamedTuple):
    source: str
    ref: str
    old: str  # empty for a source that was typed into the config, and never deployed
    new: str

    @property
    def is_behind(self) -> bool:
        return self.old != self.new


def latest_pins(
    config: Config, words: Sequence[str], scope: Scope
) -> tuple[list[Pin], list[Diagnostic]]:
    """Of the sources that `words` name, or of all, and those whose server gave no answer."""
    named = {location_of(each) for word in words for each in _named(word, config.sources, scope)}
    pins, failures = [], {}
    for choice in config.sources:
        if is_git(choice) and (not words or location_of(choice) in named):
            try:
                pins.append(Pin(location_of(choice), choice.ref, choice.commit, pin(choice).commit))
            except AiwgError as error:
                failures[location_of(choice)] = error
    if failures and not pins:
        raise next(iter(failures.values()))
    return pins, [unreachable(location, error) for location, error in failures.items()]


def _named(word: str, choices: Sequence[SourceChoice], scope: Scope) -> list[SourceChoice]:
    """As for `remove`, a word is a source or one of its bundles."""
    shown = without_credentials(word)
    named = [choice for choice in choices if names_source(word, choice, scope)]
    if not named:
        named = [choice for choice in choices if word.lower() in choice.bundles]
        if len(named) > 1:
            places = " and ".join(map(location_of, named))
            raise AmbiguousError(f"`{shown}` is a bundle of {places}", "name the source")
    if not named:
        known = [name for each in choices for name in (location_of(each), *each.bundles)]
        hint = f"{near_names(shown, known)}\n`aiwg list sources` shows the sources"
        raise AiwgError(f"the bundle or source `{shown}` is not deployed", hint)
    if not any(map(is_git, named)):
        raise AiwgError(
            f"`{shown}` is not a git source, so it has no pin to move",
            "`aiwg refresh` brings a folder's changes, and `aiwg diff` shows them first",
        )
    return named
