"""A stand-in for OMP that misbehaves in the way that FAULT names, for the first TIMES prompts."""

import json
import os
import subprocess
import sys
from pathlib import Path

MODEL = {"provider": "fake", "id": "one"}


def send(**frame):
    print(json.dumps(frame), flush=True)


def answer(text="STATUS: done", model="one", final=True):
    message = {"role": "assistant", "provider": "fake", "model": model, "stopReason": "stop"}
    send(type="message_end", message=message | {"content": [{"type": "text", "text": text}]})
    send(type="agent_end", isTerminal=final)


def misbehave(fault, number):
    if fault == "malformed":
        print("not json", flush=True)
    elif fault == "oversized":
        send(type="noise", text="x" * 300_000)
    elif fault == "cut-off":
        print('{"type": "agent_e', end="", flush=True)
        sys.exit(1)
    elif fault == "other model":
        answer(model="two")
    elif fault == "long reply":
        answer("é" * 40_000 + "\x1b[2J\nSTATUS: done")
    elif fault == "script":
        commands = json.loads(Path(os.environ["HOME"], "script").read_text())
        subprocess.run(commands[number - 1], shell=True, check=True, stdout=subprocess.DEVNULL)
        answer("STATUS: done" if number == len(commands) else "STATUS: continue")
    elif fault == "question":
        call = "command: " + "git push origin a-branch-with-a-long-name; " * 5 + "\n\nAsking."
        send(
            type="extension_ui_request", id="q", method="confirm", title="AIWG guard:", message=call
        )
    elif fault == "idle":
        answer(final=False)
    elif fault == "dialog":
        send(type="extension_ui_request", id="d", method="input", title="Your name?")
        assert json.loads(sys.stdin.readline())["cancelled"]
        answer()


def main():
    if "--version" in sys.argv:
        print("omp/" + os.environ.get("VERSION", "18.1.16"))
        return
    session, prompts = Path(os.environ["HOME"], "session"), Path(os.environ["HOME"], "prompts")
    session.touch()
    send(type="ready", maxFrameBytes=260_000)
    for line in sys.stdin:
        request = json.loads(line)
        state = {"model": MODEL, "sessionId": "s", "sessionFile": str(session), "dumpTools": []}
        if request["type"] == "extension_ui_response":
            continue
        send(type="response", id=request["id"], command=request["type"], success=True, data=state)
        if request["type"] == "prompt":
            with prompts.open("a") as log:
                log.write("p")
            number = len(prompts.read_text())
            if number <= int(os.environ["TIMES"]):
                misbehave(os.environ["FAULT"], number)
            else:
                answer()


main()
