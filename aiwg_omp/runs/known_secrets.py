"""The secrets within a run's reach: in its environment, and in the files that hold settings."""

import os
import re
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from urllib.parse import quote, unquote

from aiwg_omp.system.files import read_bytes
from aiwg_omp.system.secrets import (
    assigned_secrets,
    is_env_file,
    is_named_secret,
    shaped_secrets,
    without_scheme,
    words_of,
)

MIN_SECRET_LENGTH = 6
MAX_FOLDERS = 20_000

_FOREIGN_FOLDERS = frozenset({".git", "node_modules", "site-packages", "__pycache__"})
_ENV_LINE = re.compile(
    r"""(?m)^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*=[ \t]*"""
    r"""(?:"((?:\\.|[^"\\])*)"|'([^']*)'|(.*?)(?:[ \t]+#.*)?[ \t]*$)"""
)
_KEY_AS_USER = re.compile(r"https?://((?=[a-f]*\d)[0-9a-f]{12,})@")  # as in Sentry's DSN
# The passwords of local services. They are public, and output is full of them as plain words.
_DEFAULTS = re.compile(
    r"(?i)postgres(?:ql)?|mariadb|mongodb|rabbitmq|password|secret|changeme|example|testing"
    r"|development|localhost|default|docker"
)


def env_files(project: str) -> Iterator[str]:
    """Nearest first, so that the limit costs only the deepest ones."""
    folders = deque([project])
    for _ in range(MAX_FOLDERS):
        if not folders:
            return
        with suppress(OSError), os.scandir(folders.popleft()) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    if entry.name not in _FOREIGN_FOLDERS:
                        folders.append(entry.path)
                elif is_env_file(entry.name):
                    yield entry.path


def known_secrets(environment: Mapping[str, str], files: Iterable[str]) -> set[str]:
    settings = list(environment.items())
    for path in filter(os.path.isfile, files):
        with suppress(OSError):
            text = read_bytes(path).decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
            settings += _settings_in(os.path.basename(path), text)
    secrets = {secret for name, value in settings for secret in _secrets_of(name, value)}
    # Each line of a key, and a password as an address spells it.
    secrets |= {line.strip() for secret in secrets for line in re.split(r"\n|\\n", secret)}
    secrets |= {spell(secret) for secret in secrets for spell in (unquote, _as_in_an_address)}
    return {s for s in secrets if len(s) >= MIN_SECRET_LENGTH and not _DEFAULTS.fullmatch(s)}


def _as_in_an_address(secret: str) -> str:
    return quote(secret, safe="", errors="replace")


def _settings_in(file_name: str, text: str) -> list[tuple[str, str]]:
    if not is_env_file(file_name):
        return [("", text)]
    lines = _ENV_LINE.findall(text)
    return [
        (name, double.replace('\\"', '"') or single or bare) for name, double, single, bare in lines
    ]


def _secrets_of(name: str, value: str) -> Iterator[str]:
    # MINIO_PASSWORD=minio hides nothing.
    if is_named_secret(name, value) and value.lower() not in words_of(name):
        yield without_scheme(value)
    if key := _KEY_AS_USER.match(value):
        yield key[1]
    yield from (value[start:end] for start, end in shaped_secrets(value))
    yield from (assignment.value for assignment in assigned_secrets(value))
