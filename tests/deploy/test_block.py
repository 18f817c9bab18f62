"""The marker block: bytes outside it never change."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from aiwg_omp.deploy.entries.block import placement, split_block, with_block, without_block
from aiwg_omp.errors import AiwgError
from aiwg_omp.receipts.paths import END, START, block_of
from tests.support.deployments import CONTEXT, EFFORT

PIECES = [b"\n", b"\r\n", b"\r", b" ", b"text", b"\xef\xbb\xbf", b"\xff", b"<!--", START[:-1]]
FENCES = [b"```", b"~~~", b"\n", b"\r\n", b"text", b"\xef\xbb\xbf", b"\n```\n"]
texts = st.lists(st.sampled_from(PIECES), max_size=6).map(b"".join)
marked_texts = st.lists(st.sampled_from([*PIECES, START, END, b"\0"]), max_size=8).map(b"".join)
fuzz = settings(max_examples=100 * EFFORT, derandomize=True, deadline=None)
OLD, NEW = block_of(["old.md"]), block_of(["new.md", "more.md"])


@fuzz
@given(st.none() | texts)
@example(b"text\r")
def test_adding_updating_and_removing_gives_back_the_bytes(text):
    added = with_block(text, OLD)
    updated = with_block(added, NEW)
    assert added.startswith(text or b"")
    assert split_block(updated)[::2] == split_block(added)[::2]
    assert without_block(added, placement(text)) == text
    assert without_block(updated, placement(text)) == text


@fuzz
@given(texts, texts, texts)
def test_text_added_around_the_block_survives_its_removal(text, above, below):
    left = without_block(above + with_block(text, OLD) + below, placement(text))
    assert left.startswith(above + text)
    assert left.endswith(below)
    assert left[len(above + text) : len(left) - len(below)].strip(b"\r\n") == b""


@fuzz
@given(marked_texts)
def test_any_text_is_split_without_loss_or_refused(text):
    counts = (text.count(START), text.count(END))
    sound = counts == (0, 0) or (counts == (1, 1) and text.find(START) < text.find(END))
    if sound and b"\0" not in text:
        before, block, after = split_block(text)
        assert before + (block or b"") + after == text
        assert START not in before + after
    else:
        with pytest.raises(AiwgError):
            split_block(text)


@pytest.mark.parametrize("text", [b"first", b"first\n"])
def test_removal_never_joins_two_of_the_operators_lines(text):
    left = without_block(with_block(text, OLD) + b"last\n", placement(text))
    assert left == b"first\nlast\n"
    assert without_block(b"first" + OLD + b"\nlast\n", placement(text)) == b"first\nlast\n"


@fuzz
@given(st.lists(st.sampled_from(FENCES), max_size=6).map(b"".join))
@example(b"\xef\xbb\xbf```\ncode")
@example(b"mine\r\n```\r\ncode\r\n")
def test_a_new_block_never_lands_in_a_fence(text):
    added = with_block(text, OLD)
    assert split_block(added)[1].replace(b"\r", b"") == OLD
    assert without_block(added, placement(text)) == text


@pytest.mark.parametrize(
    "quoted",
    [
        f"```\n{OLD.decode()}\n```\n",
        f"~~~md\r\n{START.decode()}\r\n~~~\r\n",
        f"\ufeff````\n```\né {OLD.decode()}\n```\n````\n",
        f"Never closed:\n\n```\n{OLD.decode()}\n",
        f"Do not edit below `{START.decode()}`.\n",
    ],
)
def test_quoted_markers_are_the_operators_text(project, quoted):
    project.write({CONTEXT: quoted}).aiwg("deploy", "omp")
    assert b"@../AIWG.md" in split_block(project.read(CONTEXT).encode())[1]
    project.aiwg("status", "--strict")
    project.aiwg("remove", "omp")
    assert project.read(CONTEXT) == quoted


def test_the_block_takes_the_files_line_endings():
    assert b"\n" not in with_block(b"mine\r\n", OLD).replace(b"\r\n", b"")
