"""A client for `omp --mode rpc`, which speaks JSON lines on its standard streams."""

import json
import os
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from time import monotonic
from typing import Any, NoReturn, Self

from aiwg_omp.omp.rpc.errors import (
    CommandRefused,
    CutOffFrame,
    MalformedFrame,
    OmpError,
    OmpExited,
    OmpTimeout,
    OversizedFrame,
)
from aiwg_omp.omp.rpc.process import OmpProcess, find_omp

Frame = dict[str, Any]
# True or False for a confirmation, text for the other dialogs, None to dismiss any.
Answer = bool | str | None

READY_SECONDS = 30.0
REQUEST_SECONDS = 180.0
STOP_SECONDS = 10.0
# In force until OMP announces its own.
DEFAULT_FRAME_BYTES = 1024 * 1024
_FAILED_STOP_SECONDS = 2.0
_EXIT_CHECK_SECONDS = 0.25
_STRAY_OUTPUT = "an extension that prints to stdout can cause this; try `omp --no-extensions`"


def is_dialog(frame: Frame) -> bool:
    """Whether OMP waits for an answer to this frame."""
    asks = frame.get("method") in ("confirm", "select", "input", "editor")
    return frame["type"] == "extension_ui_request" and asks


def ends_turn(frame: Frame) -> bool:
    """On OMP 18, background jobs also cause an `agent_end`, after which the agent goes on."""
    if frame["type"] == "agent_end":
        return frame.get("isTerminal") is not False
    return frame["type"] == "prompt_result" and not frame.get("agentInvoked")


class RpcClient:
    """One OMP, started and ready. Use it in a `with` block, from one thread.

    Every error but CommandRefused stops OMP first, and is raised again by any later call.
    Dialogs are events, for the caller to `answer`. With `on_dialog` they are already answered,
    as they arrive, so that one cannot hold up a request; except those that `leaves_open` picks.
    """

    def __init__(
        self,
        args: Sequence[str] = (),
        *,
        cwd: str | os.PathLike[str],
        env: Mapping[str, str] = os.environ,
        ready_timeout: float = READY_SECONDS,
        on_dialog: Callable[[Frame], Answer] | None = None,
        leaves_open: Callable[[Frame], bool] = lambda _: False,
    ) -> None:
        self.binary = find_omp(env)
        self.max_frame_bytes = DEFAULT_FRAME_BYTES
        self._on_dialog = on_dialog
        self._leaves_open = leaves_open
        self._buffer = bytearray()
        self._events: deque[Frame] = deque()
        self._last_id = 0
        self._failure: OmpError | None = None
        self.process = OmpProcess([self.binary, "--mode", "rpc", *args], os.fspath(cwd), env)
        try:
            ready = self._await(lambda frame: frame["type"] == "ready", ready_timeout, "get ready")
            limit = ready.get("maxFrameBytes", DEFAULT_FRAME_BYTES)
            if type(limit) is not int or limit <= 0:
                raise self._teardown(
                    MalformedFrame, "announced no usable frame limit", "check its version"
                )
            self.max_frame_bytes = limit
        except BaseException:
            self.process.stop(0)
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def send(self, command: str, /, **fields: object) -> str:
        """Send a command without waiting. Its response will be an event with the returned id."""
        self._last_id += 1
        request_id = f"aiwg-{self._last_id}"
        self._write({**fields, "type": command, "id": request_id})
        return request_id

    def request(self, command: str, /, timeout: float = REQUEST_SECONDS, **fields: object) -> Any:
        """The `data` of the command's response. Frames that come first are kept as events.

        The response to `prompt` only acknowledges it: a refusal can follow, as an event.
        """
        request_id = self.send(command, **fields)

        def answers(frame: Frame) -> bool:
            # On OMP 18, the response to an unknown command has no id.
            anonymous = "id" not in frame and frame.get("command") == command
            return frame["type"] == "response" and (frame.get("id") == request_id or anonymous)

        response = self._await(answers, timeout, f"answer {command}")
        if not response.get("success"):
            raise CommandRefused(
                f"OMP refused {command}: {response.get('error')}",
                f"check the request against `{self.binary} --version`",
            )
        return response.get("data")

    @property
    def has_events(self) -> bool:
        """Whether frames came before the response to a request, and still wait to be taken."""
        return bool(self._events)

    def next_event(self, timeout: float) -> Frame | None:
        """The next frame that no request took, or None if there is none in time."""
        return self._events.popleft() if self._events else self._receive(monotonic() + timeout)

    def events(self, timeout: float) -> Iterator[Frame]:
        """Events for `timeout` seconds in all. Silence is no failure, so OMP keeps running."""
        deadline = monotonic() + timeout
        while (left := deadline - monotonic()) > 0 and (frame := self.next_event(left)):
            yield frame

    def answer(self, dialog: Frame, answer: Answer) -> None:
        key = "cancelled" if answer is None else "value" if isinstance(answer, str) else "confirmed"
        value = True if answer is None else answer
        self._write({"type": "extension_ui_response", "id": dialog.get("id"), key: value})

    def stop(self, grace: float = STOP_SECONDS) -> int:
        """Abort the turn, close stdin, and kill OMP after `grace` seconds. Returns its status."""
        if self._failure is None:
            self.send("abort")
            self._failure = OmpExited("OMP was stopped", "start it again")
        return self.process.stop(grace)

    def _write(self, frame: Frame) -> None:
        if self._failure:
            raise self._failure
        self.process.write(json.dumps(frame).encode() + b"\n")

    def _await(self, wanted: Callable[[Frame], bool], timeout: float, deed: str) -> Frame:
        deadline = monotonic() + timeout
        while frame := self._receive(deadline):
            if wanted(frame):
                return frame
            self._events.append(frame)
            if monotonic() > deadline:
                break
        hint = "an extension may be hanging; try `omp --no-extensions`"
        raise self._teardown(OmpTimeout, f"did not {deed} within {timeout:g} s", hint)

    def _receive(self, deadline: float) -> Frame | None:
        if (line := self._read_line(deadline)) is None:
            return None
        try:
            frame = json.loads(line)
        except (ValueError, RecursionError):
            frame = None
        if not isinstance(frame, dict) or not isinstance(frame.get("type"), str):
            raise self._teardown(
                MalformedFrame, "sent a line that is not an RPC frame", _STRAY_OUTPUT
            )
        if self._on_dialog and is_dialog(frame) and not self._leaves_open(frame):
            self.answer(frame, self._on_dialog(frame))
        return frame

    def _read_line(self, deadline: float) -> bytearray | None:
        if self._failure:
            raise self._failure
        # The limit counts the newline.
        while (end := self._buffer.find(b"\n", 0, self.max_frame_bytes)) < 0:
            if len(self._buffer) >= self.max_frame_bytes:
                size = f"sent a frame of more than {self.max_frame_bytes} bytes"
                raise self._teardown(OversizedFrame, size, _STRAY_OUTPUT)
            chunk = self.process.read(max(0, min(deadline - monotonic(), _EXIT_CHECK_SECONDS)))
            if chunk:
                self._buffer += chunk
            elif chunk is not None:
                self._fail_at_end()
            elif monotonic() >= deadline:
                return None
        line = self._buffer[:end]
        del self._buffer[: end + 1]
        return line

    def _fail_at_end(self) -> NoReturn:
        status = self.stop(_FAILED_STOP_SECONDS)
        ending = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
        hint = f"run `{self.binary}` in the project to see why"
        if self._buffer:
            raise self._teardown(CutOffFrame, f"{ending} in the middle of a frame", hint)
        raise self._teardown(OmpExited, ending, hint)

    def _teardown(self, kind: type[OmpError], what: str, hint: str) -> OmpError:
        self.stop(_FAILED_STOP_SECONDS)
        self._failure = kind(f"OMP {what}", hint, self.process.stderr)
        return self._failure
