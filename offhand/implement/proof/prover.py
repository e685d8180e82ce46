"""The gate for a code change: read it, and run the check as often as its kind of proof needs."""

import os
import re
from collections.abc import Sequence
from typing import NoReturn

from offhand.core.errors import DelegateError, Rejected
from offhand.core.finding import Finding, Weight, doubt, note, question, weighing
from offhand.core.status import Status
from offhand.core.wording import brief, plural, some
from offhand.formats.diffs import lines_of
from offhand.implement.check.checking import CheckRun, run_check
from offhand.implement.check.mistyped import missing_test
from offhand.implement.check.results import TestStatus
from offhand.implement.check.setup_faults import (
    NO_SERVICE,
    BrokenSetUp,
    SecretFiles,
    added_dependency,
    certain_fault,
    lasting_fault,
    loopback_fault,
)
from offhand.implement.check.skips import doubtful_skips
from offhand.implement.plans.plan import REFACTOR, Step
from offhand.implement.proof.deletions import still_named
from offhand.implement.proof.evidence import Evidence, Proof, passed_as_they_were
from offhand.implement.proof.expectations import SuiteChanges, compare_tests, set_apart_own
from offhand.implement.proof.inspection import Inspector
from offhand.implement.proof.suite import split_rust
from offhand.implement.proof.suite_findings import OldTests, weakened_tests
from offhand.implement.proof.test_paths import is_prose, is_test, split_tests
from offhand.project.change import Change, Changes
from offhand.sandbox.private_copy import Copy
from offhand.sandbox.sandbox import Sandbox

_SELECTABLE = re.compile(r"(.*/)?(\w+\.py|[\w.-]+\.[cm]?[jt]sx?)")  # Files that pytest, jest and vitest can pick.
STILL_FAILS = doubt("the check did not pass")  # Unlike the question beside it, `accept` does not settle this.


class CheckTimedOut(Rejected):
    status = Status.TIMEOUT


class Prover:
    """Judges attempts at one step. `start` is the state that the step begins from."""

    def __init__(self, copy: Copy, sandbox: Sandbox, step: Step, start: Changes, earlier: Sequence[Change]) -> None:
        self.copy = copy
        self.sandbox = sandbox
        self.step = step
        self.start = start
        self.earlier = [change.edit for change in earlier]  # What the same job has changed before this step.
        self.inspector = Inspector(copy, step)
        self.quoted_check = f"`{brief(step.check, 80)}`"
        self.before = CheckRun(0, "")
        self.after = self.before  # The run on the latest attempt.
        self.secret_files = SecretFiles([], [])
        self._has_failed = False  # Whether the check has rejected an attempt.
        self._runs: dict[object, CheckRun] = {}

    async def begin(self) -> None:
        """Run the check before any spend. A set-up that is broken is no worker's fault."""
        self.copy.named = set(self.inspector.named)
        self.before = self.after = await self._run({})
        byproducts = self.before.touched - self.copy.selection.unignored - self.start.keys()
        self.copy.byproducts |= byproducts
        if self.before.code != 0:
            self.secret_files = await SecretFiles.of(self.sandbox)
        if self.before.code:
            self._require_none(loopback_fault(self.before, self.sandbox.isolation))
            self._require_none(certain_fault(self.before, self.step, self.copy, self.secret_files.left_out))
        if self.before.code != 0 and self.step.kind == REFACTOR:
            raise DelegateError(
                f"A refactoring needs a check that passes first, and {self.quoted_check} does not: {self.before.fault}"
            )

    def _require_none(self, setup_fault: str | None) -> None:
        if setup_fault:
            raise BrokenSetUp(f"The set-up is broken: {self.quoted_check} cannot work in the sandbox: {setup_fault}")

    def hints(self) -> list[str]:
        """Return what, other than the work, may be why the latest run of the check failed."""
        if self.after.code == 0:
            return []
        hints = [finding.text for finding in self._unset_variables()]
        if self.before.code != 0:
            hints += ["The check failed before too. If it passes for you, `offhand check` shows why it does not here."]
            hints += filter(None, [self.secret_files.advice])
        if self.after.traffic.refused:
            hints.append(NO_SERVICE)
        return hints

    def _unset_variables(self) -> list[Finding]:
        unset = self.sandbox.granted.unset
        return [note(f"granted, but not set where offhand runs: {some(unset)}")] if unset else []

    async def try_out(self) -> CheckRun:
        """Run the check afresh on the copy's work so far. If no more is changed, that run is the one that decides."""
        state = await self.copy.changes(all_noted=True)
        changes = {change.path.as_posix(): change.after for change in self.copy.between(self.start, state)}
        self._runs.pop((frozenset(changes.items()),), None)
        return await self._run(changes)

    async def prove(self, state: Changes) -> tuple[Changes, Proof]:
        """Return an attempt's state as the check leaves it, and what the check shows. A fault raises Rejected."""
        changes = self.copy.between(self.start, state)
        findings, suite = await self._read(changes)
        if not self.step.check:
            findings += self._old_tests(changes).changed(suite.changed)
            return state, Proof("no check was given", [*findings, doubt("only reviewers judged it")])
        self.after = await self._run({change.path.as_posix(): change.after for change in changes})
        if self.after.code != 0 and not await self._is_proved_all_the_same(changes, suite):
            self._reject_the_run(state, changes)
        final = self._with_check_output(state)
        if self.copy.between(state, final):
            changes = self.copy.between(self.start, final)
            try:
                findings, suite = await self._read(changes)
            except Rejected as rejection:
                cause = Finding(f"the check itself wrote {some(sorted(self.after.rewritten))}")
                raise Rejected([*rejection.findings, cause]) from None
        if not changes:
            raise Rejected([Finding("nothing was changed, besides what the check writes by itself")])
        if generated := [change.edit for change in changes if change.path.as_posix() in self.after.rewritten]:
            names = some([edit.name for edit in generated])
            findings.append(doubt(f"the check itself wrote {names}", lines_of(generated)))
        if self.after.code != 0:
            red = list(self.after.names(TestStatus.FAILED))
            text = f"{plural(len(red), 'test')} failed before too, so the check still fails: {brief(some(red))}"
            findings = [question(text), STILL_FAILS, *findings]
        findings += still_named(changes, self.copy, final)
        findings += await doubtful_skips(self.after, self.sandbox, final)
        findings += self._unset_variables()
        proof = await self._weigh_runs(changes, suite, findings)
        return final, Proof(f"{self.quoted_check} {proof.statement}", proof.findings)

    async def _is_proved_all_the_same(self, changes: Sequence[Change], suite: SuiteChanges) -> bool:
        """Whether only tests that failed before fail with the change, and a test of its own fails without it."""
        tests, code = self._split(changes)
        if not tests or not code or not self.after.fails_only_as(self.before):
            return False
        proving = Evidence(self.before, self.after, suite, []).proving(await self._run(tests), narrowed=False)
        return bool(set(proving) - self.before.names(TestStatus.FAILED).keys())

    def _reject_the_run(self, state: Changes, changes: Sequence[Change]) -> NoReturn:
        """Raise for a failed run of the check: Rejected, unless another attempt could do no better."""
        self._require_none(lasting_fault(self.before, self.after, self.secret_files.left_out))
        self._require_none(added_dependency(self.after, [change.edit for change in changes]))
        files = {*self.copy.names, *state}
        self._require_none(missing_test(self.step.check, self.before, self.after, files, self._has_failed))
        self._has_failed = True
        error = CheckTimedOut if self.after.code is None else Rejected
        raise error([Finding(f"{self.quoted_check} fails: {self.after.fault}", detail=self.after.account)])

    def _with_check_output(self, state: Changes) -> Changes:
        """Return the state with what the check wrote into the project's files, less what it wrote before the work."""
        final = state | self.after.rewritten
        for name, content in self.before.rewritten.items():
            # Bringing such a file up to date may be the task itself.
            may_be_wanted = name in self.inspector.named or (name in state and self.before.code != 0)
            if self.copy.original(name, final) == content and not may_be_wanted:
                final[name] = self.copy.original(name, self.start)
        return final

    async def _weigh_runs(self, changes: Sequence[Change], suite: SuiteChanges, so_far: list[Finding]) -> Proof:
        """Return what proves a change that passes, after any further runs that it needs."""
        old_tests = self._old_tests(changes)
        code = [edit for edit in old_tests.edits if not is_test(edit.name) and not is_prose(edit.name)]
        evidence = Evidence(self.before, self.after, suite, code)
        findings = [*so_far, *evidence.lost_tests()]
        _reject_faults(findings)
        findings += await self._weigh_old_tests(changes, suite, old_tests)
        _reject_faults(findings)
        findings = await self._excuse_configuration(changes, findings)
        proof = await self._what_proves(changes, evidence)
        return Proof(proof.statement, findings + proof.findings)

    async def _excuse_configuration(self, changes: Sequence[Change], findings: list[Finding]) -> list[Finding]:
        """Turn the questions on the check's configuration into doubts, if the change also passes under the old one."""
        edits = [change.edit for change in changes]
        asked = weighing(Weight.QUESTION, self.inspector.changed_configuration(edits, self.before))
        rest = [change for change in changes if not self.inspector.changes_the_check(change.edit)]
        if not asked or (await self._run({change.path.as_posix(): change.after for change in rest})).code != 0:
            return findings
        excused = [doubt(f"{finding.text}, which passes as it was too", finding.lines) for finding in asked]
        return [finding for finding in findings if finding not in asked] + excused

    def _old_tests(self, changes: Sequence[Change]) -> OldTests:
        return OldTests([change.edit for change in changes], self.inspector.named)

    async def _read(self, changes: Sequence[Change]) -> tuple[list[Finding], SuiteChanges]:
        """Return what can be told without a run. A fault raises Rejected."""
        findings = await self.inspector.inspect(changes, self.before)
        _reject_faults(findings)
        suite = compare_tests([change.edit for change in changes])
        set_apart_own(suite, self.earlier)
        findings += weakened_tests(suite)
        old_tests = self._old_tests(changes)
        findings += old_tests.removed(suite)
        findings += old_tests.shown("a test that this job wrote was changed", suite.own)
        _reject_faults(findings)
        return findings, suite

    async def _run(self, changes: Changes, only: Sequence[str] = ()) -> CheckRun:
        key = (frozenset(changes.items()), *only)
        if key not in self._runs:
            self.copy.reset(self.start | changes)
            self._runs[key] = await run_check(self.sandbox, self.step.check or "true", only)
            if self.sandbox.granted.variables or self.sandbox.granted.paths:
                self.copy.reset(self.start | changes)  # A log that it wrote may hold them, for the worker to read.
        return self._runs[key]

    async def _what_proves(self, changes: Sequence[Change], evidence: Evidence) -> Proof:
        if self.step.kind == REFACTOR:
            return evidence.of_refactoring()
        tests, code = self._split(changes)
        if not tests and evidence.new and any(map(_is_new_rust_module, changes)):
            return evidence.of_new_module()
        if not tests:
            return evidence.of_fix(self.before, narrowed=False)
        if all(map(is_prose, code)):
            return evidence.of_tests_alone()
        # Only a failure by name counts in a narrowed run, and a check that failed before may fail in any file.
        can_narrow = evidence.after.tests and self.before.code == 0
        only = _selection(list(tests), evidence.suite) if can_narrow else []
        return evidence.of_fix(await self._run(tests, only), narrowed=bool(only))

    async def _weigh_old_tests(self, changes: Sequence[Change], suite: SuiteChanges, old: OldTests) -> list[Finding]:
        """Run the changed tests as they were on the new code, to tell a rewording from a changed expectation."""
        differences = suite.changed + suite.rearranged
        if not differences or self.before.found_no_tests:
            return list(old.changed(suite.changed))
        files = [difference.file for difference in differences]
        only = _selection(files, suite) if self.before.tests else []
        run = await self._run(self._with_old_tests(changes), only)
        only_coverage_fails = only and run.knows_tests and not run.failures  # As it does for part of a suite.
        if run.code == 0 or only_coverage_fails or run.fails_only_as(self.after):
            reworded = [difference for difference in suite.changed if passed_as_they_were(difference, run)]
            untried = [difference for difference in suite.changed if difference not in reworded]
            return [*old.changed(untried), *old.shown("a test was reworded, and passes as it was too", reworded)]
        rewritten = [difference for difference in differences if difference.old]
        if rewritten or suite.removed or suite.own:
            return list(old.changed(rewritten))
        if all(name.endswith("conftest.py") for name in files) and files[0] not in self.inspector.named:
            return [Finding(f"{self.quoted_check} passes only with your additions to {files[0]}", detail=run.account)]
        return list(old.changed(differences))

    def _with_old_tests(self, changes: Sequence[Change]) -> Changes:
        """Return the change without its edits to existing tests."""
        tests, code = self._split(changes)
        new_files = [name for name in tests if self.copy.original(name, self.start) is None]
        # A check that names a new test file cannot run without the new files.
        words_of_check = set(re.findall(r"[\w.-]+", self.step.check))
        if words_of_check.isdisjoint(map(os.path.basename, new_files)):
            return code
        return code | {name: tests[name] for name in new_files if not name.endswith("conftest.py")}

    def _split(self, changes: Sequence[Change]) -> tuple[Changes, Changes]:
        """Return the change to the tests alone, and the change to the code alone."""
        configuration = [change.edit.name for change in changes if self.inspector.changes_the_check(change.edit)]
        return split_tests(changes, configuration)


def _is_new_rust_module(change: Change) -> bool:
    return change.path.suffix == ".rs" and not change.before and bool(split_rust(change.texts[1])[1])


def _selection(files: list[str], suite: SuiteChanges) -> list[str]:
    """Return the test files to narrow a run to, or none if one is a helper, which any test may use."""
    if all(name in suite.modules and _SELECTABLE.fullmatch(name) for name in files):
        return sorted(set(files))
    return []


def _reject_faults(findings: list[Finding]) -> None:
    if faults := weighing(Weight.FAULT, findings):
        raise Rejected([*faults, *questions_for_the_worker(findings)])


def questions_for_the_worker(findings: list[Finding]) -> list[Finding]:
    """Return the questions that the worker may be able to make needless."""
    return [finding for finding in weighing(Weight.QUESTION, findings) if finding.detail]
