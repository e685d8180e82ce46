"""Comments, docstrings, hints and layout, proved by the syntax tree."""

from pathlib import Path

import pytest
from support.chores import edit, verdict

from offhand.chores.gate import Gate
from offhand.chores.kinds import Kind, Task
from offhand.core.errors import Rejected

# Each has the number 128, and a place for a comment at `@`.
SOURCES = {
    "a.js": ("@function f() {\n  return 128;\n}\n", "/** Doc. */\n"),
    "a.tsx": ("const f = () => <b>\n@  128</b>;\n", "  {/* Doc. */}\n"),
    "a.go": ("package a\n\n@func f() int {\n\treturn 128\n}\n", "// Doc.\n"),
    "a.rs": ("@fn f() -> u8 {\n    128\n}\n", "/// Doc.\n"),
    "a.java": ("class A {\n@  int f() { return 128; }\n}\n", "  /** Doc. */\n"),
    "a.sh": ("f() {\n@  echo 128\n}\n", "  # Doc.\n"),
    "a.c": ("#define N 128@\n", " // Doc."),
    "a.cpp": ("@int f() { return 128; }\n", "/// Doc.\n"),
    "a.cs": ("class A {\n@  int F() => 128;\n}\n", "  /// <summary>Doc.</summary>\n"),
    "a.css": ("@a { width: 128px }\n", "/* Doc. */\n"),
    "a.dart": ("@int f() => 128;\n", "/// Doc.\n"),
    "a.ex": ("defmodule A do\n@  def f, do: 128\nend\n", '  @doc "Doc."\n'),
    "a.hs": ("module A where\n\n@f = 128\n", "-- | Doc.\n"),
    "a.tf": ("@n = 128\n", "# Doc.\n"),
    "a.html": ("<script>\n@let n = 128;\n</script>\n", "// Doc.\n"),
    "a.kt": ("@fun f() = 128\n", "/** Doc. */\n"),
    "a.lua": ("@local n = 128\n", "-- Doc.\n"),
    "a.nix": ("{\n@  n = 128;\n}\n", "  # Doc.\n"),
    "a.php": ("<?php\n@function f() { return 128; }\n", "/** Doc. */\n"),
    "a.rb": ("def f\n@end\nN = 128\n", "  # Doc.\n"),
    "a.scala": ("@object A { val n = 128 }\n", "/** Doc. */\n"),
    "a.sol": ("@contract A { uint n = 128; }\n", "/// Doc.\n"),
    "a.swift": ("@func f() -> Int { 128 }\n", "/// Doc.\n"),
    "a.zig": ("@const n = 128;\n", "/// Doc.\n"),
    "a.py": ("def f():\n@    return 128\n", '    """Doc."""\n'),
    "a.yml": ("@n: 128\n", "# Doc.\n"),
    "a.toml": ("@n = 128\n", "# Doc.\n"),
    "a.jsonc": ('{\n@  "n": 128\n}\n', "  // Doc.\n"),
    "a.md": ("@The limit is 128.\n", "<!-- Doc. -->\n\n"),
}


def judged(name, old, new):
    try:
        result = Gate(name, old, Kind.ANNOTATE, Task("Annotate and format")).review(new)
    except Rejected:
        return "refused"
    return "unverified" if result.doubts else "proved"


@pytest.mark.parametrize("name", SOURCES)
def test_a_comment_is_proved_harmless(name):
    text, comment = SOURCES[name]
    assert judged(name, text.replace("@", ""), text.replace("@", comment)) == "proved"


@pytest.mark.parametrize("name", SOURCES)
def test_a_changed_number_is_refused(name):
    text, comment = SOURCES[name]
    assert judged(name, text.replace("@", ""), text.replace("@", comment).replace("128", "186")) == "refused"


@pytest.mark.parametrize(
    ("name", "old", "new", "expected"),
    [
        ("a.js", "f('a', x=>(x+1))\n", 'f(\n  "a",\n  (x) => x + 1,\n);\n', "proved"),
        ("a.js", "f((a + b) * c);\n", "f(a + b * c);\n", "refused"),
        ("a.js", 'f("a b");\n', 'f("a  b");\n', "refused"),
        ("a.js", "function f() {\n  return a;\n}\n", "function f() {\n  return // Doc.\n  a;\n}\n", "refused"),
        ("a.js", "function f() {\n  g();\n}\n", "/** Doc. */\nfunction f() {\n  g();\n", "refused"),
        ("a.ts", "const f = x => x;\n", "import type { N } from 'n';\nconst f = (x: N): N => x;\n", "proved"),
        ("a.ts", "function f(x: number) {}\n", "/** Doc. */\nfunction f(x) {}\n", "refused"),
        ("a.sh", "run a \\\n  b\n", "run a \\\n  # Doc.\n  b\n", "refused"),
        ("a.sh", "cat <<E\na\nE\n", "cat <<E\n# Doc.\na\nE\n", "refused"),
        ("a.sh", "#!/bin/sh\nrun\n", "# Doc.\n#!/bin/sh\nrun\n", "refused"),
        ("a.yml", "a: |\n  x\n", "a: |\n  # Doc.\n  x\n", "refused"),
        ("a.yml", 'a: "1"\n', "a: 1 # Doc.\n", "refused"),
        ("a.json", '{"a":1}\n', '{\n  "a": 1\n}\n', "proved"),
        ("a.json", '{"a": 1}\n', '// Doc.\n{"a": 1}\n', "refused"),
        ("a.go", "//go:build linux\n\npackage a\n", "// Doc.\npackage a\n", "refused"),
        ("a.go", "// Copyright 2020 Ann\n\npackage a\n", "// Doc.\npackage a\n", "refused"),
        ("a.ts", "// @ts-ignore\nf();\n", "// @ts-ignore\n// Doc.\nf();\n", "refused"),
        ("a.ts", "f();\n", "// @ts-nocheck\nf();\n", "unverified"),
        ("a.py", "import a  # noqa: F401\n", "import a  # Doc.\n", "refused"),
        ("a.py", "# Slow on purpose.\nf()\ng()\n", "f()\n# Doc.\ng()\n", "unverified"),
        ("a.py", "# Calls it.\nf()\n", "# Start the work.\nf()\n", "proved"),
        ("a.h", "API int CALL f() X;\n#define N 1\n", "API int CALL f() X;\n// Doc.\n#define N 2\n", "refused"),
        ("a.ts", "function f(x: number) {}\n", "function f(x: string) {}\n", "unverified"),
        ("a.sql", "select 128;\n", "-- Doc.\nselect 186;\n", "unverified"),
    ],
    ids=range(24),
)
def test_what_a_tree_tells_apart(name, old, new, expected):
    assert judged(name, old, new) == expected


CODE = """# Licensed under the MIT licence.
import os


@dataclass
class A:
    n = 1

    def copy(self):
        return self


def f(x, y=0.2, user: Annotated[User, Depends(auth)] = None):
    z = x
    return os.sep * z
"""
CHECKING = "import os\nfrom typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    from shop import Cart\n"


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"    z = x": '    """Doc."""\n    # Why.\n    z: int = (\n        x\n    )'}, "proved"),
        ({"def f(x,": "from pathlib import Path\ndef f(x: Path,"}, "proved"),
        ({"def f(x,": "from shop import Cart\ndef f(x: Cart,"}, "unverified"),
        ({"    z = x": "    print(x)\n    z = x"}, "refused"),
        ({"def f(x,": "def f(x: List[int],"}, "refused"),
        ({"def f(x,": "from typing import Str\ndef f(x: Str,"}, "refused"),
        ({"import os": "import os, antigravity"}, "refused"),
        ({"n = 1": "n: int = 1"}, "refused"),
        ({"copy(self)": "copy(self) -> A"}, "refused"),
        ({"copy(self)": 'copy(self) -> "A"'}, "proved"),
        ({"copy(self)": 'copy(self) -> "A" | None'}, "refused"),
        ({"copy(self)": "copy(self) -> A", "import os": "from __future__ import annotations\nimport os"}, "proved"),
        ({"import os": CHECKING, "def f(x,": "def f(x: Cart,"}, "refused"),
        ({"import os": CHECKING, "def f(x,": 'def f(x: "Cart",'}, "proved"),
        ({": Annotated[User, Depends(auth)]": ""}, "refused"),
        ({"Annotated[User, Depends(auth)]": "User"}, "refused"),
        ({"# Licensed under the MIT licence.": '"""Doc."""'}, "refused"),
    ],
    ids=range(17),
)
def test_python_must_still_import_and_behave(changes, expected):
    new = CODE
    for old, replacement in changes.items():
        new = new.replace(old, replacement)
    assert judged("a.py", CODE, new) == expected


DAMAGED = CODE.replace("0.2", "0.19").replace("    z = x", '    """Doc."""\n    z = x')


@pytest.mark.parametrize(
    "task",
    [
        "Add docstrings, change nothing else",
        "Add documentation",
        "Add comments",
        "Document every function",
        "Add Google-style docstrings and type hints. Do not change or rename anything.",
        "Write docstrings for all public functions. One line each.",
        "Reformat to 100 columns",
        "添加文档字符串",
    ],
)
def test_a_task_that_only_documents_may_not_change_code(provider, project, task):
    provider.play(DAMAGED)
    assert edit("a.py", CODE, task).failed
    assert Path("a.py").read_text("utf-8") == CODE


@pytest.mark.parametrize(("kind", "expected"), [("", "OK unverified"), ("annotate", "FAIL")])
def test_a_task_in_another_language_is_never_a_plain_ok_for_changed_code(provider, project, kind, expected):
    provider.play(DAMAGED)
    assert verdict(edit("a.py", CODE, "Füge Kommentare hinzu", kind=kind)) == expected


@pytest.mark.parametrize(
    "task",
    [
        "Add docstrings and fix the off-by-one in parse()",
        "Add docstrings and make parse() return None",
        "Fix the date format in the header",
        "Add a comment field to the Post model",
        "Add a documentation link to the footer",
        "Comment out the debug call",
        "Add annotations for Jackson",
    ],
)
def test_a_task_that_asks_for_more_is_not_taken_for_annotating(task):
    assert not Task(task).only_annotates(hints_are_harmless=True)


def test_hints_are_a_real_change_where_they_run():
    assert not Task("Add doc comments and type hints").only_annotates(hints_are_harmless=False)


def test_a_docstring_chore_must_add_one(provider, project):
    provider.play("NO CHANGES")
    assert "no docstring was added" in edit("a.py", CODE, "Add docstrings").text


def test_a_task_that_only_documents_may_not_change_a_hint(provider, project):
    provider.play("/** Doc. */\nfunction f(x: string) {}\n")
    assert edit("a.ts", "function f(x: number) {}\n", "Add TSDoc").failed


def test_python_that_is_too_deep_for_its_own_tree_is_still_proved():
    code = "x = " + " + ".join(["1"] * 900) + "\n"
    assert judged("a.py", code, f"# Doc.\n{code}") == "proved"
