"""Whether a skill's scripts climb out of its folder. It is all that we ask of a script's text."""

import posixpath
import re

from aiwg_omp.config.model import OWN
from aiwg_omp.omp.kinds import SKILL
from aiwg_omp.sources.catalog import Card, Catalog
from aiwg_omp.sources.conventions import stays_behind
from aiwg_omp.sources.files import SourceFile, is_script
from aiwg_omp.system.files import read_bytes

# One expression that goes upwards, in a shell, in JavaScript or in Python. Each pattern here
# starts with fixed text, which is several times quicker to search for.
_STEPS = re.compile(
    rb"""\.\.(?:(?:/|['"] ?[,/] ?['"])\.\.)+|\.parent\b(?:\.parent\b)+|\.parents\[(\d)\]"""
)
_NESTED = re.compile(rb"""dirname(?:[ ("$]+(?:[\w.]+\.)?dirname)+""")
_STARTS_AT_THE_FILE = re.compile(rb"__file__|__filename|\$\{?0\b|BASH_SOURCE")


def climbs_out(card: Card, catalog: Catalog) -> bool:
    """Whether this is a skill whose scripts need the plugin around them."""
    has_surroundings = card.folder not in (None, card.owner.bundle.root)
    is_foreign = card.kind is SKILL and not card.has_own_text and card.id.source != OWN
    scripts = card.resource.support if is_foreign and has_surroundings else ()
    height = max((_height(file, catalog) - inner.count("/") for inner, file in scripts), default=0)
    # One step out of it are the other skills, which lie beside it when deployed too.
    return height > 1 or (height == 1 and _has_other_neighbours(card, catalog))


def _height(file: SourceFile, catalog: Catalog) -> int:
    if not is_script(file) or file.path.rpartition("/")[2].startswith("test_"):
        return 0
    try:
        key = file.version and ("climbs", file.version)
        return catalog.cache.get(key, lambda: steps_up(read_bytes(file.location)))
    except OSError:  # its copy names the fault
        return 0


def _has_other_neighbours(skill: Card, catalog: Catalog) -> bool:
    """Whether the folder of its skills holds anything else, such as shared code."""
    source, above = skill.owner.source, posixpath.dirname(skill.folder or "")
    resources = (each for bundle in source.bundles for each in bundle.resources)
    skills = {posixpath.dirname(each.file.path) for each in resources if each.kind == SKILL.name}
    names = catalog.tree(source).list(above)
    return any(
        posixpath.join(above, name) not in skills for name in names if not stays_behind(name)
    )


def steps_up(script: bytes) -> int:
    """In its longest expression."""
    most = int(re.search(rb"""\.\.(?<=[/'"]\.\.)[/'"]""", script) is not None)
    for match in (*_STEPS.finditer(script), *_NESTED.finditer(script)):
        if match.lastindex:
            steps = int(match[1]) + 1
        else:
            steps = len(re.findall(rb"\.\.|\.parent|dirname", match[0]))
        line = script[script.rfind(b"\n", 0, match.start()) + 1 : match.end() + 80].split(b"\n")[0]
        # The first step from a file only leads to its folder.
        if not match[0].startswith(b"..") and _STARTS_AT_THE_FILE.search(line):
            steps -= 1
        most = max(most, steps)
    return most
