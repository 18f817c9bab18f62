"""Files that we generate. A source's text never goes through here."""

import os
from importlib import import_module

# The package's own path, because importing importlib.resources costs a fifth of a no-op refresh.
TEMPLATES: str = import_module("aiwg_omp.templates").__path__[0]


def render_template(name: str, /, **values: object) -> str:
    """Render `templates/<name>.j2`."""
    import jinja2

    with open(os.path.join(TEMPLATES, f"{name}.j2"), encoding="utf-8") as file:
        template: jinja2.Template = jinja2.Template(
            file.read(),
            trim_blocks=True,
            keep_trailing_newline=True,
            undefined=jinja2.StrictUndefined,
        )
    return template.render(values)
