"""A command-line program as a worker: its answer, why it failed, and what it cost."""

import time
from contextlib import nullcontext
from typing import Any, NoReturn

from offhand.core.call import Billing, Call, Tokens
from offhand.core.config import Rates, Settings, read_rates
from offhand.core.errors import Unavailable
from offhand.core.loose_json import whole_number
from offhand.core.status import Status
from offhand.core.wording import brief, without_keys
from offhand.models import servers
from offhand.sandbox.masked_copy import masked
from offhand.sandbox.private_copy import Copy
from offhand.workers import program_process
from offhand.workers.program_output import LOGIN, events, pick, quota_line, seconds_to_reset
from offhand.workers.program_process import ProgramOutput
from offhand.workers.programs import Program, shipped
from offhand.workers.worker import Assignment, Outcome

_TAIL = 2000  # A program says at the end why it stopped.
_FAILURE_COOLDOWN = 300


class Hung(Unavailable):
    status = Status.TIMEOUT


class ProgramWorker:
    cheap_to_try = False  # Some retry a refusal for minutes.

    def __init__(self, program: Program, tier: str) -> None:
        self.program = program
        self.model = program.model(tier)
        self.name = self.real = self.provider = program.name

    async def change(self, call: Call, assignment: Assignment) -> Outcome:
        parts = [assignment.rules, assignment.task, assignment.background, assignment.faults]
        return Outcome(await self.run(call, "\n\n".join(filter(None, parts)), assignment.sandbox.copy, review=False))

    async def answer(self, call: Call, prompt: str, copy: Copy) -> str:
        return await self.run(call, prompt, copy, review=True)

    def require_quota(self, said: str) -> None:
        # An answer that is picked out of JSON is the model's own text, so the provider did serve it.
        if not self.program.answer and self._mentions_quota(said[-_TAIL:]):
            self._fail(said[-_TAIL:], 0)

    def fail_unchanged(self, said: str) -> NoReturn:
        self.require_quota(said)
        raise Unavailable(f"it changed nothing: {brief(said, 120)}")

    async def run(self, call: Call, prompt: str, copy: Copy, review: bool) -> str:
        """Run the program in the copy and return its final answer."""
        if problem := self.program.problem():
            raise Unavailable(problem)
        await self._require_local_model()
        started = time.monotonic()
        printed: list[Any] = []
        try:
            async with masked(copy) if self.program.contained else nullcontext():
                output = await program_process.start(call.settings, self.program, prompt, copy, self.model, review)
                printed = events(output.stdout) + events(output.stderr) + events(output.usage_file)
        finally:  # A cancelled run has been billed too.
            self._count(call, printed, time.monotonic() - started)
        return self._final_answer(output, printed)

    async def _require_local_model(self) -> None:
        """Raise if a program that is billed as local would reach a hosted model."""
        # Ollama relays a model that was made from a cloud model, under any name.
        address = self.program.env.get("ANTHROPIC_BASE_URL")
        if self.program.billing != Billing.LOCAL or not address:
            return
        served = servers.find(await servers.ask_at(address), self.model)
        if served and served.relayed_to:
            raise Unavailable(f'{self.model} runs at {served.relayed_to}. Set `billing = "paid"` to send text there.')

    def _final_answer(self, output: ProgramOutput, printed: list[Any]) -> str:
        """Return the answer of a finished run, or raise its failure."""
        succeeded = output.code == 0
        answers = list(pick(printed, self.program.answer))
        if succeeded and answers:
            return str(answers[-1]).strip()
        if succeeded and not self.program.answer:
            warning = quota_line(output.stderr[-_TAIL:], self.program.quota, failed=False)
            return f"{output.stdout}\n{warning or ''}".strip()
        if errors := list(dict.fromkeys(map(str, pick(printed, self.program.error)))):
            self._fail(" ".join(errors[-4:]), output.code)
        complaint = output.stderr[-_TAIL:]
        is_event_stream = self.program.answer and printed  # It quotes the project's files, which may mention a 429.
        if not is_event_stream:
            complaint = f"{output.stdout[-_TAIL:]}\n{complaint}"
        if not succeeded or self._mentions_quota(complaint):
            self._fail(complaint, output.code)
        return ""  # A model may finish its edits without a word.

    def _mentions_quota(self, text: str) -> bool:
        return bool(quota_line(text, self.program.quota, failed=False))

    def _fail(self, complaint: str, code: int | None) -> NoReturn:
        """Raise the error, with its cooldown, that a failed run's message and exit code stand for."""
        program = self.program
        complaint = without_keys(complaint).strip()
        if line := quota_line(complaint, program.quota, failed=True):
            raise Unavailable(f"out of quota: {brief(line)}", cooldown=seconds_to_reset(complaint))
        if code is None:
            raise Hung("it hung, and was stopped at the time limit (worker_timeout)", cooldown=_FAILURE_COOLDOWN)
        said = brief(complaint[-300:]) or "no message"
        if LOGIN.search(complaint):
            fix = f"check {program.key}" if program.key else f"log in to `{program.command[0]}`"
            raise Unavailable(f"login failed ({fix}): {said}", cooldown=_FAILURE_COOLDOWN)
        raise Unavailable(f"it failed with exit code {code}: {said}")

    def _count(self, call: Call, printed: list[Any], seconds: float) -> None:
        """Add a run's tokens and their price to the call's usage."""

        def total(selectors: list[str]) -> int:
            return sum(map(whole_number, pick(printed, selectors)))

        program = self.program
        cached = total(program.cached_tokens)
        used = Tokens(max(total(program.input_tokens), cached), cached, total(program.output_tokens))
        rates = self._rates(call.settings)
        usd = None
        if program.billing == Billing.LOCAL:
            usd = 0.0
        elif rates and any(used):
            usd = rates.price(*used)
        call.count(program.name, program.billing, used, usd, seconds)

    def _rates(self, settings: Settings) -> Rates | None:
        if rates := settings.prices.get(self.model) or settings.prices.get(self.name):
            return rates
        table = shipped()["prices"].get(self.model)
        return read_rates(table, self.model) if table else None
