"""Stand-ins for other programs."""

import os
import sys


def python_program(path, code):
    """Returns what starts it. On Windows that is a batch file, as for a program from npm."""
    path.write_text(f"#!{sys.executable}\n{code}\n", encoding="utf-8")
    path.chmod(0o755)
    if os.name != "nt":
        return path
    batch = path.with_suffix(".cmd")
    batch.write_text(f'@"{sys.executable}" "{path}" %*\n')
    return batch
