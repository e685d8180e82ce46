"""Ask for a batch of messages, and again for only those whose answers are refused."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from offhand.core.call import tokens
from offhand.core.errors import DelegateError, Rejected
from offhand.core.finding import Finding
from offhand.core.names import LOCAL
from offhand.core.threads import in_thread
from offhand.core.wording import brief
from offhand.delegate.asking import Asker
from offhand.delegate.unwrap import unwrap
from offhand.models.model import Model
from offhand.translate import catalogues, messages, placeholders, wording_checks
from offhand.translate.catalogues.catalogue import Catalogue, Message, Text, texts_of

BATCH_CHARS = 8000  # A cheap model writes this much well within the deadline.
BATCH_MESSAGES = 100
_DECODER = json.JSONDecoder(strict=False)


def in_batches(needed: Sequence[Message], room: int) -> Iterator[list[Message]]:
    """`room` is what the model's window has left, for the question and a longer answer."""
    limit = min(BATCH_CHARS, room // 6)
    batch: list[Message] = []
    size = 0
    for message in needed:
        length = len(message.id) + sum(map(len, texts_of(_asked(message))))
        if batch and (size + length > limit or len(batch) == BATCH_MESSAGES):
            yield batch
            batch = []
            size = 0
        batch.append(message)
        size += length
    if batch:
        yield batch


class Batch:
    def __init__(self, catalogue: Catalogue, waiting: list[Message], preamble: str) -> None:
        self.catalogue = catalogue
        self.waiting = waiting
        self.preamble = preamble
        self.refused: dict[str, str] = {}  # By id, with the reason.
        self.error: DelegateError | None = None  # Why it stopped, if not for its answers.

    def prompt(self) -> str:
        lines = [self.preamble]
        notes = [f"- {message.id}: {brief(message.note, 150)}" for message in self.waiting if message.note]
        if notes:
            lines += ["Notes from the developers:", *notes]
        if any(message.forms for message in self.waiting):
            lines.append(f"An inner object is a plural: write each of its forms. {self.catalogue.pair.language.forms}")
        if any(map(_has_an_unnamed_count, self.waiting)):
            lines.append("Every form keeps each unnamed placeholder such as %d, even a form for one number.")
        if self.refused:
            lines.append("Your last answers were refused:")
            lines += [f"- {message_id}: {why}" for message_id, why in list(self.refused.items())[:30]]
        asked = {message.id: _asked(message) for message in self.waiting}
        lines.append("Reply with one JSON object that has the same keys and the translated values, and nothing else.")
        return "\n".join([*lines, "", json.dumps(asked, ensure_ascii=False, indent=0)])

    async def run(self, asker: Asker, names: Sequence[str], keep: Callable[[dict[str, Text]], None]) -> None:
        """`keep` is given the answers as they pass, so that a cancel loses none."""

        async def attempt(model: Model, _: list[Finding]) -> None:
            prompt = self.prompt()
            question = [{"role": "user", "content": prompt}]
            reply = await asker.send(model, question, 3 * tokens(prompt), response_format=self._format_for(model))
            keep(await in_thread(lambda: self._judge(reply)))
            if self.waiting:
                raise Rejected(Finding(f"{message_id}: {why}") for message_id, why in self.refused.items())

        try:
            await asker.work_down(names, len(self.prompt()), attempt, kind="translate")
        except Rejected:
            pass  # `refused` has it all.
        except DelegateError as error:
            self.error = error
            self.refused = {message.id: brief(str(error), 150) for message in self.waiting}

    def _format_for(self, model: Model) -> dict[str, Any]:
        """Every local server can hold a model to a schema, which small ones need. Hosted ones may know only JSON."""
        if model.hosts != {LOCAL}:
            return {"type": "json_object"}
        schema = _schema({message.id: _asked(message) for message in self.waiting})
        return {"type": "json_schema", "json_schema": {"name": "messages", "schema": schema}}

    def _judge(self, reply: str) -> dict[str, Text]:
        answers = _answers_in(reply, self.waiting) or self._as_a_whole_file(reply)
        accepted, self.refused = messages.judge(self.catalogue, self.waiting, answers)
        self.waiting = [message for message in self.waiting if message.id in self.refused]
        return accepted

    def _as_a_whole_file(self, reply: str) -> dict[str, Any]:
        """Some models answer with the translated file. Only the messages that were asked for are taken from it."""
        pair = self.catalogue.pair
        if len(reply) < len(pair.source) / 4 or (self.catalogue.markdown and not self._could_be_the_page(reply)):
            return {}
        with suppress(DelegateError):
            whole = catalogues.read(replace(pair, target=unwrap(reply, pair.name, pair.source)))
            return {message.id: message.current for message in whole.messages.values()}
        return {}

    def _could_be_the_page(self, reply: str) -> bool:
        """Any remark has the shape of a page that is one plain paragraph."""
        pair = self.catalogue.pair
        is_plain = "\n\n" not in pair.source.strip() and pair.source[0].isalpha()
        if is_plain and not placeholders.marks_of(pair.source, markdown=True).named:
            return wording_checks.is_clearly_in(reply, pair.language) and "{" not in reply
        return not reply.lstrip().startswith("{")


def _has_an_unnamed_count(message: Message) -> bool:
    return bool(message.forms) and placeholders.has_printf(message.general_source)


def _asked(message: Message) -> Text:
    return message.source if isinstance(message.source, str) else messages.asked_forms(message)


def _schema(asked: Any) -> dict[str, Any]:
    if isinstance(asked, str):
        return {"type": "string"}
    properties = {key: _schema(inner) for key, inner in asked.items()}
    return {"type": "object", "properties": properties, "required": list(asked), "additionalProperties": False}


def _answers_in(reply: str, waiting: Sequence[Message]) -> dict[str, Any]:
    """From the reply's JSON object or, where that is broken or has another shape, from each pair that is whole."""
    found: dict[str, Any] = {}
    with suppress(ValueError, RecursionError):
        found = _DECODER.raw_decode(reply, reply.index("{"))[0]
    answers = {}
    for message in waiting:
        answer = found.get(message.id) or _nested(found, message) or _salvaged(reply, message.id)
        if answer is not None:
            answers[message.id] = answer
    return answers


def _nested(found: Any, message: Message) -> Any:
    """A model may turn `a.b` into nested objects, or spell a plural as i18next does."""
    *parents, last = message.id.split(".")
    for step in parents:
        found = found.get(step, found) if isinstance(found, dict) else None
    if not isinstance(found, dict):
        return None
    forms = {key.rpartition("_")[2]: text for key, text in found.items() if key.rpartition("_")[0] == last}
    return found.get(last) or (forms if message.forms else None)


def _salvaged(reply: str, message_id: str) -> Any:
    key = re.escape(json.dumps(message_id, ensure_ascii=False))
    places = list(re.finditer(rf"{key}\s*:\s*", reply))
    with suppress(ValueError, RecursionError, IndexError):
        value, end = _DECODER.raw_decode(reply, places[-1].end())
        # After a quote that was not escaped, the value would be only the start of the text.
        if re.match(r'\s*(,\s*["}]|\}|\n\s*"|,?\s*\Z)', reply[end : end + 200]):
            return value
    return None
