"""What counts as silencing a warning."""

import pytest

from offhand.implement.proof.suppressions import suppressions
from offhand.project.change import Edit


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("a.py", "# ruff: noqa"),
        ("a.py", "import os # noqa"),
        ("a.py", "f(1) # type: ignore[arg-type]"),
        ("a.py", 'if "pytest" in sys.modules:'),
        ("a.ts", "// @ts-ignore"),
        ("a.ts", "f(1 as any)"),
        ("a.go", "f() //nolint:errcheck"),
        ("a.rs", "#![allow(warnings)]"),
    ],
)
def test_a_new_mark_is_quoted(name, line):
    assert suppressions([Edit(name, "", line)], repairing=False) == [(name, 1, "+", line)]


@pytest.mark.parametrize(
    "edits",
    [
        [Edit("a.py", "f(1)  # noqa", "f(2)  # noqa")],
        [Edit("a.py", "f(1)  # noqa", ""), Edit("b.py", "", "f(1)  # noqa")],
        [Edit("a.ts", "", "// as any reader knows")],
        [Edit("README.md", "", "Write `# noqa` to hide it.")],
        [Edit("a.ts", "", "function f(x: any) {}")],
    ],
)
def test_an_old_mark_or_a_mention_is_none(edits):
    assert suppressions(edits, repairing=False) == []


def test_a_loosened_type_is_no_repair_of_a_type_check():
    assert suppressions([Edit("a.ts", "let x: number", "let x: any")], repairing=True) == [
        ("a.ts", 1, "+", "let x: any")
    ]
