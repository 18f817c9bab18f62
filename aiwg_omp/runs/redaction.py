"""What OMP or a command printed is recorded without credentials, and within a size limit."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress

from aiwg_omp.files import read_bytes
from aiwg_omp.runs.model import Run

MAX_BYTES = 64 * 1024
HIDDEN = "[redacted]"
MIN_SECRET_LENGTH = 6

_NAME = r"[\w.-]{0,40}(?:key|token|secret|passw(?:or)?d|credentials?|authorization)"
_ASSIGNED = re.compile(rf"""(?i)(?<![\w.-]){_NAME}["']? *[:=] *["']?(?:bearer )?([^\s"',}}]+)""")
_WELL_KNOWN = re.compile(
    r"\b(?:sk|gh[pousr]|github_pat|glpat|xox[a-z]|hf|gsk|xai)[-_][\w*-]{12,}|\bAKIA[0-9A-Z]{16}"
    r"|\bAIza[\w-]{30,}|\beyJ[\w-]{8,}\.[\w.-]+|(?<=[Bb]earer )[\w.~+/=-]{12,}"
    r"|(?<=://)[^\s/:@]+:[^\s/@]+(?=@)"
    r"|(?s:-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|\Z))"
)
_OPAQUE = re.compile(r"(?<![\w-])(?=[\w-]*\d)[\w-]{20,}")


class Redactor:
    def __init__(self, environment: Mapping[str, str], files: Iterable[str]) -> None:
        """`files` are where OMP looks for keys. They are read only to know what to hide."""
        named = re.compile(rf"(?i){_NAME}(?:_\w+)?")
        secrets = {value for name, value in environment.items() if named.fullmatch(name)}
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

    def error(self, text: str) -> str:
        """A provider may quote a key from OMP's own store, which we never open."""
        text = _ASSIGNED.sub(lambda match: match[0].replace(match[1], HIDDEN), self.text(text))
        return " ".join(_OPAQUE.sub(HIDDEN, text).split())[:1000]


def redactor_for(run: Run) -> Redactor:
    profile = run.setup["profile"]
    folders = (run.project, profile, os.path.dirname(profile), os.path.expanduser("~"))
    files = [os.path.join(folder, ".env") for folder in folders]
    return Redactor(os.environ, [*files, os.path.join(profile, "models.yml")])
