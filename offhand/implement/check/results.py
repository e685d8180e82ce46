"""Which tests passed, failed and were skipped, by name, read from what their runners report."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Any
from xml.etree import ElementTree


class TestStatus(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class TestResult:
    name: str
    status: TestStatus
    detail: str = ""  # Why it failed or was skipped.


_JEST_STATUSES = {"passed": TestStatus.PASSED, "failed": TestStatus.FAILED}
_GO_STATUSES = {"PASS": TestStatus.PASSED, "FAIL": TestStatus.FAILED, "SKIP": TestStatus.SKIPPED}
_CARGO_STATUSES = {"ok": TestStatus.PASSED, "FAILED": TestStatus.FAILED, "ignored": TestStatus.SKIPPED}
_GO_START = re.compile(r"=== (?:RUN|CONT|NAME) +(\S+)")
_GO_END = re.compile(r" *--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$")
_GO_PACKAGE = re.compile(r"(ok  |FAIL|\?   )\t(\S+)[\t ]")
_CARGO_TEST = re.compile(r"(?m)^test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)(?:, (.*))?$")
_CARGO_OUTPUT = re.compile(r"(?ms)^---- (.+?) stdout ----\n(.*?)(?=^---- |^failures:)")
_CARGO_TOTALS = re.compile(r"(?m)^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored")


def from_junit(data: bytes) -> list[TestResult]:
    """Return the tests in JUnit XML. Any other file raises ValueError."""
    try:
        root = ElementTree.fromstring(data)
    except ElementTree.ParseError as error:
        raise ValueError(str(error)) from None
    if root.tag not in ("testsuite", "testsuites"):
        raise ValueError("not JUnit XML")
    return [_junit_case(case) for case in root.iter("testcase")]


def _junit_case(case: ElementTree.Element) -> TestResult:
    name = "::".join(filter(None, [case.get("classname"), case.get("name")]))
    for tag, outcome in (("failure", TestStatus.FAILED), ("error", TestStatus.FAILED), ("skipped", TestStatus.SKIPPED)):
        note = case.find(tag)
        if note is not None:
            return TestResult(name, outcome, f"{note.get('message', '')}\n{note.text or ''}".strip())
    return TestResult(name, TestStatus.PASSED)


def from_jest(data: bytes) -> list[TestResult]:
    """Return the tests in jest's or vitest's JSON."""
    return [result for file in json.loads(data)["testResults"] for result in _jest_file(file)]


def _jest_file(file: dict[str, Any]) -> Iterator[TestResult]:
    tests = file["assertionResults"]
    if file["status"] == "failed" and not any(test["status"] == "failed" for test in tests):
        yield TestResult(re.split(r"[/\\]", file["name"])[-1], TestStatus.FAILED, file["message"])
    for test in tests:
        outcome = _JEST_STATUSES.get(test["status"], TestStatus.SKIPPED)
        yield TestResult(test["fullName"].strip(), outcome, "\n".join(test["failureMessages"] or []))


def from_lines(data: bytes) -> list[TestResult]:
    """Return the tests in the JSON lines that the scripts in reporters/ write."""
    rows = map(json.loads, data.splitlines())
    return [TestResult(row["name"], TestStatus(row["outcome"]), row["detail"]) for row in rows]


def from_go(output: str) -> list[TestResult] | None:
    """Return the tests in the output of `go test -v`, or None if there was no such run."""
    results: list[TestResult] = []
    outcomes: dict[str, TestStatus] = {}
    logs: dict[str, list[str]] = {}
    log: list[str] = []
    seen = False
    for line in output.splitlines():
        if start := _GO_START.match(line):
            log = logs.setdefault(start[1], [])
        elif end := _GO_END.match(line):
            outcomes[end[2]] = _GO_STATUSES[end[1]]
            log = logs.setdefault(end[2], [])
        elif package := _GO_PACKAGE.match(line):
            seen = True
            prefix = re.sub(r"/v\d+$", "", package[2]).rpartition("/")[2]
            results += [
                TestResult(f"{prefix}.{name}", outcome, "\n".join(logs[name]))
                for name, outcome in outcomes.items()
                if outcome != TestStatus.FAILED or package[1] == "FAIL"  # Otherwise a test only printed that line.
            ]
            outcomes = {}
            logs = {}
        elif line not in ("PASS", "FAIL"):
            log.append(line.strip())
    return results if seen else None


def from_cargo(output: str) -> list[TestResult] | None:
    """Return the tests in the output of `cargo test`, or None if it does not list them all, as under `--nocapture`."""
    totals = _CARGO_TOTALS.findall(output)
    tests = _CARGO_TEST.findall(output)
    if not totals or len(tests) < sum(int(count) for row in totals for count in row):
        return None
    logs = dict(_CARGO_OUTPUT.findall(output))
    return [
        # A doc test is named after its line, which moves.
        TestResult(re.sub(r" \(line \d+\)", "", name), _CARGO_STATUSES[word], logs.get(name, reason).strip())
        for name, word, reason in tests
    ]
