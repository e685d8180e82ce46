"""The checks on translated messages."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from offhand.core.wording import brief, some
from offhand.formats import placeholders, wording
from offhand.formats.catalogues.catalogue import Catalogue, Message, Text, texts_of
from offhand.formats.languages import CATEGORIES, Language
from offhand.formats.placeholder_checks import Refused, check_marks
from offhand.project.text import with_margins_of

_COUNT = re.compile(r"count|num|total|amount|quantity|\bn\b|^%arg$|\)d$", re.I)
_IN_BRACES = re.compile(r"\{\{? ?[\w.]+ ?\}\}?")
_UNTRANSLATED = "it is not translated"


def accepted(catalogue: Catalogue, message: Message, answer: object) -> Text:
    """The answer as it is to be written. Raises Refused."""
    try:
        if isinstance(message.source, str):
            return _accepted_text(catalogue, message, message.source, answer, frozenset())
        return _accepted_forms(catalogue, message, message.source, answer)
    except ValueError as error:
        raise Refused(str(error)) from None


def judge(
    catalogue: Catalogue, asked: Sequence[Message], answers: Mapping[str, object]
) -> tuple[dict[str, Text], dict[str, str]]:
    """The answers that pass, and why each of the others does not. Short ones can only be judged together."""
    passed: dict[str, Text] = {}
    refused = {}
    for message in asked:
        try:
            passed[message.id] = accepted(catalogue, message, answers.get(message.id))
        except Refused as refusal:
            refused[message.id] = str(refusal)
    same = _same_as_source(catalogue, passed)
    refused |= dict.fromkeys(_copied_too_often(same, len(asked), len(passed)), _UNTRANSLATED)
    translated = [key for key in passed if key not in same]
    fault = _foreign_together(catalogue, {key: passed[key] for key in translated})
    if fault:
        refused |= dict.fromkeys(translated, fault)
    return {key: text for key, text in passed.items() if key not in refused}, refused


def _copied_too_often(same: dict[str, str], asked: int, passed: int) -> list[str]:
    """A language may borrow "pull request" or "Status", but not a fifth of all its phrases, nor every word."""
    phrases = [key for key, text in same.items() if wording.ordinary_words(text) and " " in text.strip()]
    copied = phrases if len(phrases) >= asked / 5 else []
    labels = _plain_labels(same)
    if len(same) == passed and (len(labels) > 1 or passed < asked):
        return copied + labels
    return copied


def _foreign_together(catalogue: Catalogue, answers: dict[str, Text]) -> str | None:
    if len(answers) < 2:
        return None
    sources = [wording_of(catalogue.messages[key].source, catalogue.markdown) for key in answers]
    texts = dict.fromkeys(wording_of(answer, catalogue.markdown) for answer in answers.values())
    return _foreign(" ".join(sources), ". ".join(texts), catalogue.pair.language)


def doubts(catalogue: Catalogue, answers: Mapping[str, Text]) -> list[str]:
    """What no single answer shows."""
    found = []
    labels = _plain_labels(_same_as_source(catalogue, answers))
    if len(labels) >= max(4, len(answers) / 4):
        found.append(f"{len(labels)} messages are the same as in the source: {some(labels, 3)}")
    sources = defaultdict(set)
    for key, answer in answers.items():
        source = _letters(str(catalogue.messages[key].source))
        if len(source) > 15 and isinstance(answer, str):
            sources[answer].add(source)
    repeated = [f"“{brief(answer, 40)}”" for answer, different in sources.items() if len(different) > 3]
    if repeated:
        found.append(f"many different messages became {some(repeated, 2)}")
    return found


def _same_as_source(catalogue: Catalogue, answers: Mapping[str, Text]) -> dict[str, str]:
    if _is_one_language(catalogue):
        return {}
    same = {}
    for key, answer in answers.items():
        if set(texts_of(answer)).issubset(texts_of(catalogue.messages[key].source)):
            same[key] = wording_of(answer, catalogue.markdown)
    return same


def _plain_labels(same: dict[str, str]) -> list[str]:
    return [key for key, text in same.items() if wording.could_be_ordinary(text)]


def asked_forms(message: Message) -> dict[str, str]:
    """A plural as the model sees it: the forms to write, each holding the source's text for it."""
    assert isinstance(message.source, dict)
    wanted = {*message.forms, "other"} | ({"zero"} & message.source.keys())
    general = message.source["other"]
    return {form: message.source.get(form, general) for form in CATEGORIES if form in wanted}


def wording_of(text: Text | None, markdown: bool) -> str:
    """All of a message but its placeholders."""
    pieces = []
    for form in texts_of(text):
        if markdown:
            form = placeholders.without_badges(form)
        try:
            pieces.append(placeholders.marks_of(form, markdown).wording)
        except ValueError:
            pieces.append(form)
    return " ".join(pieces)


def is_untranslated(catalogue: Catalogue, source: Text, text: Text) -> bool:
    """Whether it is still a sentence of the source's. A name, an address or "OK" may stay as it is."""
    if _is_one_language(catalogue):
        return False
    sources = {_letters(form) for form in texts_of(source)}
    same = [form for form in texts_of(text) if _letters(form) in sources]
    return any(wording.is_sentence(wording_of(form, catalogue.markdown)) for form in same)


def _is_one_language(catalogue: Catalogue) -> bool:
    pair = catalogue.pair
    return bool(pair.language.code) and pair.language.base == pair.source_language.base


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text)).casefold()


def _accepted_forms(catalogue: Catalogue, message: Message, source: dict[str, str], answer: object) -> Text:
    language = catalogue.pair.language
    needs = f"it needs an object with the forms {', '.join(message.forms)}"
    if isinstance(answer, str) and message.forms == ("other",):
        answer = {"other": answer}
    if isinstance(answer, dict) and "other" not in answer and not language.counts_with("other"):
        answer = answer | {"other": answer.get("few")}  # In Russian it is only for fractions, and reads as `few` does.
    if not isinstance(answer, dict) or not all(answer.get(form) for form in message.forms):
        raise Refused(needs)
    if catalogue.fixed_forms and not all(form in message.forms or language.has_category(form) for form in answer):
        raise Refused(f"{needs}, and no other")
    wanted = [*message.forms]
    if not catalogue.fixed_forms:
        wanted += [form for form in CATEGORIES if answer.get(form) and (language.has_category(form) or form == "zero")]
    counts = _counts(source)
    forms = {}
    for form in filter(wanted.__contains__, CATEGORIES):
        optional = counts if language.names_its_number(form) else frozenset()
        try:
            forms[form] = _accepted_form(catalogue, message, source, form, answer[form], optional)
        except ValueError as error:
            raise Refused(f"in the form `{form}`, {error}") from None
    return forms


def _counts(source: dict[str, str]) -> frozenset[str]:
    """The arguments that may be the count, which a form for one number can spell out."""
    general = placeholders.marks_of(source["other"])
    if len(general.arguments) == 1:
        return general.arguments
    everywhere = frozenset.intersection(*(placeholders.marks_of(text).arguments for text in source.values()))
    counts = {mark for mark in general.arguments if mark not in everywhere or _COUNT.search(mark) or "%d" in mark}
    if len(general.positional) > 1 and "$" not in source["other"] and len(counts - general.named) > 1:
        counts &= general.named  # Of "%d in %d", the one that is left would show the first number, whichever it meant.
    return frozenset(counts)


def _accepted_form(
    catalogue: Catalogue, message: Message, source: dict[str, str], form: str, answer: object, optional: frozenset[str]
) -> str:
    """A form follows the source's general one or, where it stands for one number, the source's own for that."""
    try:
        return _accepted_text(catalogue, message, source["other"], answer, optional)
    except ValueError:
        if form not in source or not catalogue.pair.language.names_its_number(form):
            raise
    return _accepted_text(catalogue, message, source[form], answer, optional)


def _accepted_text(
    catalogue: Catalogue, message: Message, source: str, answer: object, optional: frozenset[str]
) -> str:
    if not isinstance(answer, str):
        raise Refused("it has no answer" if answer is None else "it must be one string")
    if not answer.strip():
        raise Refused("it is empty")
    text = _tidied(source, answer)
    if text != source:
        check_marks(source, text, catalogue.pair.language, catalogue.markdown, optional)
    if is_untranslated(catalogue, message.source, text):
        raise Refused(_UNTRANSLATED)
    _check_wording(catalogue, message, source, text)
    return catalogue.escaped(message, text)


def _tidied(source: str, answer: str) -> str:
    """With the source's space around it, and without the escapes that a model adds for the file's sake."""
    text = answer.encode(errors="replace").decode().strip()
    if "\r" not in source:
        text = text.replace("\r\n", "\n")
    if "\\" not in source:
        text = re.sub(r"\\(?=['\"])", "", text).replace("\\n", "\n")
    # Symfony fills `{{ limit }}` only as it is spelled.
    spellings = {"".join(mark.split()): mark for mark in _IN_BRACES.findall(source)}
    text = _IN_BRACES.sub(lambda mark: spellings.get("".join(mark[0].split()), mark[0]), text)
    return with_margins_of(source, text)


def _check_wording(catalogue: Catalogue, message: Message, source: str, text: str) -> None:
    language = catalogue.pair.language
    old = wording_of(source, catalogue.markdown)
    new = wording_of(text, catalogue.markdown)
    if text == message.id != source and re.search(r"\w[._]\w", text):
        raise Refused("it is the id, not a translation")
    if wording.has_a_remark(old, new, language):
        raise Refused("it has a remark that is no part of the translation")
    if placeholders.is_date_pattern(source):
        return
    fault = wording.wrong_script(old, new, language) or _foreign(old, new, language)
    if fault:
        raise Refused(fault)
    if not _is_one_language(catalogue) and _keeps_a_sentence(old, new):
        raise Refused("part of it is not translated")
    has_variants = placeholders.is_icu(source + text) or "|" in (source + text).replace("'|'", "")
    if not has_variants:
        _check_size(old, new)
    if text.count("\n") > 2 * source.count("\n") + 2 and not catalogue.markdown:
        raise Refused("it has lines that the source lacks")
    too_many_variants = text.count("|") >= source.count("|") + len(CATEGORIES)
    if too_many_variants or (not has_variants and wording.loops(source, text)):
        raise Refused("it repeats itself")
    lost = wording.numbers(old) - wording.numbers(new)
    gained = wording.numbers(new).keys() - wording.numbers(old).keys()
    if any(len(number) > 1 for number in lost) and any(len(number) > 1 for number in gained):
        raise Refused(f"the number {max(lost, key=len)} changed")


def _foreign(old: str, new: str, language: Language) -> str | None:
    """Names and quoted titles that it shares with the source say nothing of its language."""
    if len(new) < wording.ENOUGH_TO_TELL:
        return None
    shared = set(wording.words_in(old))
    own = " ".join(dict.fromkeys(word for word in wording.words_in(new) if word not in shared))
    other = wording.other_language(new, language)
    return f"it is in {other}, not in {language.name}" if other and wording.other_language(own, language) else None


def _keeps_a_sentence(old: str, new: str) -> bool:
    kept = set(wording.sentences(old)).intersection(wording.sentences(new))
    return any(wording.ordinary_words(sentence) > 2 and wording.is_sentence(sentence) for sentence in kept)


def _check_size(old: str, new: str) -> None:
    old_size = wording.size(old)
    new_size = wording.size(new)
    has_fewer_sentences = len(wording.sentences(new)) < len(wording.sentences(old))
    breaks_off = wording.ends_a_sentence(old) and not wording.ends_a_sentence(new)
    least = 0.5 if has_fewer_sentences or breaks_off else 0.3
    if (old_size >= 40 and new_size < least * old_size) or (
        wording.is_sentence(old) and not any(map(str.isalpha, new))
    ):
        raise Refused("much of it is missing")
    if new_size > 3 * old_size + 50:
        raise Refused("it says far more than the source")
