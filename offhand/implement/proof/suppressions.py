"""See when a change hides a warning from a linter or a type checker, or dodges the tests."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from offhand.core.finding import ChangedLine
from offhand.implement.proof.test_paths import is_prose
from offhand.project.change import Edit
from offhand.secrets.mask import Masks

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


class _Suppression(NamedTuple):
    mark: str
    line: ChangedLine

    @property
    def key(self) -> tuple[str, str]:
        """What makes it the same one after the change."""
        return self.mark, " ".join(self.line.text.split())


def suppressions(edits: Sequence[Edit], repairing: bool) -> list[ChangedLine]:
    """Return the new lines that silence something. `repairing`: the check failed before, and not through a test."""
    old = Counter(found.key for edit in edits for found in _find(edit.name, edit.before, repairing))
    new = []
    for edit in edits:
        for found in _find(edit.name, edit.after, repairing):
            if old[found.key]:
                old[found.key] -= 1
            else:
                new.append(found)
    # A line that had such a mark may be edited, or moved to another file.
    spare = Counter(mark for mark, _ in old.elements())
    lines = []
    for found in new:
        spare[found.mark] -= 1
        if spare[found.mark] < 0:
            lines.append(found.line._replace(text=Masks().hide(found.line.text)))
    return lines


def _find(name: str, text: str, repairing: bool) -> Iterator[_Suppression]:
    if is_prose(name):
        return
    in_code = []
    for suffixes, casts in _CASTS.items():
        if name.endswith(suffixes):
            in_code += [casts, _LOOSE_TYPES] if repairing else [casts]
    for number, line in enumerate(text.split("\n"), 1):
        is_comment = line.lstrip().startswith(("//", "*", "/*", "#"))
        for pattern in [_ANYWHERE] if is_comment else [_ANYWHERE, *in_code]:
            for found in pattern.finditer(line):
                yield _Suppression(found[0], ChangedLine(name, number, "+", line))
