"""The tool calls that wait for the owner. The record holds the first of them."""

from aiwg_omp.omp.rpc.client import Frame, RpcClient, is_dialog
from aiwg_omp.runs.agent.session import needs_approval
from aiwg_omp.runs.model import Run
from aiwg_omp.runs.notify import notify
from aiwg_omp.runs.record import Record
from aiwg_omp.runs.redaction import Redactor


class Approvals:
    def __init__(self, record: Record, client: RpcClient, redactor: Redactor) -> None:
        self.questions: list[Frame] = []
        self._record = record
        self._client = client
        self._redactor = redactor

    def take(self, frame: Frame) -> None:
        if is_dialog(frame) and needs_approval(frame):
            self.questions.append(frame)
            if len(self.questions) == 1:
                self._ask()
        elif is_dialog(frame):
            title = self._redactor.text(str(frame.get("title")), 300)
            self._record.update(f"dismissed an extension's dialog: {title}")
        elif frame.get("method") == "cancel" and self.questions:
            first = self.questions[0]
            self.questions = [q for q in self.questions if q.get("id") != frame.get("targetId")]
            if first not in self.questions:
                self._ask()

    def pass_on_answer(self, run: Run) -> None:
        if run.answer and self.questions:
            question, approved = self.questions.pop(0), run.answer == "approve"
            self._ask()  # recorded first, so that one answer is never used twice
            choice = "Approve" if approved else "Deny"
            self._client.answer(question, approved if question["method"] == "confirm" else choice)

    def dismiss_all(self) -> None:
        for question in self.questions:
            self._client.answer(question, None)

    def withdraw(self) -> None:
        if self.questions:
            self.questions.clear()
            self._record.update("the turn ended before its question was answered")
            self._ask()

    def _ask(self) -> None:
        parts = [
            str(q[key]) for q in self.questions[:1] for key in ("title", "message") if key in q
        ]
        question = self._redactor.text("\n".join(parts))
        self._record.update(question=question, answer="")
        if question:
            self._record.log("question", question)
            notify(self._record.store, self._record.id)
