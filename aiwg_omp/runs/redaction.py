"""What OMP or a command printed is recorded without credentials, and within a size limit."""

import os
import re
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from urllib.parse import quote, unquote

from aiwg_omp.runs.model import Run
from aiwg_omp.system.files import read_bytes
from aiwg_omp.system.secrets import (
    Assignment,
    Span,
    assigned_secrets,
    holds_issued_token,
    is_env_file,
    is_named_secret,
    is_secret_name,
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


MAX_BYTES = 64 * 1024
HIDDEN = "[redacted]"
CUT = b"[cut] "
# A secret of this length is no ordinary word, and is hidden even inside other text.
LONG_SECRET = 16

_OPAQUE = re.compile(
    # A word with twelve unbroken letters and digits, as no model's name has; or a UUID.
    r"(?<![\w-])(?=[\w-]*\d)(?:[\w-]*?[^\W_]{12}[\w-]*|[0-9a-fA-F-]{36})"
)
_CODE = re.compile(r"[A-Za-z_.]+(?:[(\[].*|[)\]}:]*)|[(\[{<$].*|\d{1,5}\W*")
_NO_VALUE = re.compile(r"(?i)str|string|bytes|any|ok|passed|failed|skipped|missing|\w*error")
# Tests and parsers print these names all the time, with values that are no secrets.
_EVERYDAY_WORDS = frozenset({"key", "token", "pass", "auth", "sig", "signature", "pat", "salt"})


class Redactor:
    def __init__(self, environment: Mapping[str, str], files: Iterable[str]) -> None:
        """`files` may hold secrets. They are read only to know what to hide."""
        self._secrets: set[str] = set()
        self._patterns: list[re.Pattern[str]] = []
        self.learn(environment, files)

    def learn(self, environment: Mapping[str, str], files: Iterable[str]) -> None:
        """What it knew before stays hidden."""
        self._secrets |= known_secrets(environment, files)
        self._patterns = [_pattern_for(secret) for secret in self._secrets]

    def text(self, text: str, limit: int = MAX_BYTES) -> str:
        """Cut after hiding, so that no half of a secret is left. The end says the most."""
        spans = [Span(*match.span()) for each in self._patterns for match in each.finditer(text)]
        spans += shaped_secrets(text)
        spans += (each.span for each in assigned_secrets(text) if _is_literal(each, text))
        content = _hide(text, spans).encode(errors="replace")
        if len(content) > limit:
            content = CUT + content[len(CUT) - limit :]
        return content.decode(errors="ignore")

    def holds_credential(self, text: str) -> bool:
        """A short password may be an ordinary word as well, and does not count."""
        known = (secret for secret in self._secrets if len(secret) >= LONG_SECRET)
        has_token = holds_issued_token(text.encode(errors="replace"))
        return has_token or any(secret in text for secret in known)

    def error(self, text: str) -> str:
        """A provider may quote a key from OMP's own store, which we never open."""
        text = self.text(text)
        text = _hide(text, [each.span for each in assigned_secrets(text)])
        return " ".join(_OPAQUE.sub(HIDDEN, text).split())[:1000]


def _pattern_for(secret: str) -> re.Pattern[str]:
    literal = re.escape(secret)
    if len(secret) >= LONG_SECRET:
        return re.compile(literal)
    # Not as a part of a name or a path, which the model needs in order to work.
    is_word = re.fullmatch(r"[A-Za-z_-]+\d?", secret)
    if is_word:
        return re.compile(rf"(?:(?<![\w/\\.-])|(?<=-p)){literal}(?![\w/\\-]|\.\w|://)")
    return re.compile(rf"(?<!\w_){literal}(?!_\w|\.[a-z]{{1,4}}\b)")


def _is_literal(assignment: Assignment, text: str) -> bool:
    """Output quotes source code too, and `token = next(tokens)` must stay readable."""
    name, sign, value = assignment.name, assignment.sign, assignment.value
    words = words_of(name)
    is_variable = name.isupper() and (len(words) > 1 or sign == "=")
    if name.startswith("--") or (is_variable and sign == "="):
        return True
    if not is_variable and _EVERYDAY_WORDS.issuperset(words):
        has_digit = any(map(str.isdigit, value))
        return len(value) >= 8 and has_digit and not re.match(r"[\w./]+[(\[]|Test|test", value)
    if not (is_variable or is_secret_name(words[-1]) or "secret" in words):
        return False  # auth_status, tokenList
    if assignment.is_quoted or not _CODE.fullmatch(value):
        return True
    # A plain word is a setting's value, unless it reads as an argument, a type or a test's result.
    if not value.isalpha() or is_secret_name(value) or _NO_VALUE.fullmatch(value):
        return False
    following = text[assignment.span.end : assignment.span.end + 1]
    if sign == "=":
        return following != ","
    return sign.strip() == ":" and following in ("", "\n", "\r")


def _hide(text: str, spans: Iterable[Span]) -> str:
    parts, position = [], 0
    for start, end in sorted(spans):
        if start >= position:
            parts += [text[position:start], HIDDEN]
        position = max(position, end)
    return "".join([*parts, text[position:]])


def redactor_for(run: Run) -> Redactor:
    return Redactor(os.environ, files_with_secrets(run))


def files_with_secrets(run: Run) -> list[str]:
    profile = run.setup["profile"]
    folders = (profile, os.path.dirname(profile), os.path.expanduser("~"))
    files = [*env_files(run.project), *(os.path.join(folder, ".env") for folder in folders)]
    if run.tree != run.project:
        files += env_files(run.tree)
    if run.origin:  # the files that git ignores stay there, and are not in the worktree
        files += env_files(run.origin)
    files += [os.path.join(profile, f"models.{suffix}") for suffix in ("yml", "yaml", "json")]
    files += [os.path.join(folder, "mcp.json") for folder in (profile, f"{run.project}/.omp")]
    return [*files, *run.setup["settingsFiles"]]
