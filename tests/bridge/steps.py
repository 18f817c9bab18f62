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
