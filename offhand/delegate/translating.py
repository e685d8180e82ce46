"""A job that translates a catalogue: only the messages that are needed are sent, and code writes them in."""

import asyncio
import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from heapq import nlargest
from itertools import islice

from offhand.core.errors import DelegateError, Rejected
from offhand.core.finding import Finding, doubt, note
from offhand.core.loose_json import parse_json
from offhand.core.threads import in_thread
from offhand.core.wording import brief, plural, some
from offhand.delegate.asking import FROM_THE_CACHE
from offhand.delegate.batch import Batch, in_batches
from offhand.delegate.file_job import Chore, Draft, FileJob
from offhand.delegate.targets import Target
from offhand.formats.likeness import words
from offhand.project.text import LATIN_1, TextFile
from offhand.translate import catalogues, languages, messages, origins, wording_checks
from offhand.translate.catalogues.catalogue import Catalogue, Message, Origins, Pair, Refused, Text, digest
from offhand.translate.languages import UNKNOWN, Language

EXAMPLES = 8
MOST_CANDIDATES = 3000  # For the examples, since each is compared with every batch.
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
        self.in_place = target.source == self.path and not self.reader.bilingual
        self.translations: list[Translation] = []

    async def estimate(self) -> float:
        assert self.target.source is not None
        has_history = self.before is not None and not self.in_place
        committed = await origins.versions(self.target.source, self.path, len(self.source.data)) if has_history else []
        self.translations = await in_thread(lambda: [Translation(self, pair) for pair in self._pairs(committed)])
        sizes = [len(batch.prompt()) for batch in self._batches()]
        written = sum(sizes) - sum(len(batch.preamble) for batch in self._batches())
        return await self.asker.estimate(self.names, sizes, written)

    async def produce(self) -> Draft:
        await asyncio.gather(*(translation.ask() for translation in self.translations))
        return await in_thread(self._draft)

    def remember(self, draft: Draft, data: bytes) -> None:
        # The file has the answers now, so a message that is needed again is wanted afresh.
        self.asker.answers.discard([translation.cache_key for translation in self.translations])
        for translation in self.translations if not self.in_place else []:
            origins.record(self.path, translation.catalogue.pair, keep=4 * len(translation.catalogue.messages) + 1000)

    def _draft(self) -> Draft:
        refused = [reason for translation in self.translations for reason in translation.reasons()]
        count = sum(len(translation.answers) for translation in self.translations)
        if refused and not count:
            errors = [batch.error for batch in self._batches() if batch.error]
            raise errors[0] if errors else Rejected(map(Finding, refused))
        draft = Draft(self.shown, checks=["syntax", "placeholders"], messages=count)
        for translation in self.translations:
            draft.text = translation.written(draft.text)
            draft.findings += map(doubt, translation.doubts())
            removed = translation.catalogue.removed()
            if removed:
                draft.findings.append(note(f"removed what the source has deleted: {some(removed, 3)}"))
        if self.translations[0].language.code:
            draft.checks.append("language" if all(map(Translation.is_recognised, self.translations)) else "script")
        if refused:
            share = f"{len(refused)} of {plural(count + len(refused), 'message')}"
            first = some([brief(reason, 150) for reason in refused], 3)
            in_full = "\n".join(refused) if len(refused) > 3 else ""
            draft.findings.append(Finding(f"{share} not translated: {first}", detail=in_full))
        if not count and draft.text == self.shown and not draft.findings:
            draft.findings.append(note(NOTHING_TO_DO))
        return draft

    def _batches(self) -> list[Batch]:
        return [batch for translation in self.translations for batch in translation.batches]

    def _pairs(self, committed: list[tuple[bytes, bytes]]) -> Iterator[Pair]:
        source_language, targets = self._languages()
        for language in targets:
            pair = Pair(self.target.name, self.source.shown, self.shown, language, source_language)
            known = origins.origins_in(committed, pair, self.chore.inputs.masks)
            if self.before and not self.in_place:
                known |= origins.recorded(self.path, pair)
            yield replace(pair, origins=Origins(known), linked=self.chore.inputs.linked_fragments)

    def _languages(self) -> tuple[Language, list[Language]]:
        """Return the source's language, and those to translate into."""
        name = self.chore.project.show(self.path)
        both = languages.between(self.source.name, name)
        if both and not self.reader.multilingual:
            return both[0], [both[1]]
        named = languages.named_in(self.chore.task.text)
        stated = [
            language for language in map(languages.parse, self.reader.stated_languages(self.shown)) if language.code
        ]
        if self.reader.multilingual:
            own = {language.identifier: language for language in stated}
            chosen = [own.get(language.identifier, language) for language in named] or stated
            if not chosen:
                raise DelegateError('name its languages in the task, as in "into German and Japanese".')
            return UNKNOWN, chosen
        of_source = languages.in_path(self.source.name) if self.target.source != self.path else []
        in_path = [language for language in reversed(languages.in_path(name)) if language not in of_source]
        agreed = [language for language in in_path if language.base in {wanted.base for wanted in named}]
        if len(named) == 1 and not (stated and self.reader.bilingual):
            agreed += named
        return of_source[-1] if of_source else UNKNOWN, [*agreed, *stated, *in_path][:1] or [UNKNOWN]


class Translation:
    """The messages that one file needs in one language."""

    def __init__(self, job: TranslationJob, pair: Pair) -> None:
        self.job = job
        self.language = pair.language
        self.catalogue = catalogues.read(pair)
        everything = list(self.catalogue.messages.values())
        if not everything:
            raise DelegateError(f"{job.source.name} holds no messages to translate.")
        if not pair.source_language.code and self._is_in_the_language(everything[:200]):
            self.catalogue.pair = replace(pair, source_language=pair.language)  # As from en to en-GB.
        self.needed = {message.id: message for message in everything if self._is_needed(message)}
        self.cache_key = job.asker.answers.key("messages", str(job.path), pair.language.code, job.material)
        self.answers = self._kept_answers()
        waiting = [message for message in self.needed.values() if message.id not in self.answers]
        room = job.asker.capacity - len(job.material) - len(job.chore.task.text)
        if waiting and room < 2000:
            raise DelegateError("its `context` leaves no room in the model's window.")
        self.batches = [Batch(self.catalogue, batch, self._preamble(batch)) for batch in in_batches(waiting, room)]

    async def ask(self) -> None:
        await asyncio.gather(*(batch.run(self.job.asker, self.job.names, self._keep) for batch in self.batches))

    def reasons(self) -> list[str]:
        """Return each refused message, with why it was refused."""
        return [f"{self._label(key)}: {why}" for batch in self.batches for key, why in batch.refused.items()]

    def written(self, target: str) -> str:
        """Return the target with the answers. It may already hold those of another language."""
        if target != self.catalogue.pair.target:
            self.catalogue = catalogues.read(replace(self.catalogue.pair, target=target))
        answers = {key: self._with_existing_forms(self.needed[key], answer) for key, answer in self.answers.items()}
        return catalogues.write(self.catalogue, answers, refused=self.needed.keys() - answers.keys())

    def doubts(self) -> list[str]:
        doubts = messages.doubts(self.catalogue, self.answers)
        unmatched = self.catalogue.unmatched()
        if unmatched:
            doubts.append(f"kept what the source does not have: {some(unmatched, 3)}")
        if self.answers and not self.language.code:
            doubts.append("neither the paths nor the task name its language, so that was not checked")
        return doubts

    def is_recognised(self) -> bool:
        """Return whether the answers were found to be in the target's language."""
        return wording_checks.is_recognised(messages.wording_of(self.catalogue, *self.answers.values()), self.language)

    def _label(self, key: str) -> str:
        # A page's ids are mere numbers.
        return f"“{brief(self.needed[key].general_source, 40)}”" if self.catalogue.markdown else key

    def _is_in_the_language(self, sample: list[Message]) -> bool:
        """Return whether these messages' source texts are plainly in the target's language already."""
        text = messages.wording_of(self.catalogue, *(message.source for message in sample))
        return wording_checks.is_clearly_in(text, self.language)

    def _is_needed(self, message: Message) -> bool:
        lacks_a_form = not set(message.forms).issubset(message.current or ())
        return self._is_unusable(message) or lacks_a_form

    def _is_unusable(self, message: Message) -> bool:
        """Return whether nothing of what the target has for a message is worth keeping."""
        if self.job.in_place:  # There is no source to compare it with.
            return not self._is_in_the_language([message])
        if not message.current or message.outdated:
            return True
        return messages.is_untranslated(self.catalogue, message.source, message.current)

    def _with_existing_forms(self, message: Message, answer: Text) -> Text:
        """Return the answer, except for the forms that a plural already has."""
        if isinstance(answer, dict) and isinstance(message.current, dict) and not self._is_unusable(message):
            return answer | message.current
        return answer

    def _keep(self, accepted: dict[str, Text]) -> None:
        self.answers |= accepted
        rows = {self._question(self.needed[key]): answer for key, answer in accepted.items()}
        self.job.asker.answers.add_line(self.cache_key, json.dumps(rows))

    def _kept_answers(self) -> dict[str, Text]:
        """Return the answers of an earlier call that did not land, as far as they still pass."""
        kept: dict[str, object] = {}
        for line in (self.job.asker.answers.get(self.cache_key) or "").split("\n"):
            kept.update(parse_json(line) or {})
        answers = {}
        for message in self.needed.values() if kept else []:
            with suppress(Refused):
                answers[message.id] = messages.accepted(self.catalogue, message, kept.get(self._question(message)))
        if answers:
            self.job.asker.signatures[FROM_THE_CACHE] = None
        return answers

    def _question(self, message: Message) -> str:
        return digest((message.id, message.source, message.note))

    def _preamble(self, batch: list[Message]) -> str:
        into = f" into {self.language.name}" if self.language.code else ""
        lines = [
            self.job.material + self.job.chore.task.text,
            "",
            f"Translate the values of the JSON object below{into}, for {self.job.target.name}.",
            "Keep every placeholder, tag, link and piece of code exactly as it is.",
        ]
        terms = {word for message in batch for word in words(message.general_source) if len(word) > 3}
        examples = nlargest(EXAMPLES, self._examples, key=lambda line: len(self._examples[line] & terms))
        if examples:
            lines += ["Follow the tone and terms of these existing translations:", *examples]
        return "\n".join(lines)

    @cached_property
    def _examples(self) -> dict[str, set[str]]:
        """Return the short existing translations, each as a line for the prompt with the words of its source."""
        examples = {}
        for key, source, current, *_ in islice(self.catalogue.messages.values(), MOST_CANDIDATES):
            is_short = isinstance(source, str) and len(source) < 120 and "\n" not in source
            if is_short and key not in self.needed and current != source:
                examples[f"- {source} → {current}"] = set(words(str(source)))
        return examples
