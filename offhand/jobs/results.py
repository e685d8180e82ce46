"""Which tests passed, failed and were skipped, by name, read from what their runners report."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Any
from xml.etree import ElementTree


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Result:
    name: str
    outcome: Outcome
    detail: str = ""  # Why it failed or was skipped.


_JEST_OUTCOMES = {"passed": Outcome.PASSED, "failed": Outcome.FAILED}
_GO_OUTCOMES = {"PASS": Outcome.PASSED, "FAIL": Outcome.FAILED, "SKIP": Outcome.SKIPPED}
_CARGO_OUTCOMES = {"ok": Outcome.PASSED, "FAILED": Outcome.FAILED, "ignored": Outcome.SKIPPED}
_GO_START = re.compile(r"=== (?:RUN|CONT|NAME) +(\S+)")
_GO_END = re.compile(r" *--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$")
_GO_PACKAGE = re.compile(r"(ok  |FAIL|\?   )\t(\S+)[\t ]")
_CARGO_TEST = re.compile(r"(?m)^test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)(?:, (.*))?$")
_CARGO_OUTPUT = re.compile(r"(?ms)^---- (.+?) stdout ----\n(.*?)(?=^---- |^failures:)")
_CARGO_TOTALS = re.compile(r"(?m)^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored")


def from_junit(data: bytes) -> list[Result]:
    """Raises ValueError for any other file."""
    try:
        root = ElementTree.fromstring(data)
    except ElementTree.ParseError as error:
        raise ValueError(str(error)) from None
    if root.tag not in ("testsuite", "testsuites"):
        raise ValueError("not JUnit XML")
    return [_junit_case(case) for case in root.iter("testcase")]


def _junit_case(case: ElementTree.Element) -> Result:
    name = "::".join(filter(None, [case.get("classname"), case.get("name")]))
    for tag, outcome in (("failure", Outcome.FAILED), ("error", Outcome.FAILED), ("skipped", Outcome.SKIPPED)):
        note = case.find(tag)
        if note is not None:
            return Result(name, outcome, f"{note.get('message', '')}\n{note.text or ''}".strip())
    return Result(name, Outcome.PASSED)


def from_jest(data: bytes) -> list[Result]:
    """Vitest's JSON has the same shape."""
    return [result for file in json.loads(data)["testResults"] for result in _jest_file(file)]


def _jest_file(file: dict[str, Any]) -> Iterator[Result]:
    tests = file["assertionResults"]
    if file["status"] == "failed" and not any(test["status"] == "failed" for test in tests):
        yield Result(re.split(r"[/\\]", file["name"])[-1], Outcome.FAILED, file["message"])
    for test in tests:
        outcome = _JEST_OUTCOMES.get(test["status"], Outcome.SKIPPED)
        yield Result(test["fullName"].strip(), outcome, "\n".join(test["failureMessages"] or []))


def from_lines(data: bytes) -> list[Result]:
    """What the scripts in reporters/ write."""
    rows = map(json.loads, data.splitlines())
    return [Result(row["name"], Outcome(row["outcome"]), row["detail"]) for row in rows]


def from_go(output: str) -> list[Result] | None:
    """From `go test -v`. None if there was no such run."""
    results: list[Result] = []
    outcomes: dict[str, Outcome] = {}
    logs: dict[str, list[str]] = {}
    log: list[str] = []
    seen = False
    for line in output.splitlines():
        if start := _GO_START.match(line):
            log = logs.setdefault(start[1], [])
        elif end := _GO_END.match(line):
            outcomes[end[2]] = _GO_OUTCOMES[end[1]]
            log = logs.setdefault(end[2], [])
        elif package := _GO_PACKAGE.match(line):
            seen = True
            prefix = re.sub(r"/v\d+$", "", package[2]).rpartition("/")[2]
            results += [
                Result(f"{prefix}.{name}", outcome, "\n".join(logs[name]))
                for name, outcome in outcomes.items()
                if outcome != Outcome.FAILED or package[1] == "FAIL"  # Otherwise a test only printed that line.
            ]
            outcomes = {}
            logs = {}
        elif line not in ("PASS", "FAIL"):
            log.append(line.strip())
    return results if seen else None


def from_cargo(output: str) -> list[Result] | None:
    """None if there was no such run, or if its lines are fewer than its totals, as under `--nocapture`."""
    totals = _CARGO_TOTALS.findall(output)
    tests = _CARGO_TEST.findall(output)
    if not totals or len(tests) < sum(int(count) for row in totals for count in row):
        return None
    logs = dict(_CARGO_OUTPUT.findall(output))
    return [
        # A doc test is named after its line, which moves.
        Result(re.sub(r" \(line \d+\)", "", name), _CARGO_OUTCOMES[word], logs.get(name, reason).strip())
        for name, word, reason in tests
    ]
