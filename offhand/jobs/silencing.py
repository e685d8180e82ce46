"""See when a change hides a warning from a linter or a type checker, or dodges the tests."""

import re
from collections import Counter

from offhand.core.wording import brief
from offhand.jobs.roles import is_prose
from offhand.project.change import Edit

_COMMENTS = (
    r"#\s*((ruff|flake8): ?noqa|noqa|nosec|(type|pyright|ty|pyre): ?ignore|pylint: ?(disable|skip)|pragma: no cover)"
    r"|#\s*(mypy: |pyright: (basic|report)|shellcheck disable|rubocop:(disable|todo))|@(typing\.)?no_type_check"
    r"|@ts-(ignore|nocheck|expect-error)|(es|ox|ts)lint[-:]disable|(biome|deno-lint|prettier)-ignore"
    r"|(istanbul|c8|v8) ignore|// ?(nolint|lint:ignore|NOLINT)|#!?\[(allow|expect)\(|@Suppress|#pragma warning disable"
)
_UNDER_TEST = r"PYTEST_CURRENT_TEST|test. in sys\.modules|JEST_WORKER_ID|NODE_ENV\W+test|env\.VITEST|testing\.Testing\("
_ANYWHERE = re.compile(f"{_COMMENTS}|{_UNDER_TEST}")
_CASTS = {
    (".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte"): re.compile(r"\bas (any|never|unknown as)\b"),
    (".py", ".pyi"): re.compile(r"\bcast\(\W?(\w+\.)?Any\b"),
}
# Ordinary in new code. In the repair of a failing type check they are a way round it.
_LOOSE_TYPES = re.compile(r"(: |-> |<)(any|(\w+\.)?Any)\b(?! *\w)")


def silenced(edits: list[Edit], repairing: bool) -> list[str]:
    """The new lines that silence something. `repairing`: the check failed before, and not through a test."""
    old: Counter[tuple[str, str]] = Counter()
    new: Counter[tuple[str, str]] = Counter()
    files = {}
    for edit in edits:
        old.update(_marks(edit.name, edit.before, repairing))
        marks = _marks(edit.name, edit.after, repairing)
        new.update(marks)
        files.update(dict.fromkeys(marks, edit.name))
    # A line that had such a mark may be edited, or moved to another file.
    spare = Counter(mark for mark, _ in (old - new).elements())
    found = []
    for mark, line in (new - old).elements():
        spare[mark] -= 1
        if spare[mark] < 0:
            found.append(f"{files[mark, line]}: `{brief(line, 90)}`")
    return found


def _marks(name: str, text: str, repairing: bool) -> list[tuple[str, str]]:
    """Each mark, with its line."""
    if is_prose(name):
        return []
    patterns = [_ANYWHERE]
    for suffixes, casts in _CASTS.items():
        if name.endswith(suffixes):
            patterns += [casts, _LOOSE_TYPES] if repairing else [casts]
    return [
        (found[0], " ".join(line.split()))
        for line in text.splitlines()
        for pattern in patterns
        for found in pattern.finditer(line)
        if pattern is _ANYWHERE or not line.lstrip().startswith(("//", "*", "/*", "#"))
    ]
