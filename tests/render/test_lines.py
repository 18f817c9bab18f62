"""Searching only the marked lines finds what searching the whole text does."""

import re

import pytest

from aiwg_omp.system.lines import matches_on_lines

PATTERN = re.compile(r"^> (?:one|two)|(?<![\w>] )(?:one|two)\d(?!x)", re.MULTILINE)


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("", 0),
        ("one1", 1),
        ("two2,one1,one3\n", 3),
        ("none\n> two\n\none1x\nx > one\n> one", 2),
        ("a\r\ntwo2\r\nno one1\r\n", 1),
    ],
)
def test_each_match_comes_once_and_in_order(text, count):
    spans = [match.span() for match in matches_on_lines(PATTERN, text, "one", "two")]
    assert spans == [match.span() for match in PATTERN.finditer(text)]
    assert len(spans) == count
