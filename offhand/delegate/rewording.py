"""An edit to a catalogue: each message that it changed gets a translation's checks."""

from dataclasses import replace
from pathlib import PurePath
from typing import TYPE_CHECKING

from offhand.core.errors import DelegateError, Rejected
from offhand.core.finding import Finding, doubt
from offhand.delegate.file_job import Draft
from offhand.translate import catalogues, languages, messages
from offhand.translate.catalogues.catalogue import Catalogue, Pair, Refused
from offhand.translate.languages import UNKNOWN

if TYPE_CHECKING:
    from offhand.delegate.gate import Gate

_GENERAL_SUFFIXES = (".json", ".jsonc", ".yaml", ".yml", ".properties")  # Most such files are no catalogues.
_HOMES_OF_LOCALES = ("locale", "i18n", "l10n", "lang", "translation", "messages", "strings")


def review_messages(gate: "Gate", new: str, draft: Draft) -> None:
    """Check each message that an edit changed, if the file is a catalogue. Raises Rejected."""
    pair = _pair(gate)
    reader = catalogues.reader_of(gate.name)
    if reader is None or not reader.holds_messages(gate.old):
        return
    if gate.name.endswith(_GENERAL_SUFFIXES) and not (gate.source or pair.language.code):
        return
    try:
        before = catalogues.read(pair)
        after = catalogues.read(replace(pair, target=new))
    except DelegateError:
        return
    changed = [key for key, old in before.messages.items() if after.messages.get(key, old).current != old.current]
    known = _faults(before, [key for key in changed if before.messages[key].current])
    faults = [fault for fault in _faults(after, changed) if fault not in known]
    if not faults:
        draft.checks.append("placeholders")
    elif gate.source is None and pair.language.base in ("", "en"):  # The original's own placeholders may change.
        draft.findings += map(doubt, faults[:3])
    else:
        advice = "" if gate.source else " (to change that on purpose, change its source and add it to `files`)"
        raise Rejected(Finding(fault + advice) for fault in faults)


def _pair(gate: "Gate") -> Pair:
    """Return the file with its source or, where none was given, with its own earlier text."""
    if gate.source:
        source_language, language = languages.between(gate.source.name, gate.name) or (UNKNOWN, UNKNOWN)
        return Pair(gate.name, gate.source.shown, gate.old, language, source_language)
    # Elsewhere, a folder such as `it` or `is` says nothing of a language.
    is_among_locales = any(word in gate.name.lower() for word in _HOMES_OF_LOCALES)
    in_path = languages.in_path(gate.name if is_among_locales else PurePath(gate.name).name)
    language = next(iter(gate.into or reversed(in_path)), UNKNOWN)
    return Pair(gate.name, gate.old, gate.old, language, language)


def _faults(catalogue: Catalogue, keys: list[str]) -> list[str]:
    faults = catalogue.faults()
    for key in keys:
        message = catalogue.messages[key]
        try:
            accepted = messages.accepted(catalogue, message, message.current)
        except Refused as refusal:
            faults.append(f"{key}: {refusal}")
            continue
        if isinstance(accepted, str) and accepted.count("'") != str(message.current).count("'"):
            faults.append(f"{key}: an apostrophe must be escaped")
    return faults
