"""The prompt that fetches a skill and passes the user's arguments on to it."""

import shlex

from aiwg_omp.omp.templates import ALL_ARGUMENTS, escaped
from aiwg_omp.render.job import Shortcut
from aiwg_omp.render.text import with_header


def render_shortcut(shortcut: Shortcut) -> str:
    if shortcut.deployed_name:
        fetch = f"Read `skill://{shortcut.deployed_name}`"
    else:
        # AIWG's own program may hold the name `aiwg`.
        fetch = f"Run `aiwg-omp show skill {shlex.quote(shortcut.skill_id)}` with bash"
    # OMP leaves out the middle of an output over 50 KB, and some skills are longer.
    request = (
        f"{fetch} to get a skill's instructions. If the output leaves lines out, read those too. "
        "Then follow the instructions.\n"
        "The user's arguments for the skill, if there are any, are below.\n\n"
    )
    fields = {"description": shortcut.description, "argument-hint": shortcut.hint or None}
    return with_header(fields, escaped(request) + ALL_ARGUMENTS)
