"""A job that writes a file from scratch, or from inputs of which it is no new version."""

from collections import Counter
from dataclasses import replace

from offhand import formats
from offhand.chores.asking import Question
from offhand.chores.file_job import FileJob, Result
from offhand.chores.gate import NOT_RUN, whole_and_valid
from offhand.chores.inputs import Input
from offhand.chores.stand_ins import StandIns
from offhand.chores.unwrap import says_nothing_changes, unwrap
from offhand.core.call import tokens
from offhand.core.errors import DelegateError, Rejected
from offhand.core.finding import Finding
from offhand.core.wording import brief, plural
from offhand.formats.data import Data
from offhand.formats.format import Nature
from offhand.project.mask import masks_in

TYPICAL_CHARS = 8000  # For the estimate of a cost.


class NewFileJob(FileJob):
    async def estimate(self) -> float:
        holders = self._holders_of_secrets()
        if holders and self.chore.task.converts:
            raise DelegateError(
                f"{holders[0].name} holds a secret, which no model sees and offhand puts into no other file. "
                "Convert it with a program, or ask for placeholders in the task and fill them in."
            )
        prompt = self._prompt(self.material)
        return await self.asker.estimate(
            self.names, [] if self.asker.has_answer(prompt) else [len(prompt)], TYPICAL_CHARS
        )

    async def produce(self) -> Result:
        prompt = self._prompt(await self.asker.condensed(self.material, self.names, self.asker.capacity))
        self.used_answers.append(self.asker.answers.key(prompt))
        room = 3 * sum(tokens(table.shown) for table in self._converted())
        return await self.asker.ask(Question(prompt, self.names, self._accept, room))

    def _prompt(self, material: str) -> str:
        order = f"Reply with the complete content of {self.target.name}, and nothing else: no code fence, no remarks."
        return f"{material}\n{self.chore.task.text}\n\n{order}".strip()

    def _accept(self, reply: str) -> Result:
        name = self.target.name
        is_a_copy = any(formats.of(reference.name) is formats.of(name) for reference in self.references)
        if is_a_copy and says_nothing_changes(reply, ""):
            raise Rejected([Finding(f"the reply is not the file: {brief(reply, 80)}")])
        text = unwrap(reply, name)
        self.chore.inputs.masks.reveal(text, self.origin)
        result = whole_and_valid(name, None, text, "")
        converted = self._converted()
        if formats.of(name).nature is Nature.CODE and formats.of(name).reads(text):
            result.doubts.append(NOT_RUN)
        elif not converted:
            result.doubts.append("no check can judge a new text")
        for holder in self._holders_of_secrets():
            result.doubts.append(f"the secrets of {holder.name} are not in it")
        for table in converted:
            readable = StandIns(self.chore.inputs.masks, table.name, table.shown).put_in(table.shown)
            result.doubts += _conversion_doubts(replace(table, shown=readable), name, text)
        if converted and not result.doubts:
            result.checks.append("every value")
        return result

    def _converted(self) -> list[Input]:
        """The inputs of which it may be a conversion to another format for data."""
        if formats.of(self.target.name).nature is not Nature.DATA:
            return []
        return [file for file in self._given() if formats.of(file.name).nature is Nature.DATA]

    def _holders_of_secrets(self) -> list[Input]:
        """The inputs that it may be a conversion of, and whose secrets cannot go into it."""
        nature = formats.of(self.target.name).nature
        if nature is Nature.PROSE or (nature is Nature.CODE and not self.chore.task.converts):
            return []
        alike = [file for file in self._given() if formats.of(file.name).nature in (Nature.DATA, nature)]
        return [file for file in alike if masks_in(file.shown) - masks_in(self.origin)]

    def _given(self) -> list[Input]:
        return [self.chore.inputs[path] for path in self.target.references if path not in self.chore.inputs.context]


def _conversion_doubts(original: Input, name: str, text: str) -> list[str]:
    """The task may be to pick some rows, so a loss is counted and not refused."""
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
