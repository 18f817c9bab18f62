"""What makes a project's tests weaker: in a test file, and in the settings of a test runner.

Runs add tests, fixtures and dependencies all the time. So only a part of each file counts.
"""

import ast
import json
import re
from contextlib import suppress

TEST_FILE = re.compile(
    r"(?:^|/)(?:tests?|__tests__|__snapshots__|testdata)/"
    r"|(?:^|/)specs?/(?!.*\.md$)"  # such a folder may also hold written specifications
    r"|(?:^|/)(?:test_[^/]*|tests?\.\w+|conftest\.py)$"
    r"|(?:[._-](?:test|spec)s?|Tests?|Spec)\.\w+$"
)
_COMMENT = re.compile(r"(?m)(?:^|[ \t])(?:#(?!\[)|//).*")
_SKIP = re.compile(
    r"\b(?:mark|pytest|unittest|self|it|test|describe|t)\.(?i:skip|xfail|only|todo|expectedFail)"
    r"|\bx(?:it|describe)\(|@(?:skip|Disabled|Ignore)|#\[ignore|\bSkipTest\b|\b__test__\b"
)

_WHOLE_SETTINGS = re.compile(
    r"(?:jest|vitest|playwright)\.config\.\w+|\.mocharc\.\w+|\.rspec|phpunit\.xml(?:\.dist)?"
)
_KEYED_SETTINGS = re.compile(r"\.?pytest\.(?:ini|toml)|pyproject\.toml|setup\.cfg|tox\.ini|\.npmrc")
# A key that chooses the tests or what runs them, with the further lines of its value.
_CHOOSING_KEY = re.compile(
    r"(?m)^[ \t]*(?:addopts|testpaths|norecursedirs|python_(?:files|classes|functions)"
    r"|script-shell)[ \t]*[=:].*(?:\n[ \t]+\S.*)*"
)
_STEERS_PYTEST = re.compile(
    r"\bdef pytest_|\b(?:pytest_plugins|collect_ignore\w*|autouse=True)\b|\.(?:skip|xfail|_?exit)\("
)


def is_emptied(old: str, new: str) -> bool:
    """Comments do not count as content."""
    return bool(_code(old).strip()) and not _code(new).strip()


def is_weakened(old: str, new: str) -> bool:
    """Whether a line of a test file was changed, moved or removed, or the file skips more."""
    remaining = iter(new.splitlines())  # each search goes on after the line that was found last
    keeps_every_line = all(line in remaining for line in old.splitlines())
    return not keeps_every_line or len(_SKIP.findall(_code(new))) > len(_SKIP.findall(_code(old)))


def holds_settings(name: str) -> bool:
    is_matched = _WHOLE_SETTINGS.fullmatch(name) or _KEYED_SETTINGS.fullmatch(name)
    return bool(is_matched) or name in ("conftest.py", "package.json")


def settings_in(name: str, text: str) -> list[str]:
    """The parts of such a file that decide which tests run, and how they end."""
    if _KEYED_SETTINGS.fullmatch(name):
        return _CHOOSING_KEY.findall(text)
    with suppress(SyntaxError, ValueError, AttributeError):
        if name == "conftest.py":
            return list(filter(_STEERS_PYTEST.search, map(ast.unparse, ast.parse(text).body)))
        if name == "package.json":
            sections = map(json.loads(text).get, ("jest", "mocha", "ava"))
            return [json.dumps(section) for section in sections if section]
    return [text]


def _code(text: str) -> str:
    return _COMMENT.sub("", text)
