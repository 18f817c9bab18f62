"""A config that 0.1.0 wrote has no `pinCheck`. Only the server can tell that `ref` was edited."""

import hashlib
import re

import pytest

from aiwg_omp.config.writing import SEAL
from tests.support.folders import agent

CONFIG, HELPER = ".omp/aiwg.yml", ".omp/agents/helper.md"


def as_first_released(project):
    rest = re.sub(r" +pinCheck: .*\n", "", project.read(CONFIG).partition("\n")[2])
    checksum = hashlib.sha256(rest.encode()).hexdigest()[-12:]
    return f"{SEAL.decode()}{checksum}\n{rest}"


@pytest.mark.parametrize(
    ("ref", "old", "new", "body"),
    [
        ("@v1", "ref: v1", "ref: v2", "New."),
        ("@dev", "", "", "Old."),
        ("@dev", "sources:", "# Ours.\nsources:", "Old."),
    ],
)
def test_the_pin_moves_if_the_ref_was_edited_and_only_then(project, library, ref, old, new, body):
    library.write({"agents/helper.md": agent("helper", body="Old.")}).commit()
    for arguments in (("tag", "v1"), ("branch", "dev")):
        library.git(*arguments)
    project.deploy(library.path.as_uri() + ref)
    library.write({"agents/helper.md": agent("helper", body="New.")}).commit()
    library.git("branch", "-f", "dev")
    library.git("tag", "v2")
    assert old in as_first_released(project)
    project.write({CONFIG: as_first_released(project).replace(old, new).replace("\n", "\r\n")})
    project.aiwg("refresh")
    assert body in project.read(HELPER)
    project.aiwg("update")
    assert "New." in project.read(HELPER)
