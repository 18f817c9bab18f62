"""Prompts are templates: a kind of Handlebars on OMP 18, and a subset of Jinja on OMP 19.

Each form here means the same to both, so that one deployed prompt serves a whole team.
"""

import re

# Unlike `$ARGUMENTS`, this keeps braces that the user types.
ALL_ARGUMENTS = "{{ARGUMENTS}}"
NOTHING = "{{_}}"  # an undefined name; it splits what OMP would otherwise read as one

_ACTIVE = re.compile(r"\$(?=\d|@|ARGUMENTS)|<(?=!--)|\{+")
# After a lone brace, these open a tag, or become an escape that starts with a brace.
_AFTER_AN_OPENING = ("%", "#", "$", "<!--")

# The parts of Jinja that OMP 19 has, as jinja2 calls them.
_JINJA_SUBSET = frozenset(
    {"Output", "TemplateData", "If", "For", "Assign", "AssignBlock", "FilterBlock", "Block"}
    | {"Name", "Const", "List", "Tuple", "Dict", "Pair", "Getattr", "Getitem", "Filter", "Test"}
    | {"CondExpr", "Compare", "Operand", "And", "Or", "Not", "Add", "Sub", "Neg", "Concat"}
)
# What OMP adds to Jinja, each with a form of Jinja's that can stand in the same places.
_ADDITIONS = {
    r"\?\?": " or ",
    r"(\{%-?\s*for\b[^%]*?)\bsep\b": r"\1 or ",
    r"(\{%-?\s*)slot\b": r"\1set _ = ",
}


def escaped(text: str) -> str:
    """A template that gives exactly `text`."""

    def escape(match: re.Match[str]) -> str:
        token = match[0]
        is_last = match.end() == len(text)  # a placeholder may follow
        if token == "{" and not (is_last or text.startswith(_AFTER_AN_OPENING, match.end())):
            return token
        # To Handlebars this calls the helper `default`. To Jinja, that name is undefined.
        return f'{{{{default or "{token}"}}}}'

    return _ACTIVE.sub(escape, text)


def template_fault(body: str) -> str:
    """The line at which OMP 19 fails to read this template. Empty if it can.

    Only the syntax is checked: a filter that OMP lacks is found by the doctor, which asks OMP.
    """
    if not re.search(r"\{[{%#]", body.replace(ALL_ARGUMENTS, "")):
        return ""
    from jinja2 import Environment, TemplateSyntaxError, nodes  # few prompts need it

    jinja = body
    for addition, stand_in in _ADDITIONS.items():
        jinja = re.sub(addition, stand_in, jinja)
    try:
        # This only parses. jinja2 overlooks a comment that opens at the very end.
        parts = Environment().parse(f"{jinja} ").find_all(nodes.Node)
        lines = [part.lineno for part in parts if type(part).__name__ not in _JINJA_SUBSET]
    except TemplateSyntaxError as error:
        lines = [error.lineno]
    except RecursionError:
        lines = [1]
    if not lines:
        return ""
    # A tag that never closes is noticed further down.
    opened = [line for line in body.split("\n")[: lines[0]] if re.search(r"\{[{%#]", line)]
    return (opened[-1] if opened else body).strip()[:60]
