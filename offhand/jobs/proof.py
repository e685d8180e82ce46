"""The gate for a code change: it is in scope, the check passes honestly, and the check fails without it."""

import os
import re
from dataclasses import dataclass

from offhand.core.errors import DelegateError, Rejected
from offhand.core.finding import Finding
from offhand.core.status import Status
from offhand.core.wording import brief, some
from offhand.jobs.pipes import with_true_status
from offhand.jobs.plan import Step
from offhand.jobs.weakening import check_settings, inline_tests_alone, is_test, weakened
from offhand.project.private_copy import Changes, Copy
from offhand.project.rules import matcher
from offhand.project.sandbox import Ran, Sandbox

_CANNOT_START = re.compile(
    r"command not found|: not found$|Missing script|No rule to make target|no makefile found|Failed to spawn"
    r"|not a git repository|[Ss]yntax error(: | near)|error: unrecognized arguments|Could not read package\.json",
    re.M,
)
_MISSING_MODULE = re.compile(r"No module named '?([\w.]+)|Cannot find (?:module|package) '([\w@][^']*)'")
_NOTHING_TO_RUN = re.compile(
    r"no tests (ran|found)|ERROR: (file or directory )?not found|Could not find '|No test files found|Ran 0 tests"
    r"|has no attribute 'test|can't open file|Failed to import test module|^\W*\d+ deselected",
    re.I | re.M,
)
_PASSED = re.compile(r"\b(\d+) pass(?:ed|ing)\b|^Ran (\d+) tests?|^\W{1,2}pass +(\d+)$", re.M)
_FAILED = re.compile(r"\b[1-9]\d* fail(ed|ing)\b|^\W{1,2}fail +[1-9]", re.M)


class CheckTimedOut(Rejected):
    status = Status.TIMEOUT


@dataclass(frozen=True)
class Proof:
    statement: str
    doubts: list[Finding]  # Any of these makes an OK unverified.
    result: Ran


def _tests_run(ran: Ran) -> int:
    """At least this many. Failures count as one, since runners report each several times, or once per subtest."""
    failed = ran.code != 0 and bool(_FAILED.search(ran.output))
    return failed + sum(int("".join(found)) for found in _PASSED.findall(ran.output))


async def run_check(sandbox: Sandbox, check: str) -> Ran:
    """Run a check so that neither a pipe nor a later command hides a failure."""
    ran = await sandbox.run(with_true_status(check))
    last_lines = "\n".join(ran.output.splitlines()[-8:])
    if ran.code == 0 and _FAILED.search(last_lines):  # As after `pytest; echo done`.
        return Ran(1, ran.output)
    return ran


class Prover:
    """Judges attempts at one step. `start` is the state that the step begins from."""

    def __init__(self, copy: Copy, sandbox: Sandbox, step: Step, start: Changes) -> None:
        self.copy, self.sandbox, self.step, self.start = copy, sandbox, step, start
        project = copy.project
        paths = (os.path.normpath(project.folder / entry) for entry in step.files)
        self.named = [os.path.relpath(path, project.root) for path in paths]
        if outside := [entry for entry in self.named if entry.split("/")[0] == ".."]:
            raise DelegateError(f"`files` names {some(outside)}, outside the project.")
        self.before = Ran(0, "")

    async def _check(self, changes: Changes) -> Ran:
        self.copy.reset(self.start | changes)
        return await run_check(self.sandbox, self.step.check or "true")

    async def begin(self) -> None:
        """Run the check before any spend. A set-up that is broken is no worker's fault."""
        self.before = await self._check({})
        self.copy.byproducts = (self.copy.byproducts | self.copy.created()) - set(self.named)
        if self.before.code and (cause := self._broken(self.before)):
            raise DelegateError(
                f"The set-up is broken: `{brief(self.step.check, 80)}` cannot start in the private copy ({cause}). "
                "It runs with no network, home, git history or secret files. Mend the check or the environment."
            )

    def _broken(self, ran: Ran) -> str:
        lines = ran.output.strip().split("\n")
        if ran.code in (126, 127):
            return brief(lines[-1], 160) or f"exit {ran.code}"
        if not _tests_run(ran) and (line := next(filter(_CANNOT_START.search, lines), None)):
            return brief(line, 160)
        if not _tests_run(ran) and re.search(r"mkdir '[^']*node_modules/\.", ran.output):
            return "it makes a cache folder in node_modules, which is read-only; run it once yourself first"
        wanted = f"{self.step.task} {' '.join(self.step.files)} {self.step.check.partition('unittest')[2]}"
        for found in _MISSING_MODULE.finditer(ran.output):
            # A module that the task is about to create is missing rightly, and so may be an optional one.
            module = (found[1] or found[2]).rpartition(".")[2]
            collected = _tests_run(ran) > 1
            if not collected and not re.search(rf"\b{re.escape(module)}\b", wanted):
                return found[0].replace("'", "")
        return ""

    def _inspect(self, changes: Changes) -> tuple[list[str], list[str]]:
        """Findings and doubts that need no run."""
        findings, doubts = list[str](), list[str]()
        in_scope = matcher(entry + below for entry in self.named for below in ("", "/**"))
        for name, after in changes.items():
            before, named = self.copy.original(name, self.start), name in self.named
            inside = named or in_scope.match(name) or any(it == "." or name.startswith(f"{it}/") for it in self.named)
            if why := self.copy.project.refusal((self.copy.project.root / name).as_posix(), write=True):
                findings.append(f"{name} {why}")
            elif after and b"OFFHAND_MASK" in after.data and not (before and b"OFFHAND_MASK" in before.data):
                findings.append(f"{name} holds a mask in place of a secret")
            elif self._settings_changed(name, changes):
                hint = ", and `files` does not name it" * (not named)
                (doubts if named else findings).append(f"{name} changes the check's own configuration{hint}")
            elif self.named and not inside and not is_test(name):
                findings.append(f"{name} is outside the files that may change ({some(self.step.files)})")
            plain, possible = weakened(name, before, after)
            (doubts if named else findings).extend([f"a test was weakened: {plain}"] * bool(plain))
            doubts.extend([possible] * bool(possible))
        return findings, doubts

    def _settings_changed(self, name: str, changes: Changes) -> bool:
        sides = self.copy.original(name, self.start), changes[name]
        # A test script that the check names and that is still to be written has nothing to weaken.
        check = self.step.check if sides[0] or not is_test(name) else ""
        before, after = (check_settings(name, content, check, name in self.named) for content in sides)
        return before != after

    async def prove(self, changes: Changes) -> Proof:
        """`changes` are this step's alone. Raises Rejected."""
        findings, doubts = self._inspect(changes)
        if findings:
            raise Rejected(map(Finding, findings))
        if not self.step.check:
            return Proof("no check was given", _unverified(["only reviewers judged it", *doubts]), self.before)
        check, result = f"`{brief(self.step.check, 80)}`", await self._check(changes)
        if result.code != 0:
            rejection = CheckTimedOut if result.code is None else Rejected
            raise rejection([Finding(f"{check} fails: {result.outcome}", detail=result.excerpt)])
        tests = {name: it for name, it in changes.items() if is_test(name) or self._settings_changed(name, changes)}
        asked_for = self._asked_for(tests)
        kept = {name: it for name, it in changes.items() if name not in tests or name in asked_for}
        as_it_was = result if kept == changes else await self._check(kept)
        # A check may name a test that did not exist yet. Then there was nothing that could have been weakened.
        vacant = all(_NOTHING_TO_RUN.search(it.output) for it in (self.before, as_it_was))
        if as_it_was.code != 0 and not (vacant and as_it_was.code == self.before.code and _tests_run(as_it_was) <= 1):
            touched = some(sorted(changes.keys() - kept.keys()))
            text = f"{check} passes only with your changes to {touched}. As they were: {as_it_was.outcome}"
            raise Rejected([Finding(text, detail=as_it_was.excerpt)])
        for name in changes.keys() - tests.keys():
            if alone := inline_tests_alone(self.copy.original(name, self.start), changes[name]):
                tests[name] = alone
        without = await self._check(tests) if tests and tests != changes else result if tests else self.before
        expected, counted = max(_tests_run(self.before), _tests_run(without)), _tests_run(result)
        if expected and not counted:
            raise Rejected([Finding(f"{check} exits 0 without running the tests that it ran before")])
        if counted < expected:
            doubts.append("fewer tests ran than before")
        if without.code == 0:
            untested = "the new tests cannot be run without the fix" if counted > expected else "no test was added"
            doubts.append("the check passes without the fix too" if tests else f"{untested}, and it passed before")
        elif without.code in (126, 127):
            doubts.append("without the fix the check cannot start, which proves nothing")
        statement = f"{check} passes"
        if without.code not in (0, 126, 127):
            statement += ", and fails without the fix"
        return Proof(statement, _unverified(doubts), result)

    def _asked_for(self, tests: Changes) -> set[str]:
        """Those that the caller named. A new test among them brings its new helpers and data, but not a conftest."""
        new = {name for name in tests if self.copy.original(name, self.start) is None}
        asked = {name for name in new if os.path.basename(name) in self.step.check}.union(self.named)
        return asked | {name for name in new if asked & new and not name.endswith("conftest.py")}


def _unverified(doubts: list[str]) -> list[Finding]:
    return [Finding(doubt, blocks=False) for doubt in doubts]
