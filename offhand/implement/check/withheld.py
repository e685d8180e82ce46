"""See when tests may have been skipped only because the copy lacks a secret file."""

import re
from contextlib import suppress
from pathlib import PurePosixPath

from offhand.core.finding import Finding, doubt
from offhand.core.wording import brief, some
from offhand.implement.check.checking import CheckRun
from offhand.implement.check.results import TestStatus
from offhand.implement.proof.suite import can_parse
from offhand.implement.proof.test_paths import is_test
from offhand.project.change import Changes
from offhand.sandbox.private_copy import Copy

_VARIABLE = re.compile(r"(?m)^\s*(?:export +)?([A-Z][A-Z0-9_]{2,}) *[=:]")
_REASON = re.compile(r"(?i)credential|secret|token|api.?key|password|not (set|configured)|\benv")
_MAX_BYTES = 100_000


async def skipped_for_withheld(run: CheckRun, copy: Copy, state: Changes) -> list[Finding]:
    """Return the doubt, if there is one. `state` is what the run was made on."""
    skipped = [test for test in run.tests or [] if test.status is TestStatus.SKIPPED]
    unnamed_skips = run.tests is None and re.search(r"\b[1-9]\d* (skipped|pending)|skipped=[1-9]", run.output)
    withheld = await copy.withheld() if skipped or unnamed_skips else []
    if not withheld:
        return []
    reasons = "\n".join(test.detail for test in skipped)
    code = _code_of(copy, state, [test.name for test in skipped])
    suspects = [name for name in withheld if _REASON.search(reasons) or _mentions(reasons + code, copy, name)]
    if not suspects:
        return []
    which = some([brief(test.name, 80) for test in skipped], 3) or "some tests"
    return [doubt(f"skipped, perhaps because the copy lacks {some(suspects, 3)}: {which}")]


def _code_of(copy: Copy, state: Changes, tests: list[str]) -> str:
    """Return the text of the files that hold these tests, and of those that set up any."""
    endings = [re.findall(r"\w+", re.split(r"[\[/]", name)[0])[-1:] for name in tests]
    words = {word for ending in endings for word in ending}
    texts = []
    for name in copy.names | state:
        content = copy.original(name, state) if can_parse(name) and (is_test(name) or name.endswith(".rs")) else None
        text = content.data.decode(errors="replace") if content else ""
        if not tests or re.search("conftest|setup", name) or any(word in text for word in words):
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
