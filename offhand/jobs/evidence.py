"""What runs of the check say of a change: which tests were lost, and which prove it."""

import re
from collections import Counter
from collections.abc import Iterable

from offhand.core.finding import Finding
from offhand.core.wording import brief, plural, some
from offhand.jobs.checking import CheckRun
from offhand.jobs.expectations import SuiteChanges
from offhand.jobs.inspection import Assessment
from offhand.jobs.results import Outcome


class Evidence:
    """`before` is the run on the project as it was, and `after` the one that passed with the change."""

    def __init__(self, before: CheckRun, after: CheckRun, suite: SuiteChanges, assessment: Assessment) -> None:
        self.before = before
        self.after = after
        self.suite = suite
        self.assessment = assessment
        self.passed = after.names(Outcome.PASSED)
        earlier = before.names(Outcome.PASSED)
        self.new = [name for name in self.passed if name not in earlier]
        self.fresh = list(dict.fromkeys(self.new + _among(self.passed, suite.touched)))

    def weigh_lost_tests(self) -> None:
        before = self.before
        after = self.after
        if before.count and (not after.count or (before.tests and not after.knows_tests)):
            self.assessment.faults.append(Finding("the check exits 0 without running the tests that it ran before"))
            return
        if not before.knows_tests or not after.knows_tests:
            if after.count < before.count and not self.suite.gone:
                self.assessment.doubts.append("fewer tests ran than before")
            return
        failed = Counter(set(before.names(Outcome.FAILED)))  # A test may fail once for each of its subtests.
        ran = before.names(Outcome.PASSED) | failed
        missing = ran - self.passed
        skipped = after.names(Outcome.SKIPPED) - before.names(Outcome.SKIPPED)
        if now_skipped := missing & skipped:
            self.assessment.faults.append(Finding(f"tests that ran before are now skipped: {_listed(now_skipped)}"))
            return
        vanished = missing.keys() - set(_among(missing, self.suite.gone))
        if sum(missing[name] for name in vanished) > (self.passed - ran).total():  # Otherwise they moved.
            text = f"tests that ran before no longer do: {_listed(sorted(vanished))}"
            if vanished & failed.keys():
                self.assessment.faults.append(Finding(text))
            elif not self.assessment.decisions and not self.assessment.quotes:
                self.assessment.decisions.append(text)
        unexplained = _among(skipped, self.suite.touched - self.suite.conditional - self.suite.idle.keys())
        if unexplained:
            self.assessment.doubts.append(f"new tests were skipped: {_listed(unexplained)}")

    def of_refactoring(self) -> str:
        if not self.after.count:
            return self._doubted("no test is known to have run, so nothing shows that behaviour is kept")
        if self.after.skipped > self.after.count:
            return self._doubted("most tests were skipped, so little shows that behaviour is kept")
        return f", and so did {plural(self.before.count, 'test')} before the change"

    def of_tests_alone(self) -> str:
        if not self.after.knows_tests:
            if self.before.code == 0 and self.after.count <= self.before.count:
                return self._doubted("it is not known whether the changed tests ran")
            return "; only tests changed"
        if not self.passed or (self.suite.touched and not self.fresh):
            return self._doubted("none of the changed tests ran")
        self._doubt_silent(excused=[])
        return f"; only tests changed: {_listed(self.fresh)}" if self.fresh else "; only tests changed"

    def of_new_module(self) -> str:
        """Rust's tests stand in the module that they test, so without it there are none to run."""
        self._doubt_silent(excused=[])
        return f"; new with the code that they test: {_listed(self.new)}"

    def of_fix(self, without: CheckRun, narrowed: bool) -> str:
        """`without` is the run with the new tests and the old code. `narrowed`: it left other test files out."""
        if self.after.knows_tests and not self.passed:
            return self._doubted("no test ran")
        if without.code == 0 and without is self.before:
            why = "the new tests cannot be run without the fix" if self.new else "no test was added"
            return self._doubted(f"{why}, and it passed before")
        if without.code == 0:
            return self._doubted("the check passes without the fix too")
        if without.code in (126, 127):
            return self._doubted("without the fix the check cannot start, which proves nothing")
        if not self.after.knows_tests:
            return ", and fails without the fix"
        proving = [name for name in without.names(Outcome.FAILED) if name in self.passed]
        self._doubt_silent(excused=proving)
        if not proving and (without.failures or not without.count or not narrowed):
            # Without the fix they do not compile, or cannot be imported.
            still_passing = without.names(Outcome.PASSED)
            proving = [name for name in self.fresh if name not in still_passing]
        if proving and (without.failures or without is not self.before):  # Otherwise a build or a linter failed.
            return f"; fails without the fix: {_listed(proving)}"
        if self.before.code != 0:
            return ", and fails without the fix"
        return self._doubted("no test that ran fails without the fix")

    def _doubt_silent(self, excused: list[str]) -> None:
        """A test without an assertion is sound if it is seen to fail, as on a crash."""
        silent = [test for test in sorted(self.suite.silent) if not _among(excused, {test})]
        if silent:
            self.assessment.doubts.append(f"new tests assert nothing: {_listed(silent)}")

    def _doubted(self, doubt: str) -> str:
        self.assessment.doubts.append(doubt)
        return ""


def _among(names: Iterable[str], tests: set[str]) -> list[str]:
    """The names, as a runner gives them, of these tests, as their code names them."""
    if not tests:
        return []
    # A title may be a template, with `%s`, `$name` or `${name}` for a part.
    patterns = [".*".join(map(re.escape, re.split(r"%\w|\$\{.*?\}|\$\w+", test))) for test in tests]
    wanted = re.compile(rf"(?<!\w)({'|'.join(patterns)})(?!\w)")
    return [name for name in names if wanted.search(name)]


def _listed(names: Iterable[str]) -> str:
    return some([brief(name, 80) for name in names], 3)
