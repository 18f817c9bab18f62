"""What is a secret: a file by its name or its content, a value by its name or its shape.

The patterns are slow to compile, so they stay text until a run needs them.
"""

import os
import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

_ENV_FILES = r"\.env.*|.+\.env|\.dev\.vars(?:\..+)?"  # these hold lines of NAME=VALUE
_SECRET_FILES = (
    _ENV_FILES,
    r"id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?",
    r".+\.(?:p12|pfx|ppk|jks|keystore)",
    r"\.ssh|\.gnupg|\.aws|[._]netrc|\.pypirc|\.pgpass|\.git-credentials",
    r"\.?credentials\.json|client_secret.*\.json",
    r"\.claude\.json|settings\.local\.json",  # Claude Code's
)
_EXAMPLE_FILE = r".*(?<![a-z])(?:(?:example|sample|template|tmpl|tpl)(?![a-z]).*|dist(?:\.env)?$)"

_MAX_KEY_BYTES = 32_768
# Documents and programs often quote the first line of a key, so they are not searched for one.
# Any other ending may be a key's: people call theirs `id_rsa.work` or `deploy.example.com`.
_NO_KEY_ENDINGS = frozenset(
    {".md", ".mdx", ".mdc", ".rst", ".adoc", ".html", ".tex", ".ipynb", ".xml", ".xsd", ".css"}
    | {".py", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".tsx", ".sh", ".ps1", ".rb", ".go", ".rs"}
    | {".java", ".kt", ".cs", ".c", ".h", ".cpp", ".php", ".swift", ".sql", ".tf"}
    | {".png", ".jpg", ".gif", ".svg", ".pdf", ".ttf"}
)
_KEY = (
    rb'(?m)(?:^(?:\xef\xbb\xbf)?|"private_key": *")-----BEGIN [A-Z0-9 ]*PRIVATE KEY'
    rb"|^AGE-SECRET-KEY-|^PuTTY-User-Key-File-"
)
_KEY_WORDS = (b"PRIVATE KEY", b"SECRET-KEY", b"User-Key")  # far quicker to look for than _KEY
# A skill's scripts may need these settings, so they count only with a login that is written out.
_PACKAGE_SETTINGS = (".npmrc", ".yarnrc", ".yarnrc.yml")
_LOGIN = rb"""(?:_auth|_password|[Aa]uthToken|AuthIdent)"?[ \t]*[=: ][ \t"']*[\w+/]"""

# A name is read as words, so AUTHOR, KEYBOARD and MAX_TOKENS hold none of these.
_SECRET_WORD = (
    r"\w*(?:token|secret|passw(?:or)?d|passphrase)|(?:api|access|secret|private|app|auth)?key"
    r"|(?:db|my|pg|sql|smtp|ssh|user|admin|root)?(?:pass|pwd|pw)|pat|psk|jwt|bearer|cookie|salt"
    r"|auth|authorization|creds?|credentials?|sig|signature|secrets|passwords|passcode|pin|apikeys"
    r"|mnemonic|\w*(?:api|ai)key|(?:github|gitlab|gh)pat"
)
_SECRET_PHRASE = r"\b(?:(?:seed|recovery|pass) phrase|session string|access code)\b"
# As the last word, these say something about a secret: TOKEN_FILE, AUTH_MODE.
_DESCRIBING_WORD = (
    r"file|path|dir|sock|url|uri|endpoint|host|port|domain|server|region|arn|id|name|user|username"
    r"|email|type|mode|method|scheme|provider|source|store|format|algorithm|version|prefix|scopes?"
    r"|issuer|audience|limit|count|size|length|budget|ttl|timeout|expiry|seconds|env|var|stdin"
    r"|command|cmd|enabled|disabled|required|through|error|exception|warning"
)
_SWITCH_WORD = r"no|use|enable|disable|skip|require|allow|with|ask|max|min"
_HARMLESS_KEY = (
    r"\b(?:public|publishable|primary|foreign|sort|partition|cache|project|space|issue|idempotency"
    r"|routing|object|host) key\b"
)
_SETTING = (
    r"(?i)true|false|yes|no|on|off|none|null|nil|undefined|\d{1,3}|auto|default|required|optional"
    r"|(?:en|dis)abled|basic|bearer|digest|token|api[-_]?key|oauth2?|oidc|sso|jwt|iam|env|\W*"
    r"|<[^<>]*>|\$[A-Z_][A-Z0-9_]*|\$\{\w+\}"
)
_PLACE = r"(?:~|\.{0,2}|[A-Za-z]:)[/\\][\w. /\\-]*|[\w./-]+\.(?:json|pem|key|txt|ya?ml)"
_SCHEME = r"(?i)(?:bearer|basic|token|bot|apikey) +"

# The forms in which well-known services give out their keys.
_TOKEN = (
    r"\b(?:[sr]k|gh[pousr]|github_pat|glpat|xox[a-z]|xapp|hf|gsk|xai|npm|pypi|ntn|lin_api|sbp|tvly"
    r"|whsec|shpat|dop_v1|figd|pplx)[-_](?=[\w*-]{0,200}[\dA-Z*])"
    r"(?=[\w*-]{0,200}[A-Za-z\d*]{10})[\w*-]{12,}"
    r"|\bA[KS]IA[0-9A-Z]{16}|\bAIza[\w-]{30,}|\beyJ[\w-]{8,200}\.[\w.-]+|\bSG\.[\w-]{16,64}\.[\w-]+"
    r"|\bya29\.[\w.-]{30,}|\bGOCSPX-[\w-]{20,}|\b1//0[\w-]{40,}"  # a sign-in with Google
)
_KEY_START = r"-----BEGIN [A-Z ]*PRIVATE KEY-----"
_ISSUED = rf"{_TOKEN}|(?s:{_KEY_START}.*?(?:-----END [A-Z ]*PRIVATE KEY-----|\Z))"
# With the first line of its body, also as a string in a program spells it.
_WHOLE_KEY = rf"""{_KEY_START}(?:\\[rn]|[\s"'+]){{1,40}}[A-Za-z0-9+/]{{60}}"""
# The last is the payload of the sample on jwt.io, which most texts about JWTs copy.
_SAMPLE_WORD = r"(?i:example|sample|dummy|your)|eyJzdWIiOiIxMjM0NTY3ODkw"
_SHORTEST_TOKEN = 20
# Turns each byte that a token can have into 1, and each other into 0.
_TOKEN_BYTES = bytes(bytes([n]).isalnum() or n in b"_-" for n in range(256))
_UUID = r"(?i)\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"
# In each of these, the group is the secret.
_CARRIERS = (
    r"://[^\s/:@]{0,200}:(?!\d+[/?])([^\s\"'/]{1,200}|[^\s\"'@]{1,200})@",
    r"://((?=[^@]{0,200}\d)[\w-]{20,200}):?@",  # a token in the place of a user
    r"\w:([^\s:@]{1,200})@(?:tcp|unix)\(",  # MySQL's address, as Go writes it
    r"jdbc:oracle:\w+:\w+/([^\s@]{1,200})@",
    r"\b(?:[Bb]earer|Basic) +((?=[a-z]{0,200}[\dA-Z_])[\w.~+/=-]{12,})",
    r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]+)",
)
_NAMED = r"""(?x) (?<![\w-]) (?P<name> (?P<option>--)? [\w-]{1,80} ) (?:\\?["'])? \]?
        (?P<sign> [ \t]{0,20} (?:=>|:=|[:=]) [ \t]{0,20} | (?(option) [ ](?!-) | (?!)) )"""
_VALUE = r"""(?x) (?i: (?:bearer|basic|token|bot) [ ]+ )?
        (?: "(?P<double> (?:\\.|[^"\\\n])* )"
          | '(?P<single> [^'\n]* )'
          | \\"(?P<escaped> [^"\n]*? )\\"  # JSON inside JSON
          | ["']? (?P<bare> [^\s"':=&;,]
                # A separator ends the value only before the next name, or before a space.
                (?: [^\s"'&;,] | [&;,](?![\w -]{1,40}=|\s|$) )* )
        )"""


class Span(NamedTuple):
    start: int
    end: int


class Assignment(NamedTuple):
    """`name=value`, `"name": "value"`, `--name value` and their like."""

    name: str
    sign: str  # with the spaces around it
    value: str
    span: Span  # of the value
    is_quoted: bool


def is_secret_file(name: str) -> bool:
    """Whether a file or folder of this name holds credentials. `.env.example` does not."""
    return _secret_file_pattern().fullmatch(name) is not None


@cache
def _secret_file_pattern() -> re.Pattern[str]:
    return re.compile(rf"(?!{_EXAMPLE_FILE})(?:{'|'.join(_SECRET_FILES)})", re.IGNORECASE)


def is_env_file(name: str) -> bool:
    return is_secret_file(name) and re.fullmatch(_ENV_FILES, name, re.IGNORECASE) is not None


def may_be_key_file(name: str, size: int) -> bool:
    return size <= _MAX_KEY_BYTES and os.path.splitext(name)[1].lower() not in _NO_KEY_ENDINGS


def is_key_file(name: str, content: bytes) -> bool:
    """A `.key` file can hold bare digits, so it counts unless it is marked as public."""
    if name.lower().endswith(".key") and b"PUBLIC KEY" not in content:
        return True
    if name.lower() in _PACKAGE_SETTINGS and re.search(_LOGIN, content):
        return True
    return any(word in content for word in _KEY_WORDS) and re.search(_KEY, content) is not None


def holds_issued_token(content: bytes) -> bool:
    """Whether a service gave out a key that is in `content`. A sample does not count."""
    if content.startswith((b"\xff\xfe", b"\xfe\xff")):
        content = content.decode("utf-16", errors="replace").encode()
    if b"PRIVATE KEY" in content and re.search(_WHOLE_KEY.encode(), content):
        return True
    tokens = (token for text in _near_long_words(content) for token in re.findall(_TOKEN, text))
    return not all(map(_is_sample, tokens))


def _near_long_words(content: bytes) -> Iterator[str]:
    """Where a token can be. To search whole files with the pattern would take ten times as long."""
    marks, long_word = content.translate(_TOKEN_BYTES) + b"\0", b"\1" * _SHORTEST_TOKEN
    end = 0
    while (start := marks.find(long_word, end)) >= 0:
        end = marks.find(0, start)
        if content[start:end].islower() and content[start:end].translate(None, b"_-").isalpha():
            continue  # words-with-hyphens are by far the most common
        # A few tokens have dots or slashes between their parts.
        before, after = content[max(0, start - 100) : start], content[end : end + 1000]
        head = before.rpartition(b" ")[2].rpartition(b"\n")[2]
        tail = after.partition(b" ")[0].partition(b"\n")[0]
        text = (head + content[start:end] + tail).decode("latin-1")
        yield re.sub(r"\\[nrt]|%[0-9A-F]{2}", " ", text)  # an escape is no part of a word


def _is_sample(token: str) -> bool:
    """People write `xxxxxx`, `a1b2c3` or words, where a service writes noise."""
    if len(token) < _SHORTEST_TOKEN or re.search(_SAMPLE_WORD, token):
        return True
    if token.startswith("eyJ"):  # a JWT is of no use without its signature
        token = "".join(token.split(".")[2:3])
    end = token[-40:]  # the start may be an account's number, or other data
    if len(end) < _SHORTEST_TOKEN or re.search(r"(.)\1{5}", end):
        return True
    if any(_counts_up(re.findall(sort, end.lower())) for sort in (r"[a-z]", r"\d")):
        return True
    return not (
        token.startswith(("AKIA", "ASIA")) or _has_short_pieces(end) or _is_noise(end[-20:])
    )


def _counts_up(characters: list[str]) -> bool:
    steps = sum(ord(right) - ord(left) == 1 for left, right in pairwise(characters))
    return steps >= max(6, len(characters) / 2)


def words_of(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


def is_secret_name(name: str) -> bool:
    """Whether a variable, header, option or key of this name holds a secret."""
    words = re.sub(_HARMLESS_KEY, "", " ".join(words_of(name))).split()
    if not words or is_describing_name(name) or name == "PWD":
        return False
    if len(words) == 2 and re.fullmatch(_SWITCH_WORD, words[0]):
        return False
    has_word = any(re.fullmatch(_SECRET_WORD, word) for word in words)
    return has_word or bool(re.search(_SECRET_PHRASE, " ".join(words)))


def is_describing_name(name: str) -> bool:
    return any(re.fullmatch(_DESCRIBING_WORD, word) for word in words_of(name)[-1:])


def is_named_secret(name: str, value: str) -> bool:
    """A switch, a placeholder, a path or an address is no secret, whatever it is called."""
    value = without_scheme(value).strip()
    if not is_secret_name(name) or _is_setting(value, _is_password_name(name)):
        return False
    if re.fullmatch(_PLACE, value) or re.match(r"https?://", value):
        return holds_opaque_key(value)
    return True


def _is_password_name(name: str) -> bool:
    return words_of(name)[-1].endswith(("password", "passwd", "pass", "pwd", "pin"))


def _is_setting(value: str, is_password: bool) -> bool:
    """`123` is a count under many names, but a poor password is still a password."""
    is_number = value.isdigit() and len(value) > 1
    return bool(re.fullmatch(_SETTING, value)) and not (is_password and is_number)


def without_scheme(value: str) -> str:
    """The credential in `Bearer abc`."""
    scheme = re.match(_SCHEME, value)
    return value[scheme.end() :] if scheme else value


def shaped_secrets(text: str) -> Iterator[Span]:
    """Secrets that need no name: issued tokens, private keys, the password in an address."""
    for match in re.finditer(_ISSUED, text):
        yield Span(*match.span())
    for pattern in _CARRIERS:
        for match in re.finditer(pattern, text):
            if not _is_setting(match[1], is_password=True):
                yield Span(*match.span(1))


def assigned_secrets(text: str) -> Iterator[Assignment]:
    position = 0
    for named in re.finditer(_NAMED, text):
        if named.start() < position or not is_secret_name(named["name"]):
            continue
        if match := re.compile(_VALUE).match(text, named.end()):
            form, position = match.lastgroup or "bare", match.end()
            if is_named_secret(named["name"], match[form]):
                span = Span(*match.span(form))
                yield Assignment(named["name"], named["sign"], match[form], span, form != "bare")


def holds_opaque_key(text: str) -> bool:
    """Hex, a UUID, base64 or the like. A weak sign, since ids and commits look the same."""
    if any(len(set(uuid)) > 6 for uuid in re.findall(_UUID, text)):  # not 00000000-0000-...
        return True
    words = re.findall(r"[A-Za-z0-9]{20,}", text)
    return any(map(_is_noise, words)) or any(map(is_base64, re.findall(r"[\w+/-]{20,}", text)))


def is_base64(text: str) -> bool:
    """Its `/`, `-` and `_` are common in paths and names too, which have far fewer capitals."""
    if not re.fullmatch(r"[\w+/-]{20,}={0,2}", text):
        return False
    capitals, small = sum(map(str.isupper, text)), sum(map(str.islower, text))
    return min(capitals, small) >= len(text) / 5 and _has_short_pieces(text)


def _is_noise(word: str) -> bool:
    if re.fullmatch(r"[0-9a-f]+|[0-9A-F]+", word):
        return not word.isdigit()
    numbers = re.findall(r"\d+", word)
    return len(numbers) > 2 or (bool(numbers) and _has_short_pieces(word))


def _has_short_pieces(text: str) -> bool:
    """`getUserProfile2` falls into words and numbers. Noise falls into bits of two or three."""
    pieces = [*words_of(text), *re.findall(r"\d+", text)]
    return sum(map(len, pieces)) < 3.5 * len(pieces)
