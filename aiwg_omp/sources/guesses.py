"""People type a source where a bundle or a provider belongs. These give them the right command."""

import os
import shlex

from aiwg_omp.sources.addresses import without_credentials


def looks_like_a_source(word: str) -> bool:
    return any(sign in word for sign in ("/", ":", os.sep)) or os.path.isdir(word)


def add_command_for(*words: str) -> str:
    return without_credentials(shlex.join(["aiwg", "add", *words]))
