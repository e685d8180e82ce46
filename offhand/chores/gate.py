"""Judge a file's new text by how it differs from the old one."""

import re
from dataclasses import dataclass
from functools import cached_property

from offhand import formats
from offhand.chores.file_job import Result
from offhand.chores.inputs import Input
from offhand.chores.kinds import Kind, Task
from offhand.chores.undone import uncommented, unset_values
from offhand.chores.unwrap import strays
from offhand.chores.vouching import Brief
from offhand.core.errors import Rejected
from offhand.core.finding import Finding, Weight
from offhand.core.wording import brief, plural, some
from offhand.formats import checks, comments
from offhand.formats.format import Format, Nature, Part, Retyped, Unit
from offhand.formats.likeness import words
from offhand.formats.omissions import Comparison
from offhand.project.text import line_changes

NOT_RUN = "code changed and nothing ran it; `implement` would, with a check"
MODELS_WORD = "that it needs no change is only the model's word"
_WRAPPED = (Unit.LINE, Unit.PASSAGE, Unit.STATEMENT)  # A translation need not have as many of these.


def require(findings: list[Finding], result: Result) -> None:
    """Raise Rejected for the findings that block. The others become doubts."""
    faults = [finding for finding in findings if finding.weight is Weight.FAULT]
    if faults:
        raise Rejected(faults)
    result.doubts += [finding.text for finding in findings]


def whole_and_valid(name: str, old: str | None, new: str, instructions: str) -> Result:
    """The checks on any text that a model wrote."""
    result = Result(new, checks=["complete"])
    require(strays(name, old or "", new, instructions) or checks.elisions(name, old, new), result)
    require(checks.syntax(name, old, new), result)
    if formats.of(name).reads(new) and formats.of(name).nature is not Nature.PROSE and not result.doubts:
        result.checks.append("syntax")
    return result


@dataclass
class Gate:
    name: str
    old: str
    kind: Kind
    task: Task
    guessed: bool = False
    source: Input | None = None  # What the file is a translation of.

    @cached_property
    def format(self) -> Format:
        return formats.of(self.name)

    def review(self, new: str, deletes_on_purpose: bool = False, is_a_piece: bool = False) -> Result:
        """Raises Rejected. A deletion is on purpose when an edit block made it."""
        if self.task.sorts_lines and not _is_sorted(new):
            raise Rejected([Finding("the lines are not in order")])
        if new.rstrip("\n") == self.old.rstrip("\n"):
            return Result(self.old) if is_a_piece else self._review_no_change()
        result = whole_and_valid(self.name, self.old, new, self.task.text if "\n" not in self.task.text else "")
        if self.kind is Kind.ANNOTATE and self._review_annotations(new, result):
            if not is_a_piece:
                self._require_work(new)
            return result
        comparison = checks.compare(self.name, self.old, new)
        self._review_losses(new, comparison.missing, deletes_on_purpose, result)
        if not deletes_on_purpose:
            self._require_no_remark(new, comparison)
        if self.kind is Kind.TRANSLATE:
            result.doubts.append("its messages cannot be read one by one, so the translation was not checked")
        elif self.format.nature is Nature.CODE:
            self._review_code(new, result)
        elif self.format.nature is Nature.DATA or self.format.behaviour(self.old, new):  # Prose may be only rewrapped.
            self._review_content(new, comparison, result)
        return result

    def _review_no_change(self) -> Result:
        self._require_work(self.old)
        unset = unset_values(self.task, self.format, self.old)
        if unset:
            raise Rejected(Finding(f"nothing changed, though {fault}") for fault in unset)
        is_documented = self.kind is Kind.ANNOTATE and self.task.adds_docstrings and self.format.has_docstrings
        is_checked = is_documented or self.task.sorts_lines or self.task.final_newline is not None
        return Result(self.old, doubts=[] if is_checked else [MODELS_WORD])

    def _require_work(self, new: str) -> None:
        if self.kind is Kind.TRANSLATE and new == self.old and self.source is None:
            raise Rejected([Finding("the text is not translated: it is the source again")])
        if self.kind is not Kind.ANNOTATE or not self.task.adds_comments or self._has_a_new_comment(new):
            return
        bare = uncommented(self.task, self.format, self.old)
        if bare:
            lacking = "docstring" if self.format.has_docstrings else "comment"
            raise Rejected([Finding(f"no {lacking} was added, though these have none: {some(bare)}")])
        if new != self.old and not self.task.is_about_types and not self.task.is_about_layout:
            raise Rejected([Finding("no comment was added")])

    def _has_a_new_comment(self, new: str) -> bool:
        """Elixir's documentation is no comment, so more words count too."""
        known = {comment.text for comment in self.format.comments(self.old)}
        is_new = any(comment.text not in known for comment in self.format.comments(new))
        return is_new or (not self.format.has_hints and len(words(new)) > len(words(self.old)))

    def _review_annotations(self, new: str, result: Result) -> bool:
        """False if this does not settle it, and it is to be judged as an edit too."""
        changes = self.format.behaviour(self.old, new)
        old_comments = self.format.comments(self.old)
        new_comments = self.format.comments(new)
        if self.guessed and self.task.may_mean_a_feature and changes and len(new_comments) <= len(old_comments):
            return False
        if self.old.startswith(("#!/", "#! /")) and self.old.partition("\n")[0] != new.partition("\n")[0]:
            raise Rejected([Finding("the #! line must stay the first")])
        if not self.task.is_about_types:
            changes = [Finding(change.text) if isinstance(change, Retyped) else change for change in changes]
        require(changes + comments.lost_meaning(old_comments, new_comments), result)
        self._note_dropped_comments(new, result)
        self._note_respacing(new, result)
        if not changes:
            result.checks.append("same behaviour")
        return self.format.reads(self.old)

    def _note_respacing(self, new: str, result: Result) -> None:
        """It runs as before, but a project's formatter may now refuse it."""
        if self.task.is_about_layout:
            return
        added, removed = line_changes(self.old, new)
        kept = {"".join(line.split()) for line in added}
        respaced = [line for line in removed if line.strip() and "".join(line.split()) in kept]
        if respaced:
            result.doubts.append(f"the spacing of {plural(len(respaced), 'line')} changed, which was not asked for")

    def _note_dropped_comments(self, new: str, result: Result) -> None:
        dropped = comments.dropped(self.format.comments(self.old), self.format.comments(new))
        if dropped:
            result.doubts.append(f"comments are gone: {some(dropped, 2)}")

    def _review_losses(self, new: str, missing: list[Part], on_purpose: bool, result: Result) -> None:
        if self.kind is Kind.TRANSLATE and len(new.encode()) > 0.6 * len(self.old.encode()):
            missing = [part for part in missing if part.unit not in _WRAPPED]
        labels = [part.label for part in missing]
        if missing and not on_purpose:
            count = plural(len(missing), missing[0].unit) if len({part.unit for part in missing}) == 1 else "parts"
            detail = "Answer with edit blocks, which leave the rest as it is. To delete, use a block that replaces it."
            raise Rejected([Finding(f"{count} of the file went missing: {some(labels)}", detail=detail)])
        if not on_purpose and self.kind is not Kind.TRANSLATE and _keeps_next_to_nothing(self.old, new):
            raise Rejected([Finding(f"the reply is not the file (`{brief(new, 80)}`)")])
        if not missing:
            result.checks.append("nothing lost")
        elif self._were_asked_for(missing, new):
            result.remarks.append(f"deleted {some(labels)}")
        else:
            result.doubts.append(f"deleted {some(labels)}")

    def _require_no_remark(self, new: str, comparison: Comparison) -> None:
        """A passage that appears at the very top or bottom of a whole page, unasked, is the model talking."""
        if self.format.nature is not Nature.PROSE or self.task.may_add or self.kind is Kind.TRANSLATE:
            return
        text = new.strip()
        for part in comparison.added:
            if part.unit in _WRAPPED and self.old.strip() and (text.startswith(part.text) or text.endswith(part.text)):
                detail = "If it is meant to be, add it with an edit block."
                raise Rejected([Finding(f"`{part.label}` is not part of the file", detail=detail)])

    def _were_asked_for(self, missing: list[Part], new: str) -> bool:
        """Whether the task names each part that went, or the key or section that held it."""
        asked = Brief(self.task, self.format, self.old, new)
        holder = None
        for part in missing:
            is_held = holder is not None and (part.depth > holder.depth or _is_under_heading(part, holder))
            if not is_held:
                holder = part
                if not asked.deletes(part):
                    return False
        return True

    def _review_code(self, new: str, result: Result) -> None:
        if not self.format.reads(self.old):
            result.doubts.append("no parser reads it, and nothing ran it")
        elif self.format.behaviour(self.old, new):
            result.doubts.append(NOT_RUN)
        else:
            result.checks.append("same behaviour")
            self._note_respacing(new, result)
        self._note_comments(new, result)

    def _note_comments(self, new: str, result: Result) -> None:
        lost = comments.lost_meaning(self.format.comments(self.old), self.format.comments(new))
        result.doubts += [finding.text for finding in lost]
        self._note_dropped_comments(new, result)

    def _review_content(self, new: str, comparison: Comparison, result: Result) -> None:
        changed = [pair for pair in comparison.changed if not pair[0].is_group or not pair[1].is_group]
        added = comparison.added
        asked = Brief(self.task, self.format, self.old, new)
        if self.format.nature is Nature.DATA:
            from offhand.chores.rewording import review_messages

            self._note_comments(new, result)
            result.doubts += unset_values(self.task, self.format, new)
            if not self.format.reads(new):
                result.doubts.append(f"it is not plain {self.format.name}, so its syntax was not checked")
            if review_messages(self, new, result):
                changed = [pair for pair in changed if self.task.corrects and asked.turns_a_meaning(*pair)]
                added = [] if self.source else added
            elif changed and changed[0][0].unit is Unit.KEY:
                result.remarks.append(f"changed {some([after.label for _, after in changed])}")
        unexplained = [after for before, after in changed if not asked.explains(before, after)]
        unexplained += [part for part in added if not asked.spells_out(part)]
        if comparison.is_reordered and not comparison.missing and not self.task.is_about_order:
            result.doubts.append("its order changed")
        if unexplained:
            labels = [f"`{part.label}`" for part in unexplained]
            result.doubts.append(f"no check can judge what is new in {some(labels, 2)}")


def _is_under_heading(part: Part, holder: Part) -> bool:
    return holder.unit is Unit.SECTION and part.unit is not Unit.SECTION


def _is_sorted(text: str) -> bool:
    """In any of the usual orders. The first line may be a header."""
    lines = [line.strip() for line in text.split("\n") if line.strip()][1:]
    orders = (str, str.casefold, words, _natural)
    return not text.isascii() or any(lines == sorted(lines, key=order) for order in orders)


def _natural(line: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), line.casefold())


def _keeps_next_to_nothing(old: str, new: str) -> bool:
    """A remark or a refusal may be as long as a short file."""
    old_words = set(words(old))
    is_one_passage = "\n" not in new.strip()
    return is_one_passage and len(old_words) > 2 and len(old_words.intersection(words(new))) < len(old_words) / 4
