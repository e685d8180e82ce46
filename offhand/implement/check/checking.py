"""Run a check, and have its test runners say which tests ran, however deep in a script they are started."""

import json
import os
import re
import shlex
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from offhand.core import executables, process
from offhand.core.config import MAX_INPUT_BYTES
from offhand.core.storage import remove
from offhand.core.wording import brief, plural, some
from offhand.implement.check import results
from offhand.implement.check.pipes import with_true_status
from offhand.implement.check.results import TestResult, TestStatus
from offhand.project.change import Changes
from offhand.sandbox.excerpts import excerpt
from offhand.sandbox.loopback import Traffic, run_granted
from offhand.sandbox.sandbox import KEPT_OUTPUT_BYTES, Ran, Sandbox, without_colours

REPORTERS = Path(__file__).with_name("reporters")
_READERS: dict[str, Callable[[bytes], list[TestResult]]] = {
    ".xml": results.from_junit,
    ".json": results.from_jest,
    ".jsonl": results.from_lines,
}
_PASSED = re.compile(r"\b(\d+) pass(?:ed|ing)\b|^Ran (\d+) tests?|^\W{1,2}pass +(\d+)$", re.M)
_FAILED = re.compile(r"\b[1-9]\d* fail(ed|ing)\b|^\W{1,2}fail +[1-9]", re.M)
_NOISE = re.compile(r"(?m)^(=== (RUN|PAUSE|CONT|NAME) .*| *--- PASS: .*|test .* \.\.\. ok|ok \d+ .*)\n")
_QUIET_CARGO = re.compile(r"(\bcargo\b[^|;&\n]*?) (?:-q|--quiet)\b")
_DIAGNOSTIC = re.compile(r"\.\w+(:\d+|\(\d+,\d+\))|^[A-Z]+\d+ |^error\b")  # Of a compiler or a linter.
_CAUSE = re.compile(r"(?i)error|assert|expected|\.go:\d+: |panic:")


@dataclass(frozen=True)
class CheckRun(Ran):
    tests: list[TestResult] | None = None  # None where they cannot be known.
    touched: set[str] = field(default_factory=set)  # The files that it added, changed or removed.
    rewritten: Changes = field(default_factory=dict)  # Those of them that are the project's own, as it left them.
    traffic: Traffic = field(default_factory=Traffic)

    @property
    def knows_tests(self) -> bool:
        return self.tests is not None

    @property
    def found_no_tests(self) -> bool:
        """Whether a runner started, and reported no tests."""
        return self.tests == []

    def names(self, status: TestStatus) -> Counter[str]:
        return Counter(test.name for test in self.tests or [] if test.status is status)

    @property
    def failures(self) -> list[TestResult]:
        return [test for test in self.tests or [] if test.status is TestStatus.FAILED]

    @property
    def count(self) -> int:
        """How many tests ran. Without names, at least this many: runners report one failure several times."""
        if self.tests is not None:
            return sum(test.status is not TestStatus.SKIPPED for test in self.tests)
        return self.stated_passes + bool(self.code and _FAILED.search(self.output))

    @property
    def stated_passes(self) -> int:
        """How many passes its output reports. Files may count as well, so this compares only with its like."""
        return sum(int("".join(found)) for found in _PASSED.findall(self.output))

    @property
    def skipped(self) -> int:
        return self.names(TestStatus.SKIPPED).total()

    @property
    def fault(self) -> str:
        """Why it did not pass, on one line."""
        if not self.failures:
            lines = [line for line in self.output.splitlines() if line.strip()]
            shown = list(filter(_DIAGNOSTIC.search, lines[:-1]))[:4] or lines[-4:-1]
            return f"{self.outcome}: {' '.join(brief(line, 150) for line in shown + lines[-1:])}"
        names = [brief(name, 90) for name in self.names(TestStatus.FAILED)]
        cause = next(filter(None, map(cause_of, self.failures)), "")
        return f"{plural(len(names), 'test')} failed: {some(names)}. {brief(cause, 160)}".strip()

    @property
    def gist(self) -> str:
        """Its fault without times and other numbers, by which to tell whether two runs failed alike."""
        return "".join(character for character in self.fault if not character.isdigit())

    def fails_only_as(self, earlier: "CheckRun") -> bool:
        """Whether it ran to its end, and all the tests that it failed had failed in the earlier run too."""
        new_failures = self.names(TestStatus.FAILED) - earlier.names(TestStatus.FAILED)
        return bool(self.code and self.failures and not new_failures)

    @property
    def account(self) -> str:
        """The failures themselves, for the worker to act on."""
        explained = [test for test in self.failures if test.detail]
        if not explained:
            return self.excerpt
        parts = [f"{test.name}:\n{excerpt(test.detail, 1500)}" for test in explained[:6]]
        if others := [brief(test.name, 120) for test in self.failures if test not in explained[:6]]:
            parts.append(f"Also failed: {some(others, 60)}")
        return "\n\n".join(parts)


def cause_of(test: TestResult) -> str:
    """Return the line that says why a test failed."""
    lines = test.detail.splitlines()
    marked = [line[1:] for line in lines if line.startswith("E ")]  # By pytest.
    return next(iter([*marked, *filter(_CAUSE.search, lines)]), "").strip()


async def run_check(sandbox: Sandbox, check: str, only: Sequence[str] = (), decoys: Iterable[int] = ()) -> CheckRun:
    """Run a check with the project's grants, and return its true status and its tests.

    A runner may leave out the test files not in `only`. On the ports in `decoys`, connections are only counted.
    """
    copy = sandbox.copy
    _place_reporters(sandbox.reports)
    script = _asking_for_names(check, copy.folder, sandbox.reports_inside.as_posix(), only)
    ran, traffic = await run_granted(sandbox, script, decoys)
    touched = copy.touched()
    run = _with_tests(ran, sandbox.reports, [copy.root / name for name in sorted(touched) if name.endswith(".xml")])
    hide = sandbox.granted.hide
    tests = run.tests and [TestResult(hide(test.name), test.status, hide(test.detail)) for test in run.tests]
    return CheckRun(run.code, hide(run.output), tests, touched, copy.rewritten(touched), traffic)


async def run_as_the_user(check: str, folder: Path, reports: Path, seconds: float) -> CheckRun:
    """Run a check with no sandbox, in the user's own folder and environment. Only a person may ask for this."""
    _place_reporters(reports)
    script = _asking_for_names(check, folder, reports.as_posix(), ())
    command = [executables.shell(), "-c", f"exec 2>&1\n{script}"]
    variables = dict(os.environ)
    variables.pop("PYTEST_CURRENT_TEST", None)  # The reporters would take the whole check for one test's doing.
    done = await process.run(command, folder, seconds, variables, keep=KEPT_OUTPUT_BYTES)
    return _with_tests(Ran(done.code, without_colours(done.text)), reports, ())


def _place_reporters(reports: Path) -> None:
    remove(reports)
    shutil.copytree(REPORTERS, reports, ignore=shutil.ignore_patterns("__pycache__"))


def _with_tests(ran: Ran, reports: Path, left_behind: Sequence[Path]) -> CheckRun:
    """Return a run with its tests. It has failed if one of them has, whatever its exit code."""
    run = CheckRun(ran.code, _NOISE.sub("", ran.output), _results(reports, ran.output, left_behind))
    last_lines = "\n".join(run.output.splitlines()[-8:])
    if run.code == 0 and (run.failures or (run.tests is None and _FAILED.search(last_lines))):
        return replace(run, code=1)  # As after `pytest; echo done`.
    return run


def _asking_for_names(check: str, working_folder: Path, folder: str, only: Sequence[str]) -> str:
    """Return a script that runs the check, and has its runners write reports into `folder`."""
    pytest = [f"--junitxml={folder}/pytest-$OFFHAND_PID.xml"] if "no:junitxml" not in check else []
    files = [PurePosixPath(name).name for name in only]
    if files and all(re.fullmatch(r"\w+\.py", name) for name in files):
        pytest += ["-k", " or ".join(files)]
    node = [f'--require "{folder}/preload.cjs"']
    package = working_folder / "package.json"
    scripts = check + (package.read_text(errors="replace") if package.is_file() else "")
    # Node refuses to start when the reporters and their destinations do not pair up.
    if re.search(r" --test(?![\w-])", scripts) and "--test-reporter" not in scripts:
        node += ["--test-reporter=spec", "--test-reporter-destination=stdout"]
        node += [f'--test-reporter="{folder}/node.cjs"', "--test-reporter-destination=stderr"]
    settings = [
        f'PYTHONPATH={shlex.quote(folder)}"${{PYTHONPATH:+{os.pathsep}$PYTHONPATH}}"',
        f'PYTEST_ADDOPTS="$PYTEST_ADDOPTS "{shlex.quote(shlex.join(pytest))}',
        f'NODE_OPTIONS="$NODE_OPTIONS "{shlex.quote(" ".join(node))}',
        f"OFFHAND_TEST_FILES={shlex.quote(json.dumps(files))}",
        'GOFLAGS="$GOFLAGS -test.v=true"',
    ]
    # A check that sets these itself adds to them.
    check = re.sub(r"(?<![^\s;&(])PYTHONPATH=", f'PYTHONPATH="${{PYTHONPATH%%{os.pathsep}*}}{os.pathsep}"', check)
    check = re.sub(r"(?<![^\s;&(])(NODE_OPTIONS|PYTEST_ADDOPTS|GOFLAGS)=", r'\1="$\1 "', check)
    check = _QUIET_CARGO.sub(r"\1", check)
    return f"export {' '.join(settings)}\n{with_true_status(check)}"


def _results(folder: Path, output: str, left_behind: Sequence[Path]) -> list[TestResult] | None:
    asked_for = [path for path in sorted(folder.iterdir()) if path.name != "pytest-nested.xml"]
    cargo = results.from_cargo(output)
    reports = [results.from_go(output), cargo, *map(_read, asked_for)]
    if not any(reports):  # Otherwise they would be counted twice.
        reports += map(_read, left_behind)
    known = [report for report in reports if report is not None]
    if known == [cargo] and len(_PASSED.findall(output)) > output.count("test result: "):
        return None  # Another runner, such as nextest, has run tests that are not among these.
    return [result for report in known for result in report] if known else None


def _read(path: Path) -> list[TestResult] | None:
    """Return the tests in a report, or None if it is no report."""
    # The check could have put anything there.
    with suppress(OSError, ValueError, KeyError, TypeError):
        if path.is_file() and not path.is_symlink() and path.stat().st_size < 5 * MAX_INPUT_BYTES:
            return _READERS[path.suffix](path.read_bytes())
    return None
