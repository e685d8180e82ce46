"""A job that writes a file from scratch, or from inputs of which it is no new version."""

from collections import Counter
from dataclasses import replace

from offhand import formats
from offhand.core.call import tokens
from offhand.core.errors import Rejected
from offhand.core.finding import Finding, doubt
from offhand.core.wording import brief, plural
from offhand.delegate.asking import Question
from offhand.delegate.file_job import Draft, FileJob
from offhand.delegate.gate import NOT_JUDGED, NOT_RUN, whole_and_valid
from offhand.delegate.inputs import Input
from offhand.delegate.typed_masks import StandIns
from offhand.delegate.unwrap import require_no_markup, says_nothing_changes, unwrap
from offhand.formats.data import Data
from offhand.formats.format import Nature
from offhand.project.change import Edit
from offhand.secrets.mask import masks_in

TYPICAL_CHARS = 8000  # For the estimate of a cost.


class NewFileJob(FileJob):
    async def estimate(self) -> float:
        prompt = self._prompt(self.material)
        return await self.asker.estimate(
            self.names, [] if self.asker.has_answer(prompt) else [len(prompt)], TYPICAL_CHARS
        )

    async def produce(self) -> Draft:
        prompt = self._prompt(await self.asker.condensed(self.material, self.names, self.asker.capacity))
        self.used_answers.append(self.asker.answers.key(prompt))
        room = 3 * sum(tokens(table.shown) for table in self._converted())
        return await self.asker.ask(Question(prompt, self.names, self._accept, room))

    def edit_of(self, draft: Draft) -> Edit:
        return Edit(self.target.name, "", draft.text)

    def _prompt(self, material: str) -> str:
        order = f"Reply with the complete content of {self.target.name}, and nothing else: no code fence, no remarks."
        return f"{material}\n{self.chore.task.text}\n\n{order}".strip()

    def _accept(self, reply: str) -> Draft:
        name = self.target.name
        is_a_copy = any(formats.of(reference.name) is formats.of(name) for reference in self.references)
        if is_a_copy and says_nothing_changes(reply, ""):
            raise Rejected([Finding(f"the reply is not the file: {brief(reply, 80)}")])
        text = unwrap(reply, name)
        self.chore.inputs.masks.reveal(text, self.origin)
        require_no_markup(name, "", text)
        draft = whole_and_valid(name, None, text)
        converted = self._converted()
        if formats.of(name).nature is Nature.CODE and formats.of(name).reads(text):
            draft.findings.append(doubt(NOT_RUN))
        elif not converted:
            draft.findings.append(doubt(NOT_JUDGED))
        for file in self._given_data() if formats.of(name).nature is not Nature.PROSE else []:
            if masks_in(file.shown) - masks_in(self.origin):
                draft.findings.append(doubt(f"the secrets of {file.name} are not in it"))
        for table in converted:
            readable = StandIns(self.chore.inputs.masks, table.name, table.shown).put_in(table.shown)
            draft.findings += map(doubt, _conversion_doubts(replace(table, shown=readable), name, text))
        if converted and not draft.findings:
            draft.checks.append("every value")
        return draft

    def _converted(self) -> list[Input]:
        """Return the inputs of which the target may be a conversion to another format for data."""
        target_format = formats.of(self.target.name)
        if target_format.nature is not Nature.DATA:
            return []
        given = self._given_data()
        return given if any(formats.of(file.name) is not target_format for file in given) else []

    def _given_data(self) -> list[Input]:
        given = [self.chore.inputs[path] for path in self.target.references if path not in self.chore.inputs.context]
        return [file for file in given if formats.of(file.name).nature is Nature.DATA]


def _conversion_doubts(original: Input, name: str, text: str) -> list[str]:
    """Return how a conversion differs from its original. The task may be to pick some rows, so nothing is refused."""
    source = formats.of(original.name)
    target = formats.of(name)
    assert isinstance(source, Data) and isinstance(target, Data)
    records = source.records(original.shown)
    if not records:
        return [f"no {source.record_name} could be read from {original.name}, so the two were not compared"]
    available = Counter(value for record in target.records(text) for value in record)
    available.update(target.keys(text))  # A column may have become the key.
    absent = 0
    for record in map(Counter, records):
        absent += not record <= available
        available.subtract(record & available)
    if absent:
        return [f"missing or changed: {absent:,} of {plural(len(records), source.record_name)} in {original.name}"]
    if not _keeps_together(records, target.records(text)):
        return [f"it has all the values of {original.name}, but in another order, or with others added"]
    return []


def _keeps_together(records: list[list[str]], converted: list[list[str]]) -> bool:
    """Whether the values come in the same order, as they do unless some went to the wrong row."""
    remaining = iter(value for record in records for value in record)
    return all(value in remaining for record in converted for value in record)
