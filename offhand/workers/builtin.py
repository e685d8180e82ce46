"""The built-in worker: a model in the tool loop, with tools to read, edit and run."""

from collections.abc import Iterator
from typing import NoReturn

from offhand.core.call import Call
from offhand.core.errors import Rejected, TimedOut
from offhand.core.finding import Finding
from offhand.core.wording import brief, some
from offhand.models.chat_request import Message
from offhand.models.model import Model
from offhand.models.model_client import client_of
from offhand.sandbox.private_copy import Copy
from offhand.workers.edit_tools import EditTools
from offhand.workers.loop import Limit, ToolLoop
from offhand.workers.worker import Assignment

NOTE_LENGTH = 3000


class BuiltinWorker:
    cheap_to_try = True

    def __init__(self, model: Model) -> None:
        self.model = model
        self.name = model.name
        self.real = model.real
        self.provider = model.provider
        self._loop: ToolLoop | None = None
        self._editor: EditTools | None = None

    async def change(self, call: Call, assignment: Assignment) -> str:
        """Run the tool loop on an assignment, going on from the last attempt if that was this worker's own."""
        settings = call.settings
        prompt = assignment.faults
        if not self._loop or not self._editor or not assignment.continues:
            editor = self._editor = EditTools(assignment.copy, assignment.sandbox)
            system = f"{assignment.rules}\n\nThe project:\n{editor.reader.overview()}"
            self._loop = ToolLoop(call, self.model, system, editor.tools())
            prompt = f"{assignment.task}\n\n{assignment.faults}".strip()
        earlier = len(self._loop.messages)
        try:
            result = await self._loop.work(prompt, settings.worker_turns, settings.worker_timeout)
        finally:
            assignment.notes.extend(_notes(self._loop.messages[earlier:]))
        if result.limit is Limit.COST:
            call.budget.require()
        if result.limit is Limit.TIME:
            raise TimedOut(f"{self.name} was not done in {settings.worker_timeout:g} s (`worker_timeout`).")
        said = result.text or f"(nothing: it reached its {result.limit} limit)"
        if given_up := self._editor.given_up():
            said += f"\nUNDONE: an edit of {some(given_up)} failed, and was not made again."
        return said

    async def answer(self, call: Call, prompt: str, copy: Copy) -> str:
        completion = await client_of(call).complete(call, self.model, [{"role": "user", "content": prompt}])
        return completion.text

    def require_quota(self, said: str) -> None:
        pass  # An endpoint refuses with a status, never in the model's words.

    def fail_unchanged(self, said: str) -> NoReturn:
        raise Rejected([Finding("nothing was changed")])


def _notes(messages: list[Message]) -> Iterator[str]:
    """Yield what the model said and what its tools showed it, for whoever takes a follow-up."""
    # Its edits are left out, since the patch has them.
    asked = {}
    for message in messages:
        for tool_call in message.get("tool_calls") or []:
            asked[tool_call["id"]] = tool_call["function"]
        text = str(message.get("content") or "")[:NOTE_LENGTH]
        if message["role"] == "assistant" and text:
            yield f"It said: {text}"
        elif message["role"] == "tool":
            function = asked[message["tool_call_id"]]
            if function["name"] not in ("edit_file", "write_file"):
                yield f"{function['name']} {brief(function['arguments'], 200)}:\n{text}"
