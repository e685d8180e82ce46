"""Judge a file's new text by how it differs from the old one. No check here knows the task."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from offhand import formats
from offhand.core.errors import Rejected
from offhand.core.finding import Finding, Weight, doubt, weighing
from offhand.core.wording import brief, plural, some
from offhand.delegate.file_job import Draft
from offhand.delegate.inputs import Input
from offhand.delegate.kinds import Kind
from offhand.formats import checks, comments
from offhand.formats.comments import Commented
from offhand.formats.format import Format, Nature, Part, Unit
from offhand.formats.likeness import words
from offhand.translate.languages import Language

NOT_RUN = "code changed and nothing ran it; `implement` would, with a check"
NOT_JUDGED = "no check can tell whether this is what was asked"
MODELS_WORD = "that it needs no change is only the model's word"
_WRAPPED = (Unit.LINE, Unit.PASSAGE, Unit.STATEMENT)  # A translation need not have as many of these.


def without_faults(findings: list[Finding]) -> list[Finding]:
    """Return the findings, or raise Rejected if any is a fault."""
    if faults := weighing(Weight.FAULT, findings):
        raise Rejected(faults)
    return findings


def whole_and_valid(name: str, old: str | None, new: str) -> Draft:
    """Return a draft of a text that leaves nothing out and parses, or raise Rejected."""
    findings = without_faults(checks.elisions(name, old, new) or checks.syntax(name, old, new))
    draft = Draft(new, findings, checks=["complete"])
    file_format = formats.of(name)
    if file_format.reads(new) and file_format.nature is not Nature.PROSE and not findings:
        draft.checks.append("syntax")
    return draft


@dataclass
class Gate:
    name: str
    old: str
    kind: Kind
    source: Input | None = None  # What the file is a translation of.
    into: Sequence[Language] = ()  # What it is to be translated into, if the caller said.

    @cached_property
    def format(self) -> Format:
        return formats.of(self.name)

    def review(self, new: str, deletes_on_purpose: bool = False) -> Draft:
        """Return the new text with its findings, or raise Rejected. An edit block deletes on purpose."""
        if new.rstrip("\n") == self.old.rstrip("\n"):
            if self.kind is Kind.TRANSLATE and self.source is None:
                raise Rejected([Finding("the text is not translated: it is the source again")])
            return Draft(self.old, [doubt(MODELS_WORD)])
        draft = whole_and_valid(self.name, self.old, new)
        if self.kind is Kind.ANNOTATE and self.format.reads(self.old):
            self._review_annotations(draft)
        else:
            self._review_edit(draft, deletes_on_purpose)
        return draft

    def _review_annotations(self, draft: Draft) -> None:
        old = Commented(self.format, self.old)
        new = Commented(self.format, draft.text)
        findings = without_faults(self.format.behaviour(self.old, draft.text) + comments.faults(old, new))
        draft.findings += findings or comments.doubts(old, new)
        if not draft.findings:
            draft.checks.append("same behaviour")

    def _review_edit(self, draft: Draft, deletes_on_purpose: bool) -> None:
        new = draft.text
        if self.kind is Kind.ANNOTATE:
            without_faults(self.format.behaviour(self.old, new))
        comparison = checks.compare(self.name, self.old, new)
        missing = comparison.missing
        if self.kind is Kind.TRANSLATE and len(new.encode()) > 0.6 * len(self.old.encode()):
            missing = [part for part in missing if part.unit not in _WRAPPED]
        if not deletes_on_purpose:
            self._require_the_whole_file(new, missing)
        if missing:
            draft.findings.append(doubt(f"deleted {_labels(missing)}"))
        else:
            draft.checks.append("nothing lost")
        draft.findings += comments.gone(Commented(self.format, self.old), Commented(self.format, new))
        if self.format.nature is Nature.DATA and self.kind is Kind.EDIT:
            from offhand.delegate.rewording import review_messages

            review_messages(self, new, draft)
        changed = [after for _, after in comparison.changed] + comparison.added
        draft.findings.append(doubt(self._what_is_unproved(new, changed)))

    def _require_the_whole_file(self, new: str, missing: list[Part]) -> None:
        if missing:
            count = plural(len(missing), missing[0].unit) if len({part.unit for part in missing}) == 1 else "parts"
            detail = "Answer with edit blocks, which leave the rest as it is. To delete, use a block that replaces it."
            raise Rejected([Finding(f"{count} of the file went missing: {_labels(missing)}", detail=detail)])
        if self.kind is not Kind.TRANSLATE and _keeps_next_to_nothing(self.old, new):
            raise Rejected([Finding(f"the reply is not the file (`{brief(new, 80)}`)")])

    def _what_is_unproved(self, new: str, changed: list[Part]) -> str:
        if self.kind is Kind.TRANSLATE:
            return "its messages cannot be read one by one, so the translation was not checked"
        if self.format.nature is not Nature.PROSE and not self.format.reads(new):
            return "no parser reads it, and nothing ran it"
        if self.format.nature is Nature.CODE:
            return NOT_RUN
        # A changed line does not show which section its key is in.
        keys = [part for part in changed if part.unit is Unit.KEY]
        return f"{NOT_JUDGED}: {_labels(keys)}" if keys else NOT_JUDGED


def _labels(parts: list[Part]) -> str:
    return some([part.label for part in parts])


def _keeps_next_to_nothing(old: str, new: str) -> bool:
    """Whether a reply is one line with few of the file's words, as a remark or a refusal is."""
    old_words = set(words(old))
    is_one_line = "\n" not in new.strip()
    return is_one_line and len(old_words) > 2 and len(old_words.intersection(words(new))) < len(old_words) / 4
