"""The checks on translated messages."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from offhand.core.wording import brief, some
from offhand.project.text import with_margins_of
from offhand.translate import placeholders, wording_checks
from offhand.translate.catalogues.catalogue import Catalogue, Message, Refused, Text, texts_of
from offhand.translate.languages import CATEGORIES
from offhand.translate.placeholder_checks import check_marks

_COUNT = re.compile(r"count|num|total|amount|quantity|\bn\b|^%arg$|\)d$|%d", re.I)
_IN_BRACES = re.compile(r"\{\{? ?[\w.]+ ?\}\}?")
_UNTRANSLATED = "it is not translated"


def accepted(catalogue: Catalogue, message: Message, answer: object) -> Text:
    """Return the answer as it is to be written. Raises Refused."""
    if isinstance(message.source, str):
        return _accepted_text(catalogue, message, message.source, answer, frozenset())
    return _accepted_forms(catalogue, message, message.source, answer)


def judge(
    catalogue: Catalogue, asked: Sequence[Message], answers: Mapping[str, object]
) -> tuple[dict[str, Text], dict[str, str]]:
    """Return the answers that pass, and why each of the others does not."""
    passed: dict[str, Text] = {}
    refused = {}
    for message in asked:
        try:
            passed[message.id] = accepted(catalogue, message, answers.get(message.id))
        except Refused as refusal:
            refused[message.id] = str(refusal)
    # Short ones can only be judged together. A language may borrow "pull request" or "Status", but not a fifth of all
    # its phrases, nor every word.
    copies = _copies(catalogue, passed)
    phrases = [key for key, text in copies.items() if wording_checks.ordinary_words(text) and " " in text.strip()]
    if len(phrases) >= len(asked) / 5:
        refused |= dict.fromkeys(phrases, _UNTRANSLATED)
    if len(copies) == len(passed) and (len(copies) > 1 or refused):
        refused |= dict.fromkeys(copies, _UNTRANSLATED)
    translated = [key for key in passed if key not in copies]
    try:
        sources = wording_of(catalogue, *(catalogue.messages[key].source for key in translated))
        wording_checks.check_language(
            sources, wording_of(catalogue, *map(passed.get, translated)), catalogue.pair.language
        )
    except Refused as refusal:
        refused |= dict.fromkeys(translated, str(refusal))
    return {key: text for key, text in passed.items() if key not in refused}, refused


def doubts(catalogue: Catalogue, answers: Mapping[str, Text]) -> list[str]:
    """Return what is odd about a file's answers, though each passed."""
    found = []
    copies = list(_copies(catalogue, answers))
    if len(copies) >= max(4, len(answers) / 4):
        found.append(f"{len(copies)} messages are the same as in the source: {some(copies, 3)}")
    sources = defaultdict(set)
    for key, answer in answers.items():
        source = _letters(catalogue.messages[key].general_source)
        if len(source) > 15:
            sources[str(answer)].add(source)
    repeated = [f"“{brief(answer, 40)}”" for answer, different in sources.items() if len(different) > 3]
    if repeated:
        found.append(f"many different messages became {some(repeated, 2)}")
    return found


def asked_forms(message: Message) -> dict[str, str]:
    """Return a plural as the model sees it: the forms to write, each holding the source's text for it."""
    assert isinstance(message.source, dict)
    wanted = {*message.forms, "other"} | ({"zero"} & message.source.keys())
    return {form: message.source.get(form, message.general_source) for form in CATEGORIES if form in wanted}


def wording_of(catalogue: Catalogue, *texts: Text | None) -> str:
    """Return all of these messages but their placeholders."""
    forms = dict.fromkeys(form for text in texts for form in texts_of(text))
    return ". ".join(placeholders.marks_of(form, catalogue.markdown).wording for form in forms)


def is_untranslated(catalogue: Catalogue, source: Text, text: Text) -> bool:
    """Return whether a text is still a sentence of the source's. A name, an address or "OK" may stay as it is."""
    sources = set(map(_letters, texts_of(source)))
    same = [form for form in texts_of(text) if _letters(form) in sources]
    return catalogue.pair.changes_language and any(
        wording_checks.is_sentence(wording_of(catalogue, form)) for form in same
    )


def _copies(catalogue: Catalogue, answers: Mapping[str, Text]) -> dict[str, str]:
    """Return the wording of each answer that is its source again, unless that is plainly a name."""
    copies = {}
    for key, answer in answers.items():
        is_the_same = set(texts_of(answer)).issubset(texts_of(catalogue.messages[key].source))
        if (
            is_the_same
            and catalogue.pair.changes_language
            and not wording_checks.is_a_name(wording_of(catalogue, answer))
        ):
            copies[key] = wording_of(catalogue, answer)
    return copies


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text)).casefold()


def _accepted_forms(catalogue: Catalogue, message: Message, source: dict[str, str], answer: object) -> Text:
    language = catalogue.pair.language
    given = answer if isinstance(answer, dict) else {"other": answer}
    if not language.counts_with("other"):  # In Russian it is only for fractions, and reads as `few` does.
        given = {"other": given.get("few")} | given
    is_foreign = any(form not in message.forms and not language.has_category(form) for form in given)
    if not all(map(given.get, message.forms)) or (is_foreign and catalogue.fixed_forms):
        raise Refused(f"it needs an object with exactly the forms {', '.join(message.forms)}")
    counts = _counts(source)
    forms = {}
    for form in CATEGORIES:
        is_welcome = not catalogue.fixed_forms and (language.has_category(form) or form == "zero")
        if form in message.forms or (is_welcome and given.get(form)):
            try:
                forms[form] = _accepted_form(catalogue, message, source, form, given[form], counts)
            except Refused as refusal:
                raise Refused(f"in the form `{form}`, {refusal}") from None
    return forms


def _counts(source: dict[str, str]) -> frozenset[str]:
    """Return the arguments that may be a plural's count."""
    general = placeholders.marks_of(source["other"])
    if len(general.arguments) == 1:
        return general.arguments
    everywhere = frozenset.intersection(*(placeholders.marks_of(text).arguments for text in source.values()))
    counts = {mark for mark in general.arguments if mark not in everywhere or _COUNT.search(mark)}
    if "$" not in source["other"] and len(counts - general.named) > 1:
        counts &= general.named  # Of "%d in %d", the one that is left would show the first number, whichever it meant.
    return frozenset(counts)


def _accepted_form(
    catalogue: Catalogue, message: Message, source: dict[str, str], form: str, answer: object, counts: frozenset[str]
) -> str:
    """Return one form of a plural. That for a single number may spell it out, or follow the source's own."""
    if not catalogue.pair.language.names_its_number(form):
        return _accepted_text(catalogue, message, source["other"], answer, frozenset())
    try:
        return _accepted_text(catalogue, message, source["other"], answer, counts)
    except Refused:
        return _accepted_text(catalogue, message, source.get(form, source["other"]), answer, counts)


def _accepted_text(
    catalogue: Catalogue, message: Message, source: str, answer: object, optional: frozenset[str]
) -> str:
    if not isinstance(answer, str) or not answer.strip():
        raise Refused("it must be one string that is not empty")
    text = _tidied(source, answer)
    language = catalogue.pair.language
    check_marks(source, text, language, catalogue.markdown, optional)
    if text == message.id != source and ("." in text or "_" in text):
        raise Refused("it is the id, not a translation")
    old = wording_of(catalogue, source)
    new = wording_of(catalogue, text)
    wording_checks.check_for_remarks(old, new, language)
    if placeholders.is_date_pattern(source):
        return catalogue.escaped(message, text)
    if is_untranslated(catalogue, message.source, text):
        raise Refused(_UNTRANSLATED)
    if catalogue.pair.changes_language:
        wording_checks.check_sentences(old, new)
    wording_checks.check_script(old, new, language)
    wording_checks.check_language(old, new, language)
    wording_checks.check_numbers(old, new)
    if text.count("\n") > 2 * source.count("\n") + 2 and not catalogue.markdown:
        raise Refused("it has lines that the source lacks")
    if text.count("|") >= source.count("|") + len(CATEGORIES):
        raise Refused("it repeats itself")
    # Each language has its own number of plural forms, so that the length says nothing.
    has_variants = placeholders.is_icu(source + text) or "|" in (source + text).replace("'|'", "")
    if not has_variants:
        wording_checks.check_length(old, new)
    return catalogue.escaped(message, text)


def _tidied(source: str, answer: str) -> str:
    """Return the answer with the source's space around it, and without escapes that were added for the file's sake."""
    text = answer.encode(errors="replace").decode().strip()
    if "\r" not in source:
        text = text.replace("\r\n", "\n")
    if "\\" not in source:
        text = text.replace("\\'", "'").replace('\\"', '"').replace("\\n", "\n")
    # Symfony fills `{{ limit }}` only as it is spelled.
    spellings = {mark.replace(" ", ""): mark for mark in _IN_BRACES.findall(source)}
    text = _IN_BRACES.sub(lambda mark: spellings.get(mark[0].replace(" ", ""), mark[0]), text)
    return with_margins_of(source, text)
