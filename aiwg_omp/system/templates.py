"""Files that we generate. A source's text never goes through here."""

import os
from importlib import import_module

# Not `importlib.resources`: importing it would take a tenth of a warm run.
TEMPLATES = import_module("aiwg_omp.templates").__path__[0]


def read_template(name: str) -> str:
    """Text mode gives LF line endings, whatever git checked out."""
    with open(os.path.join(TEMPLATES, name), encoding="utf-8") as file:
        return file.read()


def render_template(name: str, /, **values: object) -> str:
    """Render `templates/<name>.j2`."""
    import jinja2  # a warm run finds the result in the cache

    template: jinja2.Template = jinja2.Template(
        read_template(f"{name}.j2"),
        trim_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    )
    return template.render(values)
