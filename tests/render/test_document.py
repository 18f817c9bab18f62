import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aiwg_omp.errors import Unreadable
from aiwg_omp.markdown.document import parse_document
from aiwg_omp.markdown.summary import description_of
from aiwg_omp.render.job import Job
from aiwg_omp.render.tools import tool_limits
from tests.support.dialects import dialect_named

JOB = Job("agent", dialect_named("claude"), "a.md", "a", "a")


def read(header, kind="agent"):
    return parse_document(f"---\n{header}\n---\nBody\n".encode(), kind)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("description: Use when: tests fail", "Use when: tests fail"),
        ("description: [draft] Reviews [x]", "[draft] Reviews [x]"),
        ("description: [draft]", "[draft]"),
        ('description: "Say "hi" twice"', 'Say "hi" twice'),
        ("description: 'It's fine'", "It's fine"),
        ("description: Fixes #12 and #13", "Fixes #12 and #13"),
        ("description: Fixes it # a comment", "Fixes it"),
        ("description: 1.50", "1.50"),
        ("description: no", "no"),
        ("description: true", "true"),
        ("description: `code` first", "`code` first"),
        ("description: @team owns it", "@team owns it"),
        ("description: **Bold** start", "**Bold** start"),
        ("description:No space", "No space"),
        ('description: "\\ud83d\\ude00 smile"', "😀 smile"),
        ("description: >\n\tTabbed\n\ttext", "Tabbed text"),
        ("description: First: line\n  second line", "First: line second line"),
        (
            "description: Use it:\n\n<example>\nuser: hi\n</example>\ncolor: red",
            "Use it: <example> user: hi </example>",
        ),
        ("name: é😀\ndescription: Fixes #12", "Fixes #12"),
    ],
)
def test_a_description_keeps_its_text(line, expected):
    assert read(line).string("description") == expected


def test_a_broken_line_leaves_block_lists_and_block_scalars_whole():
    document = read("hint: [a] [b]\ndescription: |\n  one\n  two\ntools:\n  - Read\n  - Grep")
    assert document.get("description") == "one\ntwo\n"
    assert document.get("tools") == ["Read", "Grep"]
    assert document.header.repaired_line == 2


@pytest.mark.parametrize(
    "header",
    [
        "description: a: b\ntools:\n  - Read\n  - Grep",
        'description: "never closed\ntools: Read, Grep',
        "description: 'closed too late\ntools: Read, Grep\nmodel: opus'",
        "description: x\n  tools: Read, Grep",
        "description: x\ntools:Read, Grep",
        "description: x\ntools: [Read, Grep",
        'description: x\ntools: ["Read", "Grep"',
        "description: x\ntools:\n\t- Read\n\t- Grep",
        "description: x\ntools:\n- Read\n  - Grep",
        "description: x\ntools: Read, Grep\nthen write with bash",
        "description: x\nTools: Read, Grep",
        "description: x\nallowed_tools: Read Grep",
        "description: x\nAllowed Tools: Read; Grep",
        "  description: x\n  tools: Read, Grep",
        "description: x\n\u200btools\xa0: Read,\xa0Grep",
        "description: x\ntools:\xa0Read,\xa0Grep",
        "description: >\n  Does things\n tools: Read, Grep",
        "description: A\n<example>\nuser: hi\ntools: Read, Grep",
        "shared: &t [Read, Grep]\ntools: *t",
    ],
)
def test_a_broken_line_never_costs_an_agent_its_tool_limits(header):
    assert tool_limits(read(header), JOB, []).tools == ["read", "grep"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            b"---\nname: a\ntools: Read\n\nBody",
            "line 1: the header that starts here has no closing",
        ),
        (b"---\nname: a\ntools = Read\n---\n", "line 3: this looks like a tool limit"),
        (b"# Title\n---\nname: a\ntools: Read\n---\n", "line 4: a tool limit stands outside"),
        (b"name: a\ntools: Read\n---\n", "line 2: a tool limit stands outside"),
        (b"---\nname: a\n---\ntools: Read\n---\n", "line 4: a tool limit stands outside"),
        (b"---\n<<<<<<< HEAD\ntools: Read\n=======\n---\n", "line 2: the header holds a merge"),
        (b"---\nname: a\n\nBody text.\n\n---\nMore\n", "line 1: .* no closing"),
        (b"---\ndescription: a\n\n# Title\n\nBody\n---\nMore\n", "line 1: .* no closing"),
        (b"---\nname: a\n---\n\nx\ntools: Read\n---\n", "line 6: a tool limit stands outside"),
        (b"---\nname: a\n\x1b[1mtools: Read\n---\n", "line 3: this looks like a tool limit"),
        (b"\n", "line 1: the file is empty"),
        (b"---\nname: a\n---\ncaf\xe9\n", "line 4: not UTF-8"),
        ("---\nname: a\n---\n".encode("utf-16-le"), "line 1: holds NUL bytes"),
    ],
)
def test_what_is_beyond_recovery_names_its_line(content, message):
    with pytest.raises(Unreadable, match=message):
        parse_document(content, "agent")


def test_an_alias_bomb_and_deep_nesting_are_refused():
    levels = [f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]" for n in range(1, 30)]
    for header in ("\n".join(["l0: &l0 [x]", *levels]), "a: &a [*a]", "a: " + "[" * 100_000):
        with pytest.raises(Unreadable, match=r"expand too far|nests too many"):
            read(header)


def test_text_between_horizontal_rules_is_body():
    text = "---\nAlways be brief.\n---\nMore.\n"
    assert parse_document(text.encode(), "rule").body == text


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            "# Tokens\n\n**Level**: HIGH\n\n## Why\n\nNever log a token, e.g. in a URL. Ever.\n",
            "Tokens: Never log a token, e.g. in a URL.",
        ),
        ("<!-- note -->\n```\ncode\n```\n\n- Use [tabs](x.md) only\n", "Use tabs only"),
        ("# Only a title\n", "Only a title"),
        ("```\ncode\n```\n", "my rule"),
    ],
)
def test_a_missing_description_is_derived_from_the_text(body, expected):
    assert description_of(parse_document(body.encode(), "rule"), "my-rule") == expected


FRAGMENTS = [*"\"'[]{}:#|>&*!-?,%@`\t\\ \n", "\n  ", ": ", "a", "key", "\nkey: ", "\n- ", "é"]
noise = st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join)
LIMITS = ["tools: Read, Grep", "tools:\n  - Read\n  - Grep", "allowed-tools: [Read, Grep]"]


@settings(derandomize=True, deadline=None)
@given(noise, st.sampled_from(LIMITS), noise)
def test_no_noise_around_a_tool_list_widens_it(before, limit, after):
    try:
        document = read(f"description: {before}\n{limit}\nother: {after}")
    except Unreadable:
        return
    tools = tool_limits(document, JOB, []).tools
    assert tools is not None
    assert set(tools) <= {"read", "grep"}
