"""The checks on a written file."""

import pytest

from offhand.chores.gate import Gate, intent_of


@pytest.mark.parametrize(
    ("kind", "text"),
    [("python", "def f(:"), ("json", '{"a": NaN}'), ("toml", "a ="), ("yaml", "a: [1"), ("xml", "<a><b></a>")]
    + [("po", 'msgid "a"\nmsgstr "b')],
)
def test_a_file_must_parse(kind, text):
    assert "not valid" in Gate.of(kind, "", "", False).findings(text)[0]


@pytest.mark.parametrize(
    "line", ["// ... existing code ...", "# (other functions remain the same)", "<!-- rest of the file -->", "    ..."]
)
def test_elision_is_caught_in_its_usual_forms(line):
    assert "left out" in Gate.of("", "a\n" * 99, "", False).findings(f"a\n{line}\n")[0]


@pytest.mark.parametrize(
    ("task", "intent"),
    [
        ("Add Google-style docstrings and type hints. Do not change or rename anything.", "docstrings"),
        ("Reformat to 100 columns", "cosmetic"),
        ("Add docstrings and fix the off-by-one in parse()", ""),
        ("Fix the date format in the header", ""),
        ("Add a comment field to the Post model", ""),
        ("Translate into Polish, keep the placeholders", "translate"),
        ("Fix typos, but do not translate", "passages"),
        ("Sort all keys", "whole"),
    ],
)
def test_the_task_decides_which_checks_apply(task, intent):
    assert intent_of(task) == intent


CODE = "import os\n\n@dataclass\nclass A:\n    n = 1\n\ndef f(x, y=2):\n    z = x\n    return os.sep * z\n"


@pytest.mark.parametrize(
    ("old", "new", "accepted"),
    [
        ("    z = x", '    """Doc."""\n    # Why.\n    z: int = (\n        x\n    )', True),
        ("def f(x, y=2):", "from pathlib import Path\ndef f(x: Path, y: int = 2) -> str:", True),
        ("import os", "from __future__ import annotations\nimport os", True),
        ("    z = x", '    """Doc."""\n    print(x)\n    z = x', False),
        ("y=2", "y=3", False),
        ("def f(x,", "def f(x: List[int],", False),
        ("import os", "import os, antigravity", False),
        ("n = 1", "n: int = 1", False),
    ],
)
def test_a_cosmetic_change_leaves_behaviour_as_it_was(old, new, accepted):
    assert (Gate.of("python", CODE, "cosmetic", True).findings(CODE.replace(old, new)) == []) == accepted


def test_a_docstring_chore_must_add_one():
    gate = Gate.of("python", CODE, "docstrings", True)
    assert "no docstring was added" in gate.findings(CODE.replace("\n\n", "\n"))[0]
    assert gate.findings(CODE.replace("    z = x", '    """Doc."""\n    z = x')) == []
