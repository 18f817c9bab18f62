"""Hold OMP to the model that was asked for."""

from contextlib import suppress

from aiwg_omp.omp.rpc.client import RpcClient
from aiwg_omp.omp.rpc.errors import CommandRefused
from aiwg_omp.runs.agent.frames import number_at
from aiwg_omp.runs.model import Ending, Json, State

THINKING_LEVELS = ("off", "minimal", "low", "medium", "high", "xhigh", "max", "persistent", "auto")


def model_asked_for(typed: str, setup: Json) -> str:
    """A role stands for the model that OMP's settings give it. Empty leaves the choice to OMP."""
    model, level = typed or "@default", ""
    for _ in range(len(setup["roles"])):  # a role may name another, but not in a circle
        if model.startswith("@"):
            role, colon, suffix = model[1:].partition(":")
            configured = setup["roles"].get(role) or f"@{role}"
            first = configured[0] if isinstance(configured, list) else configured
            model, level = str(first).split(",")[0].strip(), level or colon + suffix
    if typed in ("", "@default") and "/" not in model:
        return ""  # the default is at most a pattern, so what OMP makes of it is what was asked for
    return _without_level(model) + level if level else model


def _without_level(model: str) -> str:
    stem, _, level = model.rpartition(":")
    return stem if level in THINKING_LEVELS else model


def has_prices(model: object) -> bool:
    """OMP counts zero for a model whose prices it does not know."""
    return any(number_at(model, "cost", kind) for kind in ("input", "output"))


def name_of(model: object, key: str = "id") -> str:
    """Only the name: OMP's description of a model can hold request headers."""
    return f"{model.get('provider')}/{model.get(key)}" if isinstance(model, dict) else "no model"


def checked_state(client: RpcClient, asked: str) -> Json:
    """OMP takes a near miss for another model without a word."""
    state: Json = client.request("get_state") or {}
    actual = name_of(state.get("model"))
    names = {asked, _without_level(asked)}
    if "/" not in actual or (asked and names.isdisjoint((actual, actual.partition("/")[2]))):
        raise Ending(State.FAILED, f"asked for the model {asked or 'of OMP'}, but OMP has {actual}")
    return state


def ready_state(client: RpcClient, asked: str) -> Json:
    """OMP also starts with a model that it has no credentials for, but will not switch to one."""
    state = checked_state(client, asked)
    model = state["model"]
    try:
        client.request("set_model", provider=model["provider"], modelId=model["id"])
    except CommandRefused:
        cause = "OMP does not know it, or has no credentials for it"
        raise Ending(State.FAILED, f"the model {name_of(model)} is not ready: {cause}") from None
    if level := state.get("thinkingLevel"):  # the switch has reset it
        with suppress(CommandRefused):
            client.request("set_thinking_level", level=level)
    return state
