"""Pieces of a scripted conversation."""

import json
import shlex

from aiwg_omp.omp.rpc.client import ends_turn
from tests.support.mock_model import Reply, is_subagent

# For OMP 18. On 19 a subagent always runs in the background, and its result wakes the parent.
SYNCHRONOUS = {"async": {"enabled": False}}


def call(tool, /, **args):
    return Reply(tool=tool, args=args)


def bash(command):
    return call("bash", command=command)


def optional_tool(omp, tool, /, **args):
    """A call of a tool that OMP does not list: a command on 19, and a write to `xd://` on 18."""
    if omp.major >= 19:
        return bash(f"{tool} -j {shlex.quote(json.dumps(args))}")
    return call("write", path=f"xd://{tool}", content=json.dumps(args))


def delegate():
    return call("task", context="A test.", tasks=[{"task": "Do as the script says."}])


def finish(request, text="done"):
    """A subagent's last reply."""
    offered = [tool["function"]["name"] for tool in request["tools"]]
    return call("yield", data={"said": text}) if "yield" in offered else Reply(text)


def by_agent(parent, subagent):
    """A script with a list of replies for each agent."""
    replies = {False: iter(parent), True: iter(subagent)}

    def script(request):
        last = finish(request) if is_subagent(request) else Reply("done")
        return next(replies[is_subagent(request)], last)

    return script


def until(client, wanted):
    """The frames up to and including the first one that is `wanted`."""
    frames = []
    for frame in client.events(60):
        frames.append(frame)
        if wanted(frame):
            return frames
    raise AssertionError(f"still waiting after {frames[-3:]}")


def turn(client, message="go"):
    client.request("prompt", message=message)
    return until(client, ends_turn)


def cell(code, language="py"):
    return ("eval", {"language": language, "code": code})


def version_of(omp):
    return tuple(map(int, omp.version.split(".")))


def hashline(path, tag):
    return {"input": f"[{path}#{tag}]\nPUT 1.=1:\n+new\n"}


EDIT_MODES = {
    "hashline": hashline,
    "replace": lambda path, _: {"path": path, "old_string": "old", "new_string": "new"},
    "patch": lambda path, _: {"path": path, "edits": [{"op": "update", "diff": "@@\n-old\n+new"}]},
    "apply_patch": lambda path, _: {
        "input": f"*** Begin Patch\n*** Update File: {path}\n@@\n-old\n+new\n*** End Patch\n"
    },
    "sloppy": lambda path, _: {"input": f"@@:open {path}\n@@:find\nold\n@@:rep\nnew\n"},
}


def sloppy_with_tags(path, _):
    body = "<SM:FIND>\nold\n</SM:FIND>\n<SM:PUT>\nnew\n</SM:PUT>\n"
    return {"input": f'<SM:EDIT path="{path}">\n{body}'}


def edit_in(mode, omp):
    """A function of a path and its tag. It gives the arguments that turn `old` into `new`."""
    return sloppy_with_tags if (mode, omp.major) == ("sloppy", 18) else EDIT_MODES[mode]
