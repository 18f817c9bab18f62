"""Where the operator's version of a file goes before we replace it."""

import os

from aiwg_omp.system.files import data_folder, digest


def saved_copy_path(project: str, path: str, content: bytes) -> str:
    folder = f"{os.path.basename(project)}-{digest(content)[-12:]}"
    return os.path.join(data_folder(), "saved", folder, os.path.basename(path))
