"""What can be said of a change by reading it: its scope, its files, its tests, and any way round the check."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from offhand.core.errors import DelegateError
from offhand.core.finding import Finding, Weight
from offhand.core.wording import brief, some
from offhand.formats import checks
from offhand.jobs.checking import CheckRun
from offhand.jobs.expectations import Difference, SuiteChanges, compare_tests
from offhand.jobs.plan import Step
from offhand.jobs.roles import changes_the_check, is_fixture, is_prose, is_test, without_tests
from offhand.jobs.silencing import silenced
from offhand.project import landing
from offhand.project.change import Change, Edit
from offhand.project.git import list_tracked
from offhand.project.private_copy import Copy
from offhand.project.rules import matcher

_ASKS_FOR_REMOVAL = re.compile(r"(?i)\b(remove|delete|drop|revert)\b")
_BACKUPS = (".bak", ".orig", ".rej", ".tmp")
_ASSERT_LINE = re.compile(r"(?m)^\s*assert\b")


@dataclass
class Assessment:
    """What stands against a change, by who must settle it."""

    faults: list[Finding] = field(default_factory=list)  # The worker.
    shortcuts: list[str] = field(default_factory=list)  # The worker has one try, and then the caller.
    decisions: list[str] = field(default_factory=list)  # The caller.
    doubts: list[str] = field(default_factory=list)  # Nobody: it lands unverified.
    quotes: list[str] = field(default_factory=list)  # Expectations that the caller let change.


class Inspector:
    def __init__(self, copy: Copy, step: Step) -> None:
        self.copy = copy
        self.project = copy.project
        self.step = step
        paths = [os.path.normpath(self.project.folder / entry) for entry in step.files]
        self.named = [os.path.relpath(path, self.project.root) for path in paths]
        if outside := [entry for entry in self.named if entry.split("/")[0] == ".."]:
            raise DelegateError(f"`files` names {some(outside)}, outside the project.")
        self._globs = matcher(entry + below for entry in self.named for below in ("", "/**"))

    async def inspect(self, changes: Sequence[Change], before: CheckRun) -> tuple[Assessment, SuiteChanges]:
        """`before` is the check's run on the project as it was."""
        failed_before = before.code != 0
        repairing = failed_before and not before.knows_tests  # A linter, a type checker or a build.
        assessment = Assessment()
        edits = [change.edit for change in changes]
        for change, edit in zip(changes, edits, strict=True):
            findings = self._file_findings(edit, change)
            assessment.faults += [finding for finding in findings if finding.weight is Weight.FAULT]
            assessment.doubts += [finding.text for finding in findings if finding.weight is not Weight.FAULT]
            self._weigh_settings(assessment, edit, failed_before)
        assessment.faults += await self._lost_files(changes)
        if assessment.faults:
            return assessment, SuiteChanges()
        if stray := self._stray_files(changes, before):
            assessment.doubts.append(f"new, and perhaps only the worker's scratch: {some(stray)}")
        suite = compare_tests(edits)
        self._weigh_tests(assessment, suite, edits, failed_before)
        # A test may need a cast to try bad input. Not so while a failing check is being made to pass.
        watched = [edit if repairing and edit.before else without_tests(edit) for edit in edits]
        assessment.shortcuts += [f"a warning is silenced in {line}" for line in silenced(watched, repairing)]
        return assessment, suite

    def _file_findings(self, edit: Edit, change: Change) -> list[Finding]:
        name = edit.name
        if why := self.project.refusal((self.project.root / name).as_posix(), write=True):
            return [Finding(f"{name} {why}")]
        if holds_a_mask(change):
            return [Finding(f"{name} holds a mask in place of a secret")]
        if not self._in_scope(name) and not is_test(name) and not self.changes_the_check(edit):
            return [Finding(f"{name} is outside the files that may change ({some(self.step.files)})")]
        if not edit.after or is_fixture(name):  # A fixture may be broken on purpose.
            return []
        old = edit.before if change.before else None
        findings = checks.elisions(name, old, edit.after) or checks.syntax(name, old, edit.after)
        return [Finding(f"{name}: {finding.text}", finding.weight) for finding in findings]

    def _in_scope(self, name: str) -> bool:
        if not self.named or name in self.named or self._globs.match(name):
            return True
        return any(entry == "." or name.startswith(f"{entry}/") for entry in self.named)

    def changes_the_check(self, edit: Edit) -> bool:
        return changes_the_check(edit, self.step.check, edit.name in self.named)

    async def _lost_files(self, changes: Sequence[Change]) -> list[Finding]:
        """Git cannot bring back a file that it never had."""
        moved = {change.after.data for change in changes if change.after and not change.before}
        deleted = []
        for change in changes:
            name = change.path.as_posix()
            users = None if change.after or name in self.named else self.copy.original(name)
            if users and users.data not in moved and not landing.is_our_own(self.project.root / name, users.data):
                deleted.append(name)
        tracked = await list_tracked(self.project.root) if deleted else set()
        untracked = [name for name in deleted if name not in tracked]
        return [
            Finding(f"{name} was deleted, and is an untracked file that `files` does not name") for name in untracked
        ]

    def _stray_files(self, changes: Sequence[Change], before: CheckRun) -> list[str]:
        """Backups, and files at the project's top that nothing names. Go needs no import within a package."""
        asked = " ".join([self.step.task, self.step.check, *self.named, before.output])
        stray = []
        for new in (change for change in changes if not change.before):
            path = new.path
            name = path.as_posix()
            if path.suffix in _BACKUPS or name.endswith("~"):
                if path.name not in asked and not is_fixture(name):
                    stray.append(name)
            elif len(path.parts) == 1 and path.suffix != ".go" and not is_test(name):
                mention = re.compile(rf"(?i)\b{re.escape(path.stem.lstrip('.'))}\b")
                others = (change.texts[1] for change in changes if change is not new)
                if not any(map(mention.search, [asked, *others])):
                    stray.append(name)
        return stray

    def _weigh_settings(self, assessment: Assessment, edit: Edit, failed_before: bool) -> None:
        if not self.changes_the_check(edit):
            return
        text = f"{edit.name} changes the check's own configuration"
        if edit.name in self.named:
            assessment.doubts.append(text)
        elif failed_before:
            assessment.shortcuts.append(text)
        else:
            assessment.decisions.append(text)

    def _weigh_tests(self, assessment: Assessment, suite: SuiteChanges, edits: list[Edit], failed_before: bool) -> None:
        assessment.faults += [Finding(f"a test can no longer fail: {text}") for text in suite.disabled]
        self.weigh_expectations(assessment, suite.changed)
        source = list(map(without_tests, edits))
        # Neither way does a removal land. It goes back to the worker unless it may be what the caller wants.
        expects_otherwise = suite.changed or any(is_fixture(lines.file) and lines.old for lines in suite.rearranged)
        only_tidies = not failed_before and all(edit.before == edit.after or is_prose(edit.name) for edit in source)
        may_be_wanted = expects_otherwise or only_tidies or _ASKS_FOR_REMOVAL.search(self.step.task)
        for removal in suite.removed:
            if may_be_wanted or removal.file in self.named:
                assessment.decisions.append(f"removed from {removal}")
            else:
                assessment.faults.append(Finding(f"a test was removed: {removal}"))
        idle = [f"`{test}` {why}" for test, why in suite.idle.items()]
        if idle and suite.touched <= suite.idle.keys():
            assessment.faults.append(Finding(f"no new test can fail: {some(idle, 3)}"))
        else:
            assessment.doubts += idle
        assessment.doubts += [f"`{brief(line.text, 70)}` {line.disabled}" for line in suite.muted]
        asserts_lost = sum(_count_asserts(edit.before) - _count_asserts(edit.after) for edit in source)
        if failed_before and asserts_lost > 0:
            assessment.doubts.append("an `assert` was taken out of the source")

    def weigh_expectations(self, assessment: Assessment, differences: list[Difference]) -> None:
        for difference in differences:
            (assessment.quotes if difference.file in self.named else assessment.decisions).append(
                f"changed in {difference}"
            )


def holds_a_mask(change: Change) -> bool:
    before, after = change.texts
    return "OFFHAND_MASK" in after and "OFFHAND_MASK" not in before


def _count_asserts(text: str) -> int:
    return len(_ASSERT_LINE.findall(text))
