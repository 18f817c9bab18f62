"""A scripted OpenAI-compatible chat server on loopback, for running the real OMP in tests."""

from __future__ import annotations

import json
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]
USAGE = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}


@dataclass(frozen=True)
class Reply:
    """One model response: text, a call to `tool`, or an HTTP error, after `delay` seconds."""

    text: str = ""
    tool: str | None = None
    args: Json = field(default_factory=dict)
    delay: float = 0.0
    status: int = 200
    headers: Json = field(default_factory=dict)
    cut_off: bool = False  # at the token limit


class MockModel(ThreadingHTTPServer):
    """Use in a `with` block. `script` is replies in order, or a function of the request body."""

    def __init__(self, script: Iterable[Reply] | Callable[[Json], Reply]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests: list[Json] = []
        self.refused: list[str] = []
        self.closing = threading.Event()
        self._script = script if callable(script) else iter(script)
        self._lock = threading.Lock()

    def __enter__(self) -> MockModel:
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *exc: object) -> None:
        self.closing.set()
        self.shutdown()
        self.server_close()

    def answer(self, body: Json) -> tuple[int, Reply]:
        """Record a request; return its number and the scripted reply."""
        with self._lock:
            self.requests.append(body)
            if callable(self._script):
                return len(self.requests), self._script(body)
            # 400 rather than 500: OMP would retry a 5xx and the test would stall.
            return len(self.requests), next(self._script, Reply("script exhausted", status=400))


class _Handler(BaseHTTPRequestHandler):
    server: MockModel

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        number, reply = self.server.answer(body)
        if self.server.closing.wait(reply.delay):
            return
        if reply.status == 200:
            kind, text = "text/event-stream", _events(number, body["model"], reply)
        else:
            kind, text = "application/json", json.dumps({"error": {"message": reply.text}})
        self._send(reply.status, kind, text, reply.headers)

    def do_CONNECT(self) -> None:
        """Act as OMP's HTTPS proxy and refuse, so that its catalog refresh never leaves."""
        self.server.refused.append(self.path)
        self._send(403, "text/plain", "", {})

    def _send(self, status: int, kind: str, text: str, headers: Json) -> None:
        with suppress(ConnectionError):  # OMP cancelled the turn or was killed.
            self.send_response(status)
            self.send_header("Content-Type", kind)
            for name, value in headers.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass


def _events(number: int, model: str, reply: Reply) -> str:
    delta: Json = {"role": "assistant", "content": reply.text}
    if reply.tool:
        fn = {"name": reply.tool, "arguments": json.dumps(reply.args)}
        delta["tool_calls"] = [{"index": 0, "id": f"c{number}", "type": "function", "function": fn}]
    finish = "tool_calls" if reply.tool else "stop"
    if reply.cut_off:
        finish = "length"
    head = {"id": f"mock-{number}", "object": "chat.completion.chunk", "model": model}
    chunks = [
        {**head, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]},
        {**head, "choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": USAGE},
    ]
    return "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n"


def is_subagent(request: Json) -> bool:
    """Parent and subagent requests interleave. On OMP 18, only a subagent is offered `yield`."""
    offered = [tool["function"]["name"] for tool in request.get("tools", [])]
    return "yield" in offered or "assigned to you by the main agent" in str(request["messages"][0])


def tool_results(request: Json) -> list[str]:
    """What the model has been told about each of its tool calls so far, in order."""
    return [message["content"] for message in request["messages"] if message["role"] == "tool"]
