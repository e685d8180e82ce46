"""Loaded by each Python that a check starts. It has unittest report its tests by name."""

from __future__ import annotations

import io
import os
import sys
from importlib.machinery import PathFinder

TYPE_CHECKING = False  # Importing `typing` would slow every program down.
if TYPE_CHECKING:
    from typing import Any

FOLDER = os.path.dirname(__file__)
OUTCOMES = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addUnexpectedSuccess": "failed",
    "addSubTest": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
}


def write(test: Any, outcome: str, detail: str = "") -> None:
    import json

    with io.FileIO(os.path.join(FOLDER, "unittest.jsonl"), "a") as file:  # A test may have mocked `open`.
        file.write(json.dumps({"name": test.id(), "outcome": outcome, "detail": detail}).encode() + b"\n")


def reporting(original: Any, outcome: str) -> Any:
    partly_skipped = set()

    def report(result: Any, test: Any, *more: Any) -> None:
        original(result, test, *more)
        detail = more[-1] if more else ""  # None for a subtest that passed.
        # A project's tests may run tests of their own, which they mean to fail, into a buffer.
        nested = getattr(result.stream, "stream", None) not in (sys.__stderr__, sys.__stdout__)
        if nested or detail is None:
            return
        write(test, outcome, result._exc_info_to_string(detail, test) if isinstance(detail, tuple) else str(detail))
        whole = test.test_case if type(test).__name__ == "_SubTest" else None
        if whole and whole.id() not in partly_skipped:  # unittest reports no success for a test that skips a subtest.
            partly_skipped.add(whole.id())
            write(whole, "passed")

    return report


class WhenImported:
    """Importing unittest here would slow every program down, and show in `sys.modules`."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name != "unittest.runner":
            return None
        spec: Any = PathFinder.find_spec(name, path)
        execute = spec.loader.exec_module

        def execute_and_patch(module: Any) -> None:
            execute(module)
            for method, outcome in OUTCOMES.items():
                setattr(module.TextTestResult, method, reporting(getattr(module.TextTestResult, method), outcome))

        spec.loader.exec_module = execute_and_patch
        return spec


def run_the_one_that_this_hides() -> None:
    spec: Any = PathFinder.find_spec("sitecustomize", [folder for folder in sys.path if folder != FOLDER])
    if spec:
        from importlib.util import module_from_spec

        spec.loader.exec_module(module_from_spec(spec))


if "PYTEST_CURRENT_TEST" in os.environ:  # A test has started this Python. Its tests are not the project's.
    os.environ["OFFHAND_PID"] = "nested"
else:  # pytest puts it in its report's name, so that two runs leave two.
    os.environ["OFFHAND_PID"] = str(os.getpid())
sys.meta_path.insert(0, WhenImported())
run_the_one_that_this_hides()
