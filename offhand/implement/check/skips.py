"""See when tests may have been skipped only because the sandbox lacks a service or a secret file."""

import re
from contextlib import suppress
from pathlib import PurePosixPath

from offhand.core.finding import Finding, doubt
from offhand.core.wording import brief, some
from offhand.implement.check.checking import CheckRun
from offhand.implement.check.results import TestResult, TestStatus
from offhand.implement.check.setup_faults import NO_SERVICE, SecretFiles
from offhand.implement.proof.suite import can_parse
from offhand.implement.proof.test_paths import is_test
from offhand.project.change import Changes
from offhand.sandbox.private_copy import Copy
from offhand.sandbox.sandbox import Sandbox

_WORD = re.compile(r"\w+")
_UNNAMED_SKIPS = re.compile(r"\b[1-9]\d* (skipped|pending)|skipped=[1-9]")
_VARIABLE = re.compile(r"(?m)^\s*(?:export +)?([A-Z][A-Z0-9_]{2,}) *[=:]")
_REASON = re.compile(r"(?i)credential|secret|token|api.?key|password|not (set|configured)|\benv")
_MAX_BYTES = 100_000


async def doubtful_skips(run: CheckRun, sandbox: Sandbox, state: Changes) -> list[Finding]:
    """Return the doubt, if there is one. `state` is what the run was made on."""
    skipped = [test for test in run.tests or [] if test.status is TestStatus.SKIPPED]
    if not skipped and (run.knows_tests or not _UNNAMED_SKIPS.search(run.output)):
        return []
    which = some(list(map(_with_reason, skipped)), 3) or "some tests"
    if run.traffic.refused:
        return [doubt(f"skipped: {which}. {NO_SERVICE}")]
    withheld = (await SecretFiles.of(sandbox)).left_out
    reasons = "\n".join(test.detail for test in skipped)
    code = _code_around(skipped, sandbox.copy, state) if withheld else ""
    suspects = [name for name in withheld if _REASON.search(reasons) or _mentions(reasons + code, sandbox.copy, name)]
    if not suspects:
        return []
    return [doubt(f"skipped: {which}. {SecretFiles(suspects, []).advice}")]


def _with_reason(test: TestResult) -> str:
    reason = test.detail.partition("\n")[0]
    return f"{brief(test.name, 60)} ({brief(reason, 50) or 'no reason'})"


def _code_around(tests: list[TestResult], copy: Copy, state: Changes) -> str:
    """Return the text of the files that hold these tests, and of those that set up any."""
    titles = [test.name.partition("[")[0].partition("/")[0] for test in tests]
    words = {word for title in titles for word in _WORD.findall(title)[-1:]}
    texts = []
    for name in copy.names | state:
        content = copy.original(name, state) if can_parse(name) and (is_test(name) or name.endswith(".rs")) else None
        text = content.data.decode(errors="replace") if content else ""
        if not tests or "conftest" in name or "setup" in name or any(word in text for word in words):
            texts.append(text)
    return "\n".join(texts)


def _mentions(code: str, copy: Copy, withheld: str) -> bool:
    """Whether the code names a withheld file or one of its variables."""
    # Only the names of the variables are read, and they go nowhere.
    file = PurePosixPath(withheld).name
    clues = [file, "dotenv"] if file.startswith(".env") else [file]
    with suppress(OSError), open(copy.project.root / withheld, errors="replace") as secret:
        clues += _VARIABLE.findall(secret.read(_MAX_BYTES))
    return any(re.search(rf"(?<!\w){re.escape(clue)}\b", code) for clue in clues)
