"""What OMP or a command printed is recorded without credentials, and within a size limit."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress

from aiwg_omp.runs.model import Run
from aiwg_omp.system.files import read_bytes

MAX_BYTES = 64 * 1024
HIDDEN = "[redacted]"
MIN_SECRET_LENGTH = 6

_NAME = (
    r"[\w.-]{0,40}(?:key|token|secret|passw(?:or)?d|credentials?|auth(?:orization)?|cookie|_pat)"
)
_ASSIGNED = re.compile(rf"""(?i)(?<![\w.-]){_NAME}["']? *[:=] *["']?(?:bearer )?([^\s"',}}]+)""")
_WELL_KNOWN = re.compile(
    r"\b(?:sk|gh[pousr]|github_pat|glpat|xox[a-z]|hf|gsk|xai)[-_][\w*-]{12,}|\bAKIA[0-9A-Z]{16}"
    r"|\bAIza[\w-]{30,}|\beyJ[\w-]{8,}\.[\w.-]+|(?<=[Bb]earer )[\w.~+/=-]{12,}"
    r"|(?<=://)[^\s/:@]+:[^\s/@]+(?=@)"
    r"|(?s:-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|\Z))"
)
_TOKEN = re.compile(r"\b(?:sk|gh[pousr]|github_pat|glpat|xox[a-z])[-_](?=[\w-]*\d)[\w-]{20,}")
_OPAQUE = re.compile(
    # A word with twelve unbroken letters and digits, as no model's name has; or a UUID.
    r"(?<![\w-])(?=[\w-]*\d)(?:[\w-]*?[^\W_]{12}[\w-]*|[0-9a-fA-F-]{36})"
)


class Redactor:
    def __init__(self, environment: Mapping[str, str], files: Iterable[str]) -> None:
        """`files` are where OMP looks for keys. They are read only to know what to hide."""
        named = re.compile(rf"(?i){_NAME}(?:_\w+)?")
        secrets = {value for name, value in environment.items() if named.fullmatch(name)}
        secrets -= {environment.get("SSH_AUTH_SOCK", "")}
        for path in filter(os.path.isfile, files):
            with suppress(OSError):
                secrets.update(_ASSIGNED.findall(read_bytes(path).decode(errors="replace")))
        long_enough = (secret for secret in secrets if len(secret) >= MIN_SECRET_LENGTH)
        self._secrets = sorted(long_enough, key=len, reverse=True)

    def text(self, text: str, limit: int = MAX_BYTES) -> str:
        """Cut after hiding, so that no half of a secret is left. The end says the most."""
        for secret in self._secrets:
            text = text.replace(secret, HIDDEN)
        content = _WELL_KNOWN.sub(HIDDEN, text).encode(errors="replace")
        if len(content) > limit:
            content = b"[cut] " + content[6 - limit :]
        return content.decode(errors="ignore")

    def holds_credential(self, text: str) -> bool:
        """A short password may be an ordinary word as well, and does not count."""
        known = (secret for secret in self._secrets if len(secret) >= 16)
        return any(secret in text for secret in known) or bool(_TOKEN.search(text))

    def error(self, text: str) -> str:
        """A provider may quote a key from OMP's own store, which we never open."""
        text = _ASSIGNED.sub(lambda match: match[0].replace(match[1], HIDDEN), self.text(text))
        return " ".join(_OPAQUE.sub(HIDDEN, text).split())[:1000]


def redactor_for(run: Run) -> Redactor:
    profile = run.setup["profile"]
    folders = (run.project, profile, os.path.dirname(profile), os.path.expanduser("~"))
    files = [os.path.join(folder, ".env") for folder in folders]
    files += [os.path.join(profile, f"models.{suffix}") for suffix in ("yml", "yaml", "json")]
    files += [os.path.join(folder, "mcp.json") for folder in (profile, f"{run.project}/.omp")]
    return Redactor(os.environ, [*files, *run.setup["settingsFiles"]])
