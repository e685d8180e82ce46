"""A job that translates a catalogue: only the messages that are needed are sent, and code writes them in."""

import asyncio
import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from offhand.chores import history
from offhand.chores.asking import FROM_THE_CACHE
from offhand.chores.batch import Batch, in_batches
from offhand.chores.file_job import Chore, FileJob, Result
from offhand.chores.targets import Target
from offhand.core.errors import DelegateError, Rejected
from offhand.core.finding import Finding
from offhand.core.loose_json import parse_json
from offhand.core.threads import in_thread
from offhand.core.wording import brief, plural, some
from offhand.formats import catalogues, languages, messages, wording
from offhand.formats.catalogues.catalogue import Catalogue, Message, Origins, Pair, Text, digest, texts_of
from offhand.formats.languages import UNKNOWN, Language
from offhand.formats.likeness import words
from offhand.formats.placeholder_checks import Refused
from offhand.project.text import LATIN_1, TextFile

EXAMPLES = 8
NOTHING_TO_DO = 'every message is translated and up to date; to reword them, use kind="edit"'


class TranslationJob(FileJob):
    reads_its_target = True

    def __init__(self, chore: Chore, target: Target) -> None:
        super().__init__(chore, target)
        assert target.source is not None
        self.source = chore.inputs[target.source]
        original = TextFile.decode(self.source.data, self.source.name)  # What was read leniently cannot be written.
        if original.encoding == LATIN_1 and self.style.data.isascii():
            self.style = replace(self.style, encoding=LATIN_1)
        self.origin += self.source.shown
        self.reader = catalogues.reader_of(target.name) or Catalogue
        for name, text in ((self.source.name, self.source.shown), (target.name, self.shown)):
            if self.reader.reads_by_line and "\r" in text and "\n" not in text.rstrip():
                raise DelegateError(f"the lines of {name} end in CR alone. Save it with LF or CRLF.")
        self.in_place = target.source == self.path and not self.reader.bilingual
        self.translations: list[Translation] = []

    async def estimate(self) -> float:
        assert self.target.source is not None
        has_history = self.before is not None and not self.in_place
        committed = await history.versions(self.target.source, self.path, len(self.source.data)) if has_history else []
        self.translations = await in_thread(lambda: [Translation(self, pair) for pair in self._pairs(committed)])
        batches = [batch for translation in self.translations for batch in translation.batches]
        sizes = [len(batch.prompt()) for batch in batches]
        written = sum(sizes) - sum(len(batch.preamble) for batch in batches)
        return await self.asker.estimate(self.names, sizes, written)

    async def produce(self) -> Result:
        await asyncio.gather(*(translation.ask() for translation in self.translations))
        return await in_thread(self._result)

    def remember(self, result: Result, data: bytes) -> None:
        # The file has the answers now, so a message that is needed again is wanted afresh.
        self.asker.answers.discard([translation.cache_key for translation in self.translations])
        for translation in self.translations if not self.in_place else []:
            history.record(self.path, translation.catalogue.pair, keep=4 * len(translation.catalogue.messages) + 1000)

    def _result(self) -> Result:
        refused = [f"{key}: {why}" for translation in self.translations for key, why in translation.refused.items()]
        count = sum(len(translation.answers) for translation in self.translations)
        if refused and not count:
            errors = [batch.error for translation in self.translations for batch in translation.batches if batch.error]
            raise errors[0] if errors else Rejected(map(Finding, refused))
        result = Result(self.shown, checks=["syntax", "placeholders"])
        for translation in self.translations:
            result.text = translation.written(result.text)
            result.doubts += translation.doubts()
            removed = translation.catalogue.removed()
            if removed:
                result.remarks.append(f"removed what the source has deleted: {some(removed, 3)}")
        targets = [translation.catalogue.pair.language for translation in self.translations]
        if all(language.code for language in targets):
            result.checks.append("language" if all(map(Translation.is_recognised, self.translations)) else "script")
        if refused:
            result.undone = f"{len(refused)} of {plural(count + len(refused), 'message')} not translated: "
            result.undone += some([brief(reason, 150) for reason in refused], 3)
            result.report = refused
        if not count and result.text == self.shown and not result.doubts:
            result.remarks.append(NOTHING_TO_DO)
        result.messages = count
        return result

    def _pairs(self, committed: list[tuple[bytes, bytes]]) -> Iterator[Pair]:
        source_language, targets = self._languages()
        for language in targets:
            pair = Pair(self.target.name, self.source.shown, self.shown, language, source_language)
            known = history.origins_in(committed, pair, self.chore.inputs.masks)
            if self.before and not self.in_place:
                known |= history.recorded(self.path, pair)
            yield replace(pair, origins=Origins(known), linked=self.chore.inputs.linked_fragments)

    def _languages(self) -> tuple[Language, list[Language]]:
        """The source's, and those to translate into. The paths know best, then the file itself, then the task."""
        both = languages.between(self.source.name, self.chore.project.show(self.path))
        if both and not self.reader.multilingual:
            return both[0], [both[1]]
        named = languages.named_in(self.chore.task.text)
        stated = [languages.parse(code) for code in self.reader.stated_languages(self.shown)]
        stated = [language for language in stated if language.code]
        if self.reader.multilingual:
            own = {language.identifier: language for language in stated}
            chosen = [own.get(language.identifier, language) for language in named] or stated
            if not chosen:
                raise DelegateError('name its languages in the task, as in "into German and Japanese".')
            return UNKNOWN, chosen
        of_source = languages.in_path(self.source.name)
        in_path = languages.in_path(self.chore.project.show(self.path))[::-1]
        if self.target.source != self.path:
            in_path = [language for language in in_path if language not in of_source]
        agreed = [language for language in in_path if language.base in {wanted.base for wanted in named}]
        if len(named) == 1 and not agreed and not (stated and self.reader.bilingual):
            agreed = named
        source_language = of_source[-1] if of_source and self.target.source != self.path else UNKNOWN
        return source_language, [next(iter(agreed or stated or in_path), UNKNOWN)]


class Translation:
    """The messages that one file needs in one language."""

    def __init__(self, job: TranslationJob, pair: Pair) -> None:
        self.job = job
        self.catalogue = catalogues.read(pair)
        if not self.catalogue.messages:
            raise DelegateError(f"{job.source.name} holds no messages to translate.")
        if not pair.source_language.code and self._is_mostly_in(pair.language):
            self.catalogue.pair = replace(pair, source_language=pair.language)  # As from en to en-GB.
        self.needed = list(filter(self._is_needed, self.catalogue.messages.values()))
        self.cache_key = job.asker.answers.key("messages", str(job.path), pair.language.code, job.material)
        self.answers = self._kept_answers()
        waiting = [message for message in self.needed if message.id not in self.answers]
        room = job.asker.capacity - len(job.material) - len(job.chore.task.text)
        if waiting and room < 2000:
            raise DelegateError("its `context` leaves no room in the model's window.")
        self.batches = [Batch(self.catalogue, batch, self._preamble(batch)) for batch in in_batches(waiting, room)]

    @property
    def refused(self) -> dict[str, str]:
        return {self._label(key): why for batch in self.batches for key, why in batch.refused.items()}

    async def ask(self) -> None:
        job = self.job
        await asyncio.gather(*(batch.run(job.asker, job.names, self._keep) for batch in self.batches))

    def written(self, target: str) -> str:
        """`target` may hold what another language's translation has added."""
        if target != self.catalogue.pair.target:
            self.catalogue = catalogues.read(replace(self.catalogue.pair, target=target))
        answers = {key: self._with_existing_forms(key, answer) for key, answer in self.answers.items()}
        refused = [key for batch in self.batches for key in batch.refused]
        return catalogues.write(self.catalogue, answers, refused)

    def doubts(self) -> list[str]:
        doubts = messages.doubts(self.catalogue, self.answers)
        unmatched = self.catalogue.unmatched()
        if unmatched:
            doubts.append(f"kept what the source does not have: {some(unmatched, 3)}")
        if self.answers and not self.catalogue.pair.language.code:
            doubts.append("neither the paths nor the task name its language, so that was not checked")
        return doubts

    def is_recognised(self) -> bool:
        """Return whether the answers were found to be in the target's language."""
        text = ". ".join(messages.wording_of(answer, self.catalogue.markdown) for answer in self.answers.values())
        return wording.is_recognised(text, self.catalogue.pair.language)

    def _label(self, key: str) -> str:
        """A page's ids are mere numbers."""
        source = self.catalogue.messages[key].source
        return f"“{brief(str(source), 40)}”" if self.catalogue.markdown else key

    def _is_mostly_in(self, language: Language) -> bool:
        sample = list(self.catalogue.messages.values())[:200]
        text = " ".join(messages.wording_of(message.source, self.catalogue.markdown) for message in sample)
        return bool(language.code) and wording.is_clearly_in(text, language)

    def _is_needed(self, message: Message) -> bool:
        pair = self.catalogue.pair
        if self.job.in_place:  # With no source to compare it with, what is not plainly translated is sent.
            return not wording.is_clearly_in(
                messages.wording_of(message.source, self.catalogue.markdown), pair.language
            )
        if not message.current or message.outdated or self._is_untranslated(message):
            return True
        return any(form not in message.current for form in message.forms)

    def _is_untranslated(self, message: Message) -> bool:
        return message.current is not None and messages.is_untranslated(self.catalogue, message.source, message.current)

    def _with_existing_forms(self, key: str, answer: Text) -> Text:
        """A plural that only lacks a form gains it, and keeps the others."""
        message = self.catalogue.messages[key]
        if isinstance(answer, str) or not isinstance(message.current, dict):
            return answer
        if message.outdated or self.job.in_place or self._is_untranslated(message):
            return answer
        return answer | message.current

    def _keep(self, accepted: dict[str, Text]) -> None:
        self.answers |= accepted
        rows = {self._question(self.catalogue.messages[key]): answer for key, answer in accepted.items()}
        self.job.asker.answers.add_line(self.cache_key, json.dumps(rows))

    def _kept_answers(self) -> dict[str, Text]:
        kept: dict[str, object] = {}
        for line in (self.job.asker.answers.get(self.cache_key) or "").split("\n"):
            kept.update(parse_json(line) or {})
        answers = {}
        for message in self.needed if kept else []:
            with suppress(Refused):
                answers[message.id] = messages.accepted(self.catalogue, message, kept.get(self._question(message)))
        if answers:
            self.job.asker.signatures[FROM_THE_CACHE] = None
        return answers

    def _question(self, message: Message) -> str:
        return digest(("" if self.catalogue.markdown else message.id, message.source, message.note))

    def _preamble(self, batch: list[Message]) -> str:
        pair = self.catalogue.pair
        into = f" into {pair.language.name}" if pair.language.code else ""
        lines = [
            self.job.material + self.job.chore.task.text,
            "",
            f"Translate the values of the JSON object below{into}, for {pair.name}.",
            "Keep every placeholder, tag, link and piece of code exactly as it is.",
        ]
        examples = self._examples(batch)
        if examples:
            lines.append("Follow the tone and terms of these existing translations:")
            lines += [f"- {message.source} → {message.current}" for message in examples]
        return "\n".join(lines)

    def _examples(self, batch: list[Message]) -> list[Message]:
        """Those that share its rarest words, and else the first."""
        terms = {word for message in batch for text in texts_of(message.source) for word in words(text)}
        shared = sorted(terms & self._by_word.keys(), key=lambda word: (len(self._by_word[word]), word))
        chosen = [self._by_word[word][0] for word in shared[: 2 * EXAMPLES]] + self._translated[:3]
        return list({message.id: message for message in chosen}.values())[:EXAMPLES]

    @cached_property
    def _translated(self) -> list[Message]:
        needed = {message.id for message in self.needed}
        done = [message for message in self.catalogue.messages.values() if message.id not in needed]
        texts = [message for message in done if isinstance(message.source, str) and message.current != message.source]
        return [message for message in texts if len(message.source) < 120 and "\n" not in message.source]

    @cached_property
    def _by_word(self) -> dict[str, list[Message]]:
        found = defaultdict(list)
        for message in self._translated:
            for word in words(str(message.source)):
                if len(word) > 3:
                    found[word].append(message)
        return found
