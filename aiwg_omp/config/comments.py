"""Keep each comment of `aiwg.yml` beside its own entry while the file is rewritten.

ruamel ties a comment to the value above it, and would move or drop it with that value. So the
comments are lifted out first, each with the place that it is about, and put back afterwards.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from aiwg_omp.config.reading import yaml_library
from aiwg_omp.config.records import same_key

Path = tuple[str, ...]  # keys, and for the item of a list its value or its source's location


class Place(NamedTuple):
    """A key with its value, or an item of a list. Lines count from 0."""

    path: Path
    first: int
    last: int
    column: int


class Comment(NamedTuple):
    text: str  # a blank line is one too
    side: Literal["above", "beside", "below"]
    path: Path  # empty at the end of the file


class Layout(NamedTuple):
    places: list[Place]  # each before those within it
    text_ends: dict[int, int]  # by line, the column at which its last key or value ends


def lift_comments(text: str, sources: Sequence[str]) -> tuple[str, list[Comment]]:
    """`sources` has the location of each entry under `sources`, in their order."""
    places, text_ends = _layout_of(text, sources)
    kept, comments = [], []
    for number, line in enumerate(text.removesuffix("\n").split("\n")):
        start = text_ends.get(number, 0)
        comment = re.search(r"(?:^|[ \t]+)#.*", line[start:])
        content = line[: start + comment.start()] if comment else line
        is_own_line = number not in text_ends and content.strip() in ("", "---")
        if is_own_line:
            comments.append(_on_its_own_line(line, number, places))
            continue
        kept.append(content)
        if comment:
            starting = [place for place in places if place.first == number]
            around = [place for place in places if place.first < number <= place.last]
            path = starting[0].path if starting else around[-1].path if around else ()
            comments.append(Comment(comment[0], "beside", path))
    return "\n".join([*kept, ""]), comments


def _on_its_own_line(line: str, number: int, places: Sequence[Place]) -> Comment:
    """It is about what follows, unless it is indented further, as a last line of what precedes."""
    following = next((place for place in places if place.first > number), None)
    indent = len(line) - len(line.lstrip()) if line.strip() else 0
    if indent > (following.column if following else 0):
        ended = [place for place in places if place.last < number and place.column < indent]
        if ended:
            return Comment(line, "below", max(reversed(ended), key=lambda place: place.last).path)
    return Comment(line, "above", following.path if following else ())


def with_comments(text: str, comments: Sequence[Comment], sources: Sequence[str]) -> str:
    """No comment is lost: one whose place is gone moves to what held that, or to the end."""
    lines = text.removesuffix("\n").split("\n")
    places, text_ends = _layout_of(text, sources)
    by_path = {place.path: place for place in reversed(places)}
    above: dict[int, list[str]] = defaultdict(list)
    below: dict[int, list[str]] = defaultdict(list)
    taken = {number for number in text_ends if text_ends[number] > len(lines[number])}
    for comment, side, path in comments:
        place = by_path.get(path)
        while len(path) > 1 and path not in by_path:
            path = path[:-1]
        if place and side == "beside" and place.first not in taken:
            lines[place.first] += comment if comment[0].isspace() else f" {comment}"
            taken.add(place.first)
        elif place and side == "below":
            below[place.last].append(comment)
        elif place and side == "above":
            above[place.first].append(comment)
        elif path in by_path and (place or path != ("sources",)):
            if comment.strip():
                above[by_path[path].first].append(" " * by_path[path].column + comment.strip())
        elif comment.strip() or not path:
            above[len(lines)].append(comment.strip())
    joined = (each for n, line in enumerate(lines) for each in (*above[n], line, *below[n]))
    return "\n".join([*joined, *above[len(lines)], ""])


def _layout_of(text: str, sources: Sequence[str]) -> Layout:
    yaml = yaml_library()
    lines = text.split("\n")
    layout = Layout(places=[], text_ends={})

    def visit(node: Any, path: Path) -> int:
        """Returns its last line."""
        start, end = node.start_mark, node.end_mark
        if isinstance(node, yaml.ScalarNode):
            if not node.value and not node.style:  # a key with no value
                return -1
            # Within a value of several lines, `#` is text.
            layout.text_ends.update(dict.fromkeys(range(start.line, end.line), len(text)))
            if end.column:
                layout.text_ends[end.line] = max(end.column, layout.text_ends.get(end.line, 0))
            return int(end.line if end.column else end.line - 1)
        last = end.line if node.flow_style else -1
        for name, parts in _children(node, path, sources):
            index, first = len(layout.places), parts[0].start_mark.line
            layout.places.append(Place((*path, name), first, first, 0))
            its_last = max(first, *(visit(part, (*path, name)) for part in parts))
            before = lines[first][: parts[0].start_mark.column]
            column = len(before.removesuffix("- ") if len(parts) == 1 else before)
            layout.places[index] = Place((*path, name), first, its_last, column)
            last = max(last, its_last)
        return int(last)

    visit(yaml.YAML(typ="base", pure=True).compose(text), ())
    return layout


def _children(node: Any, path: Path, sources: Sequence[str]) -> Iterator[tuple[str, Sequence[Any]]]:
    """Each with its name in a path, and its nodes: a key and its value, or one item."""
    for index, child in enumerate(node.value):
        if isinstance(child, tuple):
            name = str(child[0].value)
            yield "sources" if not path and same_key(name, "sources") else name, child
        elif path == ("sources",) and index < len(sources):
            yield sources[index], [child]
        else:
            yield child.value if isinstance(child.value, str) else str(index), [child]
