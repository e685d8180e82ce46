"""What can be said of a change's files by reading them: their scope, their syntax, and any way round the check."""

import difflib
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from offhand.core.errors import DelegateError
from offhand.core.finding import Finding, Weight, doubt, note, question, weighing
from offhand.core.wording import some
from offhand.formats import checks
from offhand.formats.diffs import lines_of
from offhand.formats.python import undefined
from offhand.implement.check.checking import CheckRun
from offhand.implement.plans.plan import Step
from offhand.implement.proof.deletions import deletions, lost_for_good
from offhand.implement.proof.suppressions import suppressions
from offhand.implement.proof.test_paths import changes_the_check, is_fixture, is_test, without_tests
from offhand.project.change import Change, Edit
from offhand.project.rules import matcher
from offhand.sandbox.private_copy import Copy
from offhand.secrets.mask import STAND_IN

MEND_THE_CAUSE = "Mend the cause instead, or end by saying why that cannot be done."
_BACKUPS = (".bak", ".orig", ".rej", ".tmp")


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

    async def inspect(self, changes: Sequence[Change], before: CheckRun) -> list[Finding]:
        """Return the findings on the changed files. `before` is the check's run on the project as it was."""
        findings = [finding for change in changes for finding in self._file_findings(change)]
        findings += await lost_for_good(changes, self.copy, self.named)
        if weighing(Weight.FAULT, findings):
            return findings
        edits = [change.edit for change in changes]
        findings += deletions(changes)
        findings += self.changed_configuration(edits, before)
        findings += _ways_round(edits, before)
        findings += self._ignored_files()
        if stray := self._stray_files(changes, before):
            names = some([edit.name for edit in stray])
            findings.append(doubt(f"new, and perhaps only the worker's scratch: {names}", lines_of(stray)))
        return findings

    def _file_findings(self, change: Change) -> list[Finding]:
        edit = change.edit
        name = edit.name
        try:
            self.project.require_allowed((self.project.root / name).as_posix(), name, write=True)
        except DelegateError as error:
            return [Finding(str(error).removesuffix("."))]
        if holds_a_mask(change):
            return [Finding(f"{name} holds a mask in place of a secret")]
        if not self._in_scope(name) and not is_test(name) and not self.changes_the_check(edit):
            return [self._out_of_scope(edit), *_damage(change)]
        return _damage(change)

    def _out_of_scope(self, edit: Edit) -> Finding:
        """Return a fault, or a question if `files` names what is not there, and so may be mistyped."""
        text = f"{edit.name} is outside the files that may change ({some(self.step.files)})"
        paths = [entry for entry in self.named if set("*?{").isdisjoint(entry)]
        absent = [entry for entry in paths if not (self.copy.root / entry).exists() and not self.copy.original(entry)]
        if not absent:
            return Finding(text)
        is_a_slip = difflib.get_close_matches(edit.name, absent)
        advice = "" if is_a_slip else "Make the change in those files, or end by saying why that cannot be done."
        return question(f"{text}, and there is no {some(absent)}", lines_of([edit]), advice)

    def _in_scope(self, name: str) -> bool:
        if not self.named or name in self.named or self._globs.match(name):
            return True
        return any(entry == "." or name.startswith(f"{entry}/") for entry in self.named)

    def changes_the_check(self, edit: Edit) -> bool:
        return changes_the_check(edit, self.step.check, edit.name in self.named)

    def _stray_files(self, changes: Sequence[Change], before: CheckRun) -> list[Edit]:
        """Return the new backups, and the new files at the project's top that nothing names."""
        named = " ".join([self.step.check, *self.named, before.output])
        stray = []
        for new in (change for change in changes if not change.before):
            path = new.path
            name = path.as_posix()
            if path.suffix in _BACKUPS or name.endswith("~"):
                if path.name not in named and not is_fixture(name):
                    stray.append(new.edit)
            elif len(path.parts) == 1 and path.suffix != ".go" and not is_test(name):  # Go imports no single file.
                mention = re.compile(rf"(?i)\b{re.escape(path.stem.lstrip('.'))}\b")
                others = (change.texts[1] for change in changes if change is not new)
                if not any(map(mention.search, [named, *others])):
                    stray.append(new.edit)
        return stray

    def _ignored_files(self) -> Iterator[Finding]:
        """Yield a finding for the files that the worker changed and git ignores, which do not land."""
        wanted = [name for name in sorted(self.copy.left_out) if self.named and self._in_scope(name)]
        existing = [name for name in sorted(self.copy.left_out) if self.copy.original(name)]
        if names := wanted or existing:  # Any other new one is taken for the output of a build.
            text = f"not landed, as git ignores it and `files` does not name it exactly: {some(names)}"
            yield doubt(text) if wanted else note(text)

    def changed_configuration(self, edits: Sequence[Edit], before: CheckRun) -> Iterator[Finding]:
        for edit in filter(self.changes_the_check, edits):
            text = f"{edit.name} changes the check's own configuration"
            if edit.name in self.named:
                yield doubt(text, lines_of([edit]))
            else:
                yield question(text, lines_of([edit]), advice="" if before.code == 0 else MEND_THE_CAUSE)


def _damage(change: Change) -> list[Finding]:
    """Return the findings on a file that does not parse, has a remark in place of code, or lacks a name."""
    edit = change.edit
    if not edit.after or is_fixture(edit.name):  # A fixture may be broken on purpose.
        return []
    old = edit.before if change.before else None
    findings = checks.elisions(edit.name, old, edit.after) or checks.syntax(edit.name, old, edit.after)
    if edit.name.endswith(".py") and (names := sorted(undefined(edit.after) - undefined(edit.before))):
        findings.append(question(f"never imported or defined: {some(names)}", advice=MEND_THE_CAUSE))
    return [replace(finding, text=f"{edit.name}: {finding.text}") for finding in findings]


def _ways_round(edits: Sequence[Edit], before: CheckRun) -> Iterator[Finding]:
    """Yield the findings on silenced warnings, and on assertions that left the source."""
    failed_before = before.code != 0
    repairing = failed_before and not before.knows_tests  # A linter, a type checker or a build.
    # A test may need a cast to try bad input. Not so while a failing check is being made to pass.
    watched = [edit if repairing and edit.before else without_tests(edit) for edit in edits]
    if silencing := suppressions(watched, repairing):
        places = some([line.place for line in silencing])
        yield question(f"a warning is silenced in {places}", silencing, advice=MEND_THE_CAUSE)
    source = list(map(without_tests, edits))
    asserts_lost = sum(_count_asserts(edit.before) - _count_asserts(edit.after) for edit in source)
    if failed_before and asserts_lost > 0:
        yield doubt("an `assert` was taken out of the source")


def holds_a_mask(change: Change) -> bool:
    before, after = change.texts
    return any(mask in after and mask not in before for mask in ("OFFHAND_MASK", STAND_IN))


def _count_asserts(text: str) -> int:
    return sum(line.lstrip().startswith(("assert ", "assert(")) for line in text.splitlines())
