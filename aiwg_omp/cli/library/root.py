"""`root`, which the extension `aiwg-root.ts` calls."""

import os

import click

from aiwg_omp.cli.options import Common, common_options
from aiwg_omp.cli.output import say, say_json
from aiwg_omp.errors import AiwgError
from aiwg_omp.search.opening import covered_sources
from aiwg_omp.sources.aiwg_root import aiwg_root_of


@click.command("root")
@click.argument("path", default="")
@common_options(searches=True)
def root_command(common: Common, path: str) -> None:
    """Print the folder that $AIWG_ROOT stands for: of several, the first that has PATH.

    \b
    Example:
      aiwg root agentic/code/frameworks
    """
    roots = list(filter(None, map(aiwg_root_of, covered_sources(common.scope))))
    if not roots:
        raise AiwgError("no source here is an AIWG root", "`aiwg list sources` shows the sources")
    root = next((root for root in roots if os.path.exists(f"{root}/{path}")), roots[0])
    if common.as_json:
        say_json({"root": root})
    else:
        say(root)
