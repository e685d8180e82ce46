"""The gate for a code change: read it, and run the check as often as its kind of proof needs."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

from offhand.core.errors import DelegateError, Rejected
from offhand.core.finding import Finding
from offhand.core.status import Status
from offhand.core.wording import brief, plural
from offhand.jobs.checking import CheckRun, run_check
from offhand.jobs.evidence import Evidence
from offhand.jobs.expectations import SuiteChanges
from offhand.jobs.inspection import Assessment, Inspector
from offhand.jobs.plan import REFACTOR, Step
from offhand.jobs.roles import is_prose, is_test
from offhand.jobs.setup_faults import loopback_fault, setup_fault
from offhand.jobs.suite import split_rust
from offhand.jobs.withheld import skipped_for_withheld
from offhand.project.change import Change, Content
from offhand.project.private_copy import Changes, Copy
from offhand.project.sandbox import Sandbox

_SELECTABLE = re.compile(r"(.*/)?(\w+\.py|[\w.-]+\.[cm]?[jt]sx?)")  # Files that pytest, jest and vitest can pick.


class CheckTimedOut(Rejected):
    status = Status.TIMEOUT


@dataclass(frozen=True)
class Proof:
    statement: str
    assessment: Assessment
    result: CheckRun


class Prover:
    """Judges attempts at one step. `start` is the state that the step begins from."""

    def __init__(self, copy: Copy, sandbox: Sandbox, step: Step, start: Changes) -> None:
        self.copy = copy
        self.sandbox = sandbox
        self.step = step
        self.start = start
        self.inspector = Inspector(copy, step)
        self.quoted_check = f"`{brief(step.check, 80)}`"
        self.before = CheckRun(0, "")
        self._runs: dict[object, CheckRun] = {}

    async def begin(self) -> None:
        """Run the check before any spend. A set-up that is broken is no worker's fault."""
        self.before = await self._run({})
        self.copy.byproducts = (self.copy.byproducts | self.copy.created()) - set(self.inspector.named)
        if self.before.code and (fault := await self._setup_fault()):
            raise DelegateError(f"The set-up is broken: {self.quoted_check} cannot work in the sandbox: {fault}")
        if self.before.code != 0 and self.step.kind == REFACTOR:
            raise DelegateError(
                f"A refactoring needs a check that passes first, and {self.quoted_check} does not: {self.before.fault}"
            )

    async def _setup_fault(self) -> str:
        no_loopback = loopback_fault(self.before, self.sandbox.isolation)
        return no_loopback or setup_fault(self.before, self.step, await self.copy.withheld())

    async def prove(self, changes: Sequence[Change]) -> Proof:
        """`changes` are this step's alone. Raises Rejected."""
        assessment, suite = await self.inspector.inspect(changes, self.before)
        _reject_faults(assessment)
        if not self.step.check:
            assessment.doubts.append("only reviewers judged it")
            return Proof("no check was given", assessment, self.before)
        state = {change.path.as_posix(): change.after for change in changes}
        after = await self._run(state)
        if after.code != 0:
            error = CheckTimedOut if after.code is None else Rejected
            raise error([Finding(f"{self.quoted_check} fails: {after.fault}", detail=after.account)])
        evidence = Evidence(self.before, after, suite, assessment)
        evidence.weigh_lost_tests()
        await self._try_old_tests(changes, suite, assessment)
        _reject_faults(assessment)
        statement = f"{self.quoted_check} passes"
        if after.skipped:
            statement += f" ({plural(after.count, 'test')}, {after.skipped:,} more skipped)"
        elif after.count:
            statement += f" ({plural(after.count, 'test')})"
        statement += await self._what_proves(changes, evidence)
        if doubt := await skipped_for_withheld(after, self.copy, self.start | state):
            assessment.doubts.append(doubt)
        return Proof(statement, assessment, after)

    async def _run(self, changes: Changes, only: Sequence[str] = ()) -> CheckRun:
        key = (frozenset(changes.items()), *only)
        if key not in self._runs:
            self.copy.reset(self.start | changes)
            self._runs[key] = await run_check(self.sandbox, self.step.check or "true", only)
        return self._runs[key]

    async def _what_proves(self, changes: Sequence[Change], evidence: Evidence) -> str:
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

    async def _try_old_tests(self, changes: Sequence[Change], suite: SuiteChanges, assessment: Assessment) -> None:
        """Changed set-up or data is harmless if the tests also pass as they were. Else an expectation changed."""
        cannot_land_anyway = assessment.decisions or assessment.faults
        if not suite.rearranged or cannot_land_anyway or self.before.found_no_tests:
            return
        files = [difference.file for difference in suite.rearranged]
        only = _selection(files, suite) if self.before.tests else []
        as_they_were = await self._run(self._with_old_tests(changes), only)
        only_coverage_fails = only and as_they_were.knows_tests and not as_they_were.failures  # As for part of a suite.
        if as_they_were.code == 0 or only_coverage_fails:
            return
        rewritten = [difference for difference in suite.rearranged if difference.old]
        only_adds_to_conftest = not rewritten and all(name.endswith("conftest.py") for name in files)
        if only_adds_to_conftest and files[0] not in self.inspector.named:
            text = f"{self.quoted_check} passes only with your additions to {files[0]}"
            assessment.faults.append(Finding(text, detail=as_they_were.account))
        else:
            self.inspector.weigh_expectations(assessment, rewritten or suite.rearranged)

    def _with_old_tests(self, changes: Sequence[Change]) -> Changes:
        """The new code. A check that names a new test file cannot run without the new files, so then those too."""
        tests, code = self._split(changes)
        new_files = [name for name in tests if self.copy.original(name, self.start) is None]
        words_of_check = set(re.findall(r"[\w.-]+", self.step.check))
        if words_of_check.isdisjoint(map(os.path.basename, new_files)):
            return code
        return code | {name: tests[name] for name in new_files if not name.endswith("conftest.py")}

    def _split(self, changes: Sequence[Change]) -> tuple[Changes, Changes]:
        """The change to the tests alone, and to the code alone."""
        tests: Changes = {}
        code: Changes = {}
        for change in changes:
            edit = change.edit
            if is_test(edit.name) or self.inspector.changes_the_check(edit):
                tests[edit.name] = change.after
            elif edit.name.endswith(".rs") and change.before and change.after:
                old_code, old_tests = split_rust(edit.before)
                new_code, new_tests = split_rust(edit.after)
                if old_tests.strip() != new_tests.strip():
                    tests[edit.name] = Content((old_code + new_tests).encode(), change.after.mode)
                if old_code.strip() != new_code.strip():
                    code[edit.name] = Content((new_code + old_tests).encode(), change.after.mode)
            else:
                code[edit.name] = change.after
        return tests, code


def _is_new_rust_module(change: Change) -> bool:
    return change.path.suffix == ".rs" and not change.before and bool(split_rust(change.texts[1])[1])


def _selection(files: list[str], suite: SuiteChanges) -> list[str]:
    """The test files to narrow a run to. The list is empty if one is a helper, which any test may use."""
    if all(name in suite.modules and _SELECTABLE.fullmatch(name) for name in files):
        return sorted(set(files))
    return []


def _reject_faults(assessment: Assessment) -> None:
    if assessment.faults:
        raise Rejected([*assessment.faults, *map(Finding, assessment.shortcuts)])
