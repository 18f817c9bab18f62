"""Files that are no part of any source: credentials, and what editors leave behind."""

import os
import re

_CREDENTIALS = (
    r"\.env.*",
    r".+\.env",
    r"id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?",
    r".+\.(?:p12|pfx|ppk|jks|keystore)",
    r"\.ssh|\.gnupg|\.aws|[._]netrc|\.pypirc|\.pgpass|\.git-credentials",
    r"\.?credentials\.json|client_secret.*\.json",
    r"\.claude\.json|settings\.local\.json",  # Claude Code's
)
_EXAMPLE = r".*(?<![a-z])(?:(?:example|sample|template|tmpl|tpl)(?![a-z]).*|dist(?:\.env)?$)"
_DEBRIS = (
    r".+\.sw[nop]",
    r"\.sw[nop]",
    r".+~",
    r"\.#.*|#.*#",
    r"\._.*|\.~lock\..*|~\$.*",
    r".*[:\uf03a]Zone\.Identifier",  # Windows shows the colon as U+F03A
    r"Thumbs\.db|desktop\.ini",
)
_PRIVATE_NAME = re.compile(
    rf"(?!{_EXAMPLE})(?:{'|'.join(_CREDENTIALS)})|{'|'.join(_DEBRIS)}", re.IGNORECASE
)

MAX_KEY_BYTES = 32_768
# Documents and programs often quote the first line of a key, so they are not searched for one.
# Any other ending may be a key's: people call theirs `id_rsa.work` or `deploy.example.com`.
_NO_KEY_ENDINGS = frozenset(
    {".md", ".mdx", ".mdc", ".rst", ".adoc", ".html", ".tex", ".ipynb", ".xml", ".xsd", ".css"}
    | {".py", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".tsx", ".sh", ".ps1", ".rb", ".go", ".rs"}
    | {".java", ".kt", ".cs", ".c", ".h", ".cpp", ".php", ".swift", ".sql", ".tf"}
    | {".png", ".jpg", ".gif", ".svg", ".pdf", ".ttf"}
)
_KEY = re.compile(
    rb'(?m)(?:^(?:\xef\xbb\xbf)?|"private_key": *")-----BEGIN [A-Z0-9 ]*PRIVATE KEY'
    rb"|^AGE-SECRET-KEY-|^PuTTY-User-Key-File-"
)
_KEY_WORDS = (b"PRIVATE KEY", b"SECRET-KEY", b"User-Key")  # far quicker to look for than _KEY
# A skill's scripts may need these settings, so they count only with a login that is written out.
_PACKAGE_SETTINGS = (".npmrc", ".yarnrc", ".yarnrc.yml")
_LOGIN = re.compile(rb"""(?:_auth|_password|[Aa]uthToken|AuthIdent)"?[ \t]*[=: ][ \t"']*[\w+/]""")


def is_private_name(name: str) -> bool:
    return _PRIVATE_NAME.fullmatch(name) is not None


def may_hold_key(name: str, size: int) -> bool:
    return size <= MAX_KEY_BYTES and os.path.splitext(name)[1].lower() not in _NO_KEY_ENDINGS


def holds_key(name: str, content: bytes) -> bool:
    """A `.key` file can hold bare digits, so it counts unless it is marked as public."""
    is_key_file = name.lower().endswith(".key") and b"PUBLIC KEY" not in content
    is_login = name.lower() in _PACKAGE_SETTINGS and _LOGIN.search(content) is not None
    has_key = any(word in content for word in _KEY_WORDS) and _KEY.search(content) is not None
    return is_key_file or is_login or has_key
