"""What the catalog knows of a resource from its own text."""

from typing import NamedTuple

# AIWG's and OMP's own text stays as it was written.
OWN_DIALECTS = ("aiwg", "omp")

# The forms of a reference. A header names an "agent" or a "skill".
DELEGATION = "delegation"  # subagent_type="digger"
QUALIFIED = "qualified name"  # crew:digger
QUALIFIED_COMMAND = "qualified command"  # /kit:ship
SKILL_URL = "skill URL"  # skill://notes
LINK = "link"  # the target of a Markdown link
CLIMB = "path upwards"  # ../notes/style.md outside a link, where it may be a sample's
PLUGIN_PATH = "plugin path"  # ${CLAUDE_PLUGIN_ROOT}/scripts/check.py
SKILL_PATH = "skill path"  # ${CLAUDE_SKILL_DIR}/check.py, {baseDir}/check.py
CLAUDE_PATH = "Claude path"  # ~/.claude/kit/steps.md, .claude/skills/notes/style.md
# These are never rewritten. A closing line says what they mean here.
BARE_PATH = "bare path"  # guides/maps.md
BARE_COMMAND = "bare command"  # /ship
NAMED_VARIABLE = "named variable"  # ${CLAUDE_PLUGIN_ROOT} with no path, in prose
PATH_FORMS = (LINK, CLIMB, PLUGIN_PATH, SKILL_PATH, CLAUDE_PATH, BARE_PATH, NAMED_VARIABLE)

Mentions = tuple[tuple[str, str], ...]  # each a form, and the name or path as it was typed


class Facts(NamedTuple):
    """Plain data only, so that the cache can hold it."""

    name: str
    declared_name: str = ""  # `name` in its header, which may be unfit for a file
    description: str = ""
    kernel: bool = False  # a skill that is always deployed and listed
    user_only: bool = False  # a skill that only a person may start
    hides_itself: bool = False  # OMP does not list it, whatever we choose
    unpublished: bool = False  # its author marked it as internal, a draft or deprecated
    command_hint: str | None = None  # the arguments of an AIWG skill that answers to `/NAME`
    is_core: bool = False  # an AIWG rule of which only the digest is to be always on
    model_words: tuple[str, ...] = ()  # the models and roles that it asks for, in lower case
    mentions: Mentions = ()
    hooks: str = ""  # those in an agent's or a skill's header, as JSON
    fault: str = ""  # why nothing but the name is known
