"""What the catalog knows of a resource from its own text."""

from typing import NamedTuple

# AIWG's and OMP's own text stays as it was written.
OWN_DIALECTS = ("aiwg", "omp")

# The forms in which a text names something else. A header names an "agent" or a "skill".
DELEGATION = "delegation"  # subagent_type="digger"
SLASH_COMMAND = "slash command"  # /kit:ship, /ship
QUALIFIED = "qualified name"  # crew:digger
SKILL_URL = "skill URL"  # skill://notes
RELATIVE_PATH = "relative path"  # ../notes/style.md, and the target of a link
SAMPLE_PATH = "path in a sample"  # the same in fenced code, where it is often only an example
SCRIPT_PATH = "script path"  # scripts/check.py
PLUGIN_PATH = "plugin path"  # ${CLAUDE_PLUGIN_ROOT}/scripts/check.py
ROOT_ALIAS = "root alias"  # the variable in ROOT="${CLAUDE_PLUGIN_ROOT}"
ALIAS_PATH = "alias path"  # $ROOT/scripts/check.py after that
ABOUT_PLUGINS = "about plugins"  # a word that shows a text to be about writing a plugin
DATA_PATH = "data path"  # ${CLAUDE_PLUGIN_DATA}
SKILL_PATH = "skill path"  # ${CLAUDE_SKILL_DIR}/check.py, {baseDir}/check.py
CLAUDE_PATH = "Claude path"  # ~/.claude/kit/steps.md, .claude/skills/notes/style.md
PATH_FORMS = (
    RELATIVE_PATH,
    SAMPLE_PATH,
    SCRIPT_PATH,
    PLUGIN_PATH,
    ROOT_ALIAS,
    ALIAS_PATH,
    ABOUT_PLUGINS,
    DATA_PATH,
    SKILL_PATH,
    CLAUDE_PATH,
)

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
