"""Pieces of a scripted conversation."""

from aiwg_omp.omp.rpc.client import ends_turn
from tests.support.mock_model import Reply, is_subagent

SYNCHRONOUS = {"async": {"enabled": False}}


def call(tool, /, **args):
    return Reply(tool=tool, args=args)


def bash(command):
    return call("bash", command=command)


def delegate():
    return call("task", context="A test.", tasks=[{"task": "Do as the script says."}])


def by_agent(parent, subagent):
    """A script with a list of replies for each agent."""
    replies = {False: iter(parent), True: iter([*subagent, call("yield", data={"done": True})])}
    return lambda request: next(replies[is_subagent(request)], Reply("done"))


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
    "sloppy": lambda path, _: {
        "input": f'<SM:EDIT path="{path}">\n<SM:FIND>\nold\n</SM:FIND>\n<SM:PUT>\nnew\n</SM:PUT>\n'
    },
}


def sloppy_with_headers(path, _):
    return {"input": f"*** SM:EDIT {path} all\n*** SM:FIND\nold\n*** SM:PUT\nnew\n"}


def edit_in(mode, omp):
    """A function of a path and its tag. It gives the arguments that turn `old` into `new`."""
    if mode == "sloppy" and version_of(omp) >= (18, 2, 7):
        return sloppy_with_headers
    return EDIT_MODES[mode]
