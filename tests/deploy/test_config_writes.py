"""Any config, with any comments, keeps its sources and its comments through any write."""

import random

import pytest

from aiwg_omp.config.data import config_from
from aiwg_omp.config.model import SourceChoice, location_of
from aiwg_omp.config.reading import load_config
from aiwg_omp.config.writing import config_bytes
from aiwg_omp.errors import AiwgError
from aiwg_omp.omp.scope import project_scope
from aiwg_omp.system.cache import Cache
from tests.support.deployments import EFFORT
from tests.support.folders import skill

URL = "https://example.com/kit"
# Most of them have one address, and differ only in their folder or their plugin.
SOURCES = [
    *(SourceChoice(URL, path=path) for path in ("", "one", "two", "a#b")),
    *(SourceChoice(URL, entry={"name": name}) for name in ("ant", "bee")),
    SourceChoice("./local"),
]


def parsed(text):
    return config_from(load_config(text.encode(), "aiwg.yml"), "aiwg.yml")


def rewritten(project, text, config):
    scope = project_scope(project)
    return config_bytes(scope, text.encode(), parsed(text), config, Cache(scope.base)).decode()


def typed(noise, sources):
    """Each comment names the source that it is about, and its side."""
    dash = noise.choice(["", "  ", "    "])
    lines = ["# The top.", *noise.choice([[], ["---"], [""]]), "sources:  # All of them."]
    for source in sources:
        number, indent = SOURCES.index(source), f"{dash}  "

        def maybe(text):
            return [text] if noise.random() < 0.5 else []

        def beside(what, number=number):
            return "".join(maybe(f"  # {number} {what}"))

        lines += [*maybe(""), *maybe(f"{noise.choice(['', dash])}# {number} above")]
        lines.append(f"{dash}- source: {source.source}{beside('first')}")
        if source.path:
            lines += [*maybe(f"{indent}# {number} inner"), f'{indent}path: "{source.path}"']
        if source.entry:
            lines.append(f"{indent}entry: {{name: {source.entry['name']}}}{beside('entry')}")
        lines += maybe(f"{indent}allowHooks: true{beside('consent')}")
        lines += noise.choice(
            [
                [f"{indent}bundles: [a, b]{beside('list')}"],
                [f"{indent}bundles: [", f"{indent}  a,{beside('item')}", f"{indent}  b]"],
                [
                    f"{indent}bundles:",
                    f"{indent}- a{beside('item')}",
                    f"{indent}- b{beside('end')}",
                ],
            ]
        )
        lines += maybe(f"{indent}# {number} below")
    overrides = ["overrides:", "  agent/a:", "    description: |", "      # no comment", "      x"]
    return "\n".join([*lines, "# About overrides.", *overrides, "# The end.", ""])


def changed(noise, config):
    changes = [{}, {"bundles": ("b", "c")}, {"commit": "f" * 40}, {"allow_hooks": ("a",)}]
    staying = [each._replace(**noise.choice(changes)) for each in config.sources]
    staying = [each for each in staying if noise.random() < 0.8]
    known = set(map(location_of, config.sources))
    new = [each for each in SOURCES if location_of(each) not in known and noise.random() < 0.3]
    return config._replace(sources=(*staying, *new), exclude=noise.choice([(), ("x",)]))


@pytest.mark.parametrize("seed", range(3))
def test_every_source_and_comment_stays_with_its_own(project, seed):
    noise = random.Random(seed)
    for _ in range(40 * EFFORT):
        text = typed(noise, noise.sample(SOURCES, noise.randint(1, 5)))
        config = changed(noise, parsed(text))
        result = rewritten(project, text, config)
        assert parsed(result) == config, result

        lines = result.split("\n")
        starts = [n for n, line in enumerate(lines) if "- source: " in line]
        end = lines.index("# About overrides.")
        numbers = [list(map(location_of, SOURCES)).index(location_of(s)) for s in config.sources]
        assert (lines[0], lines[end + 1]) == ("# The top.", "overrides:")
        for comment in {line[line.index("# ") :] for line in text.split("\n") if "# " in line}:
            [place] = [n for n, line in enumerate(lines) if line.endswith(comment)]
            _, number, *side = comment.split()
            if number.isdigit() and int(number) in numbers:
                index = numbers.index(int(number))
                start, following = [*starts, end][index : index + 2]
                is_with_it = place == start - 1 if side == ["above"] else start <= place < following
                assert is_with_it, (comment, text, result)


def test_two_folders_of_one_repository_both_stay(project, library):
    library.write({"one/a/SKILL.md": skill("a"), "two/b/SKILL.md": skill("b")}).commit()
    project.aiwg("add", library.path.as_uri(), "--path", "one")
    project.write({".omp/aiwg.yml": project.read(".omp/aiwg.yml") + "# A note.\n"})
    project.aiwg("add", library.path.as_uri(), "--path", "two")
    project.aiwg("refresh")
    assert {"a", "b"} <= set(project.names(".agents/skills"))


def test_a_change_never_reaches_another_source_through_an_alias(project):
    text = "sources:\n- {source: ./a, bundles: &both [x]}\n- {source: ./b, bundles: *both}\n"
    first, second = parsed(text).sources
    config = parsed(text)._replace(sources=(first._replace(bundles=("y",)), second))
    with pytest.raises(AiwgError, match="would change another too"):
        rewritten(project, text, config)
