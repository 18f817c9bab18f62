"""In the real OMP, with the source gone, a plugin's file is read and its script runs."""

import json
import re
import shutil

import pytest

from tests.bridge.steps import bash, call
from tests.support.deployments import clone
from tests.support.mock_model import Reply, tool_results

COMMAND = """Follow @~/.claude/flows/first.md
Then READ ${CLAUDE_PLUGIN_ROOT}/flows/second.md and run:
```bash
"${CLAUDE_PLUGIN_ROOT}/scripts/count.sh"
```
"""


def obedient(request):
    """The model uses the paths just as the prompt spells them."""
    text = json.dumps(request["messages"]).encode().decode("unicode_escape")
    steps = [
        call("read", path=re.search(r"READ (\S+second\.md)", text)[1]),
        bash(re.search(r'"\S+count\.sh"', text)[0]),
        Reply("done"),
    ]
    return steps[len(tool_results(request))]


@pytest.mark.parametrize("scope", ["project", "user"])
def test_a_referred_file_is_read_and_a_referred_script_runs(omp, project, library, tmp_path, scope):
    library.write(
        {
            "commands/go.md": COMMAND,
            "flows/first.md": "Wade in.\n",
            "flows/second.md": "Stand still.\n",
            "scripts/count.sh": '#!/bin/sh\n. "$(dirname "$0")/../lib/birds.sh"\necho $N herons\n',
            "lib/birds.sh": "N=7\n",
        }
    )
    (library.path / "scripts/count.sh").chmod(0o755)
    project.git("init")
    project.aiwg("add", library, "--scope", scope)
    project.git("add", "-A")
    project.git("commit", "--allow-empty", "-m", "Add the library")
    shutil.rmtree(library.path)

    run = omp.run(clone(project, tmp_path / "clone"), "/go", obedient)
    assert "Wade in." in json.dumps(run.requests[0]["messages"])
    read, ran = run.tool_results
    assert ("Stand still." in read, "7 herons" in ran) == (True, True)
