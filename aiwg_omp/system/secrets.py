"""What looks like a secret: by the name that it is given, or by its own shape.

The patterns are slow to compile, so they stay text until a run needs them.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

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

_ISSUED = (
    r"\b(?:[sr]k|gh[pousr]|github_pat|glpat|xox[a-z]|xapp|hf|gsk|xai|npm|pypi|ntn|lin_api|sbp|tvly"
    r"|whsec|shpat|dop_v1|figd|pplx)[-_](?=[\w*-]{0,200}[\dA-Z*])"
    r"(?=[\w*-]{0,200}[A-Za-z\d*]{10})[\w*-]{12,}"
    r"|\bA[KS]IA[0-9A-Z]{16}|\bAIza[\w-]{30,}|\beyJ[\w-]{8,200}\.[\w.-]+|\bSG\.[\w-]{16,64}\.[\w-]+"
    r"|(?s:-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|\Z))"
)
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
        return holds_random_word(value)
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


def holds_issued_token(text: str) -> bool:
    """Whether `text` has a key in the form that a well-known service gives out."""
    return any(len(token) >= 20 for token in re.findall(_ISSUED, text))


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


def holds_random_word(text: str) -> bool:
    """A weak sign, since ids look the same. A commit or a SHA-256 is too common to count."""
    return any(map(_is_random, re.findall(r"[A-Za-z0-9]{20,}", text)))


def _is_random(word: str) -> bool:
    if re.fullmatch(r"[0-9a-f]+", word):
        return len(word) not in (40, 64) and not word.isdigit()
    sorts = [(letter.isdigit(), letter.isupper()) for letter in word]
    changes = sum(left != right for left, right in pairwise(sorts))
    return changes > 0.4 * len(word) and any(map(str.isdigit, word))
