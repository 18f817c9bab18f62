"""The forms that a reference can have."""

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
