"""An edit to a catalogue: each message that it changed gets a translation's checks."""

import re
from dataclasses import replace
from pathlib import PurePath
from typing import TYPE_CHECKING

from offhand.chores.file_job import Result
from offhand.core.errors import DelegateError, Rejected
from offhand.core.finding import Finding
from offhand.formats import catalogues, languages, messages, placeholders
from offhand.formats.catalogues.catalogue import Catalogue, Message, Pair
from offhand.formats.placeholder_checks import Refused

if TYPE_CHECKING:
    from offhand.chores.gate import Gate

_GENERAL_SUFFIXES = (".json", ".jsonc", ".yaml", ".yml", ".properties")  # Most such files are no catalogues.
_HOME_OF_LOCALES = re.compile(r"locale|i18n|l10n|lang|translation|messages|strings", re.I)


def review_messages(gate: "Gate", new: str, result: Result) -> bool:
    """False for a file that is no catalogue. Raises Rejected."""
    if not _is_catalogue(gate):
        return False
    pair = _pair(gate)
    try:
        before = catalogues.read(pair)
        after = catalogues.read(replace(pair, target=new))
    except DelegateError:
        return False
    faults = [fault for fault in after.faults() if fault not in before.faults()]
    for message in after.messages.values():
        old = before.messages.get(message.id)
        if old and message.current != old.current:
            fault = _fault(after, message)
            if fault and (not old.current or fault != _fault(before, old)):
                faults.append(f"{message.id}: {fault}")
    # The source language's own placeholders may change, and so may those that the task itself spells out.
    is_original = gate.source is None and pair.language.base in ("", "en") and not gate.task.is_about_translation
    if faults and not is_original and not placeholders.appear_in(gate.task.text):
        raise Rejected(map(Finding, faults))
    result.doubts += faults[:3]
    if not faults:
        result.checks.append("placeholders")
    return True


def _is_catalogue(gate: "Gate") -> bool:
    path = PurePath(gate.name)
    names_a_language = languages.in_path(gate.name if _HOME_OF_LOCALES.search(gate.name) else path.name)
    if path.suffix in _GENERAL_SUFFIXES and not (gate.source or gate.task.says_translate or names_a_language):
        return False
    reader = catalogues.reader_of(gate.name)
    return reader is not None and reader.holds_messages(gate.old)


def _pair(gate: "Gate") -> Pair:
    if gate.source:
        both = languages.between(gate.source.name, gate.name) or (languages.UNKNOWN, languages.UNKNOWN)
        return Pair(gate.name, gate.source.shown, gate.old, both[1], both[0])
    named = languages.named_in(gate.task.text) if gate.task.says_translate else []
    language = next(iter(named or reversed(languages.in_path(gate.name))), languages.UNKNOWN)
    return Pair(gate.name, gate.old, gate.old, language, language)


def _fault(catalogue: Catalogue, message: Message) -> str:
    try:
        accepted = messages.accepted(catalogue, message, message.current)
    except Refused as refusal:
        return str(refusal)
    if isinstance(accepted, str) and accepted.count("'") != str(message.current).count("'"):
        return "an apostrophe must be escaped"
    return ""
