"""What runs of the check say of a change: which tests were lost, and which prove it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from offhand.core.finding import Finding, doubt, question
from offhand.core.wording import brief, plural, some
from offhand.formats.diffs import lines_of
from offhand.implement.check.checking import CheckRun
from offhand.implement.check.results import TestStatus
from offhand.implement.proof.expectations import Difference, SuiteChanges
from offhand.project.change import Edit


class Proof(NamedTuple):
    statement: str  # What the check showed.
    findings: list[Finding]


class Evidence:
    """Weighs the runs of one change: `before` on the project as it was, and `after`, with no new failure."""

    def __init__(self, before: CheckRun, after: CheckRun, suite: SuiteChanges, code: Sequence[Edit]) -> None:
        self.before = before
        self.after = after
        self.suite = suite
        self.code = code  # What the caller must read if nothing proves the change.
        self.passed = after.names(TestStatus.PASSED)
        earlier = before.names(TestStatus.PASSED)
        self.new = [name for name in self.passed if name not in earlier]
        self.fresh = list(dict.fromkeys(self.new + _among(self.passed, suite.touched)))

    def lost_tests(self) -> Iterator[Finding]:
        """Yield the findings on tests that ran before and no longer do, and on new ones that did not run."""
        before = self.before
        after = self.after
        if before.count and self._ran_nothing():
            yield Finding("the check exits 0 without running the tests that it ran before")
            return
        if not before.knows_tests or not after.knows_tests:
            # A cache may replay a run's words without its report, so only the words are compared.
            ran_before = before.stated_passes + (before.code != 0 and before.count > 0)
            if 0 < after.stated_passes < ran_before and not self.suite.gone:
                yield doubt("fewer tests ran than before")
            return
        failed = Counter(set(before.names(TestStatus.FAILED)))  # A test may fail once for each of its subtests.
        ran = before.names(TestStatus.PASSED) | failed
        running = self.passed + after.names(TestStatus.FAILED)
        missing = ran - running
        skipped = after.names(TestStatus.SKIPPED) - before.names(TestStatus.SKIPPED)
        if now_skipped := missing & skipped:
            yield Finding(f"tests that ran before are now skipped: {_listed(now_skipped)}")
            return
        vanished = missing.keys() - set(_among(missing, self.suite.gone))
        have_moved = sum(missing[name] for name in vanished) <= (self.passed - ran).total()
        are_replayed = before.code == 0 and after.stated_passes >= before.stated_passes > 0
        if not have_moved and not are_replayed:
            text = f"tests that ran before no longer do: {_listed(sorted(vanished))}"
            if vanished & failed.keys():
                yield Finding(text)
            elif not self.suite.changed and not self.suite.removed and not self.suite.own:  # Those are shown anyway.
                yield question(text, advice="A new test may have taken an old one's name. If not, end by saying why.")
        expected = self.suite.touched - self.suite.conditional - self.suite.idle.keys()
        if unrun := [test for test in sorted(expected) if not _among(running, {test})]:
            yield doubt(f"new or changed tests did not run: {_listed(unrun)}")

    def _ran_nothing(self) -> bool:
        """Whether the run with the change shows no sign of the tests that ran before."""
        before = self.before
        after = self.after
        if before.tests:
            shows_them = after.knows_tests or before.tests[0].name in after.output
            return not (after.count and shows_them)
        # Some runners, such as Catch2, count their passes only when a test fails.
        may_be_uncounted = before.code != 0 and "pass" in after.output.lower()
        return not after.count and not may_be_uncounted

    def of_refactoring(self) -> Proof:
        if not self.after.count:
            return self._unproved("no test is known to have run, so nothing shows that behaviour is kept")
        if self.after.skipped > self.after.count:
            return self._unproved("most tests were skipped, so little shows that behaviour is kept")
        return self._proved(f", and so did {plural(self.before.count, 'test')} before the change")

    def of_tests_alone(self) -> Proof:
        if not self.after.knows_tests:
            if self.before.code == 0 and self.after.count <= self.before.count:
                return self._unproved("it is not known whether the changed tests ran")
            return self._proved("; only tests changed")
        if not self.passed or (self.suite.touched and not self.fresh):
            return self._unproved("none of the changed tests ran")
        which = f": {_listed(self.fresh)}" if self.fresh else ""
        return self._proved(f"; only tests changed{which}", self._silent_tests())

    def of_new_module(self) -> Proof:
        """Judge a new Rust module. Its tests stand within it, so without it there are none to run."""
        return self._proved(f"; new with the code that they test: {_listed(self.new)}", self._silent_tests())

    def of_fix(self, without: CheckRun, narrowed: bool) -> Proof:
        """Judge a fix by `without`, the run of the new tests on the old code. `narrowed`: it left other files out."""
        if self.after.knows_tests and not self.passed:
            return self._unproved("no test ran")
        if without.code == 0 and without is self.before:
            why = (
                "the new tests cannot be run without the fix"
                if self.new and self.suite.touched
                else "no test was added"
            )
            return self._unproved(f"{why}, and it passed before")
        if without.code == 0:
            return self._unproved("the check passes without the fix too")
        if without.code in (126, 127):
            return self._unproved("without the fix the check cannot start, which proves nothing")
        if not self.after.knows_tests:
            return self._proved(", and fails without the fix")
        proving = self.proving(without, narrowed)
        silent = self._silent_tests(excused=list(without.names(TestStatus.FAILED) & self.passed))
        if proving and (without.failures or without is not self.before):  # Otherwise a build or a linter failed.
            return self._proved(f"; fails without the fix: {_listed(proving)}", silent)
        if self.before.code != 0:
            return self._proved(", and fails without the fix", silent)
        return self._unproved("no test that ran fails without the fix")

    def proving(self, without: CheckRun, narrowed: bool) -> list[str]:
        """Return the tests that pass with the fix, and not in the run without it."""
        failing = list(without.names(TestStatus.FAILED) & self.passed)
        if failing or (narrowed and without.count and not without.failures):
            return failing
        # Without the fix they do not compile, or cannot be imported.
        still_passing = without.names(TestStatus.PASSED)
        return [name for name in self.fresh if name not in still_passing]

    def _silent_tests(self, excused: Sequence[str] = ()) -> list[Finding]:
        """Return a doubt for new tests with no assertion. One that is seen to fail, as on a crash, is excused."""
        silent = [test for test in sorted(self.suite.silent) if not _among(excused, {test})]
        return [doubt(f"new tests assert nothing: {_listed(silent)}")] if silent else []

    def _proved(self, by_what: str, findings: Sequence[Finding] = ()) -> Proof:
        return Proof(self._passes() + by_what, list(findings))

    def _unproved(self, why: str) -> Proof:
        return Proof(self._passes(), [doubt(why, lines_of(self.code))])

    def _passes(self) -> str:
        tests = plural(self.after.count, "test")
        if self.after.failures:
            return f"passes {self.passed.total():,} of {tests}"
        if self.after.skipped:
            return f"passes ({tests}, {self.after.skipped:,} more skipped)"
        return f"passes ({tests})" if self.after.count else "passes"


def passed_as_they_were(difference: Difference, run: CheckRun) -> bool:
    """Whether a passing run of the old tests on the new code took in this test, as far as names can tell."""
    if difference.is_an_example or not run.count:
        return False
    if not run.knows_tests or not difference.test:
        return True
    return bool(_among(run.names(TestStatus.PASSED), {difference.test}))


def _among(names: Iterable[str], tests: set[str]) -> list[str]:
    """Return those of a runner's names that belong to these tests, which are named as in their code."""
    if not tests:
        return []
    # A title may be a template, with `%s`, `$name` or `${name}` for a part.
    patterns = [".*".join(map(re.escape, re.split(r"(?s)%[\w#]|\$\{.*?\}|\$\w+", test))) for test in tests]
    wanted = re.compile(rf"(?<!\w)({'|'.join(patterns)})(?!\w)")
    return [name for name in names if wanted.search(name)]


def _listed(names: Iterable[str]) -> str:
    return some([brief(name, 80) for name in names], 3)
