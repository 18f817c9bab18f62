"""What the model is told in each turn, and the status that it answers with."""

import os
import re
from collections.abc import Sequence
from difflib import get_close_matches

from aiwg_omp.errors import AiwgError
from aiwg_omp.runs.endings import untold_protected_files
from aiwg_omp.runs.model import DONE, Message, Run, State, Turn
from aiwg_omp.runs.verdict import files_changed_by
from aiwg_omp.runs.verify import PASSED
from aiwg_omp.system.templates import render_template

_COMMAND = re.compile(r"\s*/([\w.:-]+)(?:\s+(.*))?", re.DOTALL)
# On a line of its own or after a sentence, with or without Markdown around it.
_STATUS = re.compile(r"(?im)(?:^[#*_` -]*|(?<=[.!]) +[*_`]*)status[*_` ]*:[*_` ]*([a-z]+)(.*)")


def command_to_expand(run: Run) -> str:
    """The objective as a command, if it names a deployed prompt that OMP has not expanded yet."""
    match = _COMMAND.fullmatch(run.objective)
    if run.expanded or not match or match[1] not in run.setup.get("prompts", ()):
        return ""
    return f"/{match[1]} {match[2] or ''}".strip()


def refuse_mistyped_prompt(run: Run) -> None:
    """An objective such as "/health returns 500" is only text."""
    match = _COMMAND.fullmatch(run.objective)
    if not match or command_to_expand(run):
        return
    if close := get_close_matches(match[1], run.setup["prompts"], cutoff=0.8):
        raise AiwgError(
            f"/{match[1]} is not a prompt that is deployed in {os.path.basename(run.project)}",
            f"did you mean /{close[0]}? To send it as text, begin the objective with another word",
        )


def prompt_for(run: Run, earlier: Sequence[Turn], messages: Sequence[Message]) -> str:
    """Each prompt stands alone, since OMP may have compacted or lost the ones before."""
    last = earlier[-1] if earlier else None
    check = last.verification if last else (run.baseline or {}).get("check")
    text = render_template(
        "auto-turn.md",
        run=run,
        is_first=last is None,
        follows_command=bool(command_to_expand(run)),
        timed_out=last is not None and last.status == State.TIMED_OUT,
        failure=check if check and check.get("outcome") != PASSED else None,
        changed_by_check=files_changed_by(check) if last else [],
        protected=untold_protected_files(earlier),
        messages=[message.text for message in messages],
    )
    return text.encode(errors="replace").decode()  # a file's name may not be UTF-8


def steering_text(message: Message) -> str:
    """With words before it, OMP cannot take the message for a command."""
    return f"A message from the owner of this run:\n{message.text}"


def claim_in(reply: str) -> str:
    """The word of the last status line. "done" counts only with no "but" or question after it."""
    found = _STATUS.findall(reply)
    if not found:
        return ""
    word, rest = found[-1]
    if word.lower() == DONE and re.search(r"[^\W_]|\?", rest):
        return ""
    return str(word).lower()
