"""The built-in worker: a model in the tool loop, with tools to read, edit and run."""

from typing import NoReturn

from offhand.core.call import Call
from offhand.core.errors import Rejected, TimedOut
from offhand.core.finding import Finding
from offhand.core.wording import some
from offhand.models.model import Model
from offhand.models.model_client import client_of
from offhand.sandbox.private_copy import Copy
from offhand.workers.edit_tools import EditTools
from offhand.workers.loop import Limit, LoopResult, ToolLoop
from offhand.workers.toolbox import Toolbox
from offhand.workers.worker import Assignment, Outcome, has_ending

_SURROUNDINGS = """Make several tool calls in a turn where you can.
Commands run in a sandbox. It has no network, so nothing can be installed, and none of the user's home, variables, \
services or secret files.
Installed dependencies are there, read-only. To read or search one, name its path.
git in a command knows only the starting state. The git tool has the history.
Every file that you leave in the project is part of your change, so keep scratch files in {tmp}."""


class BuiltinWorker:
    cheap_to_try = True
    _loop: ToolLoop  # These two are those of its latest conversation.
    _editor: EditTools

    def __init__(self, model: Model) -> None:
        self.model = model
        self.name = model.name
        self.real = model.real
        self.provider = model.provider

    async def change(self, call: Call, assignment: Assignment) -> Outcome:
        """Run the tool loop on an assignment, going on from the last attempt if that was this worker's own."""
        settings = call.settings
        if not assignment.continues:
            self._editor = EditTools(assignment)
        await self._editor.look()
        prompt = assignment.faults if assignment.continues else self._begin(call, assignment)
        notes = self._loop.toolbox.notes
        earlier = len(notes)

        def is_end(text: str) -> bool:
            return has_ending(text) or (assignment.may_answer and self._editor.is_answer(text))

        try:
            result = await self._loop.work(prompt, settings.worker_turns, settings.worker_timeout, is_end)
        finally:
            assignment.notes.extend(notes[earlier:])
        if result.limit is Limit.COST:
            call.budget.require()
        if result.limit is Limit.TIME:
            raise TimedOut(f"{self.name} was not done in {settings.worker_timeout:g} s (`worker_timeout`).")
        return Outcome(result.text, self._unfinished(result, settings.worker_turns))

    def _begin(self, call: Call, assignment: Assignment) -> str:
        """Start a conversation, and return its first prompt."""
        editor = self._editor
        capacity = self.model.capacity
        surroundings = _SURROUNDINGS.format(tmp=assignment.sandbox.tmp_inside)
        system = "\n\n".join([assignment.rules, surroundings, editor.orientation(capacity, assignment.files)])
        self._loop = ToolLoop(call, self.model, system, Toolbox(editor.tools(), editor.state))
        parts = [assignment.task, assignment.background[: capacity // 4], assignment.faults]
        return "\n\n".join(filter(None, parts))

    def _unfinished(self, result: LoopResult, turns: int) -> str:
        """Return why the work may not be whole, or nothing."""
        if result.limit is Limit.REPETITION:
            return f"{self.name} was stopped, as it repeated the same calls with nothing changed"
        if result.limit:
            return f"{self.name} was stopped at its turn limit of {turns} (`worker_turns`)"
        if not has_ending(result.text):
            return f"{self.name} never said that it was done"
        given_up = self._editor.given_up()
        return f"left undone: an edit of {some(given_up)} failed, and was not made again" if given_up else ""

    async def answer(self, call: Call, prompt: str, copy: Copy) -> str:
        completion = await client_of(call).complete(call, self.model, [{"role": "user", "content": prompt}])
        return completion.text

    def require_quota(self, said: str) -> None:
        pass  # An endpoint refuses with a status, never in the model's words.

    def fail_unchanged(self, said: str) -> NoReturn:
        raise Rejected([Finding("nothing was changed")])
