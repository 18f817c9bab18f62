"""Build the package as a user's installer would, and install it away from the checkout."""

import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PACKAGED = ("aiwg_omp", "templates", "pyproject.toml", "README.md", "LICENSE")


def install_wheel(folder):
    """Returns the `bin` folder of a new environment that holds only the wheel and its needs."""
    source, environment = folder / "source", folder / "environment"
    source.mkdir(parents=True)
    for name in PACKAGED:  # a copy, so that no stale build folder can fill a gap
        copy = shutil.copytree if (ROOT / name).is_dir() else shutil.copy
        copy(ROOT / name, source / name)
    _run(sys.executable, "-m", "build", "--outdir", folder, source)  # the wheel is of the sdist
    _run(sys.executable, "-m", "venv", "--without-pip", environment)
    python = environment / "bin" / "python"
    _run(sys.executable, "-m", "pip", "--python", python, "install", *folder.glob("*.whl"))
    shutil.rmtree(source)
    return environment / "bin"


def _run(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
