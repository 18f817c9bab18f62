"""Files that are no part of any source: credentials, and what editors leave behind."""

import os
import re

_CREDENTIALS = (
    r"\.env.*",
    r".+\.env",
    r"id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?",
    r".+\.(?:p12|pfx|ppk|jks|keystore)",
    r"\.ssh|\.gnupg|\.aws|\.netrc|\.pypirc|\.git-credentials",
)
_EXAMPLE = r".*(?<![a-z])(?:example|sample|template|tmpl|tpl|dist)(?![a-z]).*"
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
_KEY_ENDINGS = frozenset(
    {"", ".pem", ".key", ".p8", ".pk8", ".asc", ".priv", ".private", ".rsa", ".crt"}
    | {".json", ".txt", ".bak", ".old"}
)
_KEY = re.compile(
    rb'(?m)(?:^(?:\xef\xbb\xbf)?|"private_key": *")-----BEGIN [A-Z0-9 ]*PRIVATE KEY'
    rb"|^AGE-SECRET-KEY-"
)


def is_private_name(name: str) -> bool:
    return _PRIVATE_NAME.fullmatch(name) is not None


def may_hold_key(name: str, size: int) -> bool:
    return size <= MAX_KEY_BYTES and os.path.splitext(name)[1].lower() in _KEY_ENDINGS


def holds_key(name: str, content: bytes) -> bool:
    """A `.key` file can hold bare digits, so it counts unless it is marked as public."""
    is_key_file = name.lower().endswith(".key") and b"PUBLIC KEY" not in content
    return is_key_file or _KEY.search(content) is not None
