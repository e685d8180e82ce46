"""Comments, docstrings, hints and layout, proved by the syntax tree."""

from pathlib import Path

import pytest
from support.chores import edit, verdict

from offhand.core.errors import Rejected
from offhand.delegate.gate import Gate
from offhand.delegate.kinds import Kind, TaskWords

# Each has the number 128, and a place for a comment at `@`.
SOURCES = {
    "a.js": ("@function f() {\n  return 128;\n}\n", "/** Doc. */\n"),
    "a.tsx": ("const f = () => <b>\n@  128</b>;\n", "  {/* Doc. */}\n"),
    "a.go": ("package a\n\n@func f() int {\n\treturn 128\n}\n", "// Doc.\n"),
    "a.rs": ("@fn f() -> u8 {\n    128\n}\n", "/// Doc.\n"),
    "a.java": ("class A {\n@  int f() { return 128; }\n}\n", "  /** Doc. */\n"),
    "a.sh": ("f() {\n@  echo 128\n}\n", "  # Doc.\n"),
    "a.c": ("int n = 128;@\n", " // Doc."),
    "a.cpp": ("@int f() { return 128; }\n", "/// Doc.\n"),
    "a.cs": ("class A {\n@  int F() => 128;\n}\n", "  /// <summary>Doc.</summary>\n"),
    "a.css": ("@a { width: 128px }\n", "/* Doc. */\n"),
    "a.dart": ("@int f() => 128;\n", "/// Doc.\n"),
    "a.ex": ("defmodule A do\n@  def f, do: 128\nend\n", '  @doc "Doc."\n'),
    "a.hs": ("module A where\n\n@f = 128\n", "-- | Doc.\n"),
    "a.tf": ("@n = 128\n", "# Doc.\n"),
    "a.html": ("@<script>\nlet n = 128;\n</script>\n", "<!-- Doc. -->\n"),
    "a.kt": ("@fun f() = 128\n", "/** Doc. */\n"),
    "a.lua": ("@local n = 128\n", "---Doc.\n"),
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
}


def judged(name, old, new):
    try:
        result = Gate(name, old, Kind.ANNOTATE).review(new)
    except Rejected:
        return "refused"
    return "unverified" if result.findings else "proved"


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
        ("a.js", "f('a', x=>(x+1))\n", 'f(\n  "a",\n  (x) => x + 1,\n);\n', "unverified"),
        ("a.js", "f((a + b) * c);\n", "f(a + b * c);\n", "refused"),
        ("a.js", 'f("a b");\n', 'f("a  b");\n', "refused"),
        ("a.js", "function f() {\n  return a;\n}\n", "function f() {\n  return // Doc.\n  a;\n}\n", "refused"),
        ("a.js", "function f() {\n  g();\n}\n", "/** Doc. */\nfunction f() {\n  g();\n", "refused"),
        ("a.ts", "const f = x => x;\n", "import type { N } from 'n';\nconst f = (x: N): N => x;\n", "unverified"),
        ("a.ts", "function f(x: number) {}\n", "/** Doc. */\nfunction f(x) {}\n", "refused"),
        ("a.sh", "run a \\\n  b\n", "run a \\\n  # Doc.\n  b\n", "refused"),
        ("a.sh", "cat <<E\na\nE\n", "cat <<E\n# Doc.\na\nE\n", "refused"),
        ("a.sh", "#!/bin/sh\nrun\n", "# Doc.\n#!/bin/sh\nrun\n", "refused"),
        ("a.yml", "a: |\n  x\n", "a: |\n  # Doc.\n  x\n", "refused"),
        ("a.yml", 'a: "1"\n', "a: 1 # Doc.\n", "refused"),
        ("a.json", '{"a":1}\n', '{\n  "a": 1\n}\n', "unverified"),
        ("a.json", '{"a": 1}\n', '// Doc.\n{"a": 1}\n', "refused"),
        ("a.go", "//go:build linux\n\npackage a\n", "// Doc.\npackage a\n", "refused"),
        ("a.go", "// Copyright 2020 Ann\n\npackage a\n", "// Doc.\npackage a\n", "refused"),
        ("a.ts", "// @ts-ignore\nf();\n", "// @ts-ignore\n// Doc.\nf();\n", "refused"),
        ("a.ts", "f();\n", "// @ts-nocheck\nf();\n", "unverified"),
        ("a.py", "import a  # noqa: F401\n", "import a  # Doc.\n", "refused"),
        ("a.py", "# Slow on purpose.\nf()\ng()\n", "f()\n# Doc.\ng()\n", "unverified"),
        ("a.py", "# Calls it.\nf()\n", "# Start the work.\nf()\n", "unverified"),
        ("a.h", "API int CALL f() X;\n#define N 1\n", "API int CALL f() X;\n// Doc.\n#define N 2\n", "refused"),
        ("a.ts", "function f(x: number) {}\n", "function f(x: string) {}\n", "unverified"),
        ("a.sql", "select 128;\n", "-- Doc.\nselect 186;\n", "unverified"),
        ("a.md", "The limit is 128.\n", "<!-- Doc. -->\n\nThe limit is 186.\n", "refused"),
        ("a.txt", "The limit is 128.\n", "The limit is 186.\n", "refused"),
        ("a.c", "#define N 128\n", "#define N 128 // Doc.\n", "unverified"),
        ("a.html", "<script>\nlet n;\n</script>\n", "<script>\n// Doc.\nlet n;\n</script>\n", "unverified"),
        ("a.tsx", "<b>\n  a\n  b\n</b>;\n", "<b>\n  a\n  {/* Doc. */}\n  b\n</b>;\n", "refused"),
        ("a.py", "f()\n\n\ng()\n", "# Doc.\nf()\ng()\n", "unverified"),
        ("a.py", "f()\ng()\n", "f()\n\ng()\n", "unverified"),
        ("a.py", "def f():\n    pass\n", 'def f():\n    """Doc."""\n', "unverified"),
        ("a.sh", "#!/bin/sh\nrun\n", "#!/bin/sh\n# Doc.\nrun\n", "proved"),
        ("a.py", 'def f():\n    """Doc."""\n    g()\n', 'def f():\n    """Doc."""\n    # Why.\n    g()\n', "proved"),
        ("a.rs", "fn f() {}\n", "//! The crate.\n\n/// Doc.\nfn f() {}\n", "proved"),
        ("a.rs", "#[inline]\nfn f() {}\n", "/// Doc.\n#[inline]\nfn f() {}\n", "proved"),
    ],
    ids=range(36),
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
        ({"    z = x": '    """Doc."""\n    # Why.\n    z: int = (\n        x\n    )'}, "unverified"),
        ({"def f(x,": "from pathlib import Path\ndef f(x: Path,"}, "unverified"),
        ({"def f(x,": "from shop import Cart\ndef f(x: Cart,"}, "unverified"),
        ({"    z = x": "    print(x)\n    z = x"}, "refused"),
        ({"def f(x,": "def f(x: List[int],"}, "refused"),
        ({"def f(x,": "from typing import Str\ndef f(x: Str,"}, "refused"),
        ({"import os": "import os, antigravity"}, "refused"),
        ({"n = 1": "n: int = 1"}, "refused"),
        ({"copy(self)": "copy(self) -> A"}, "refused"),
        ({"copy(self)": 'copy(self) -> "A"'}, "unverified"),
        ({"copy(self)": 'copy(self) -> "A" | None'}, "refused"),
        ({"copy(self)": "copy(self) -> A", "import os": "from __future__ import annotations\nimport os"}, "unverified"),
        ({"import os": CHECKING, "def f(x,": "def f(x: Cart,"}, "refused"),
        ({"import os": CHECKING, "def f(x,": 'def f(x: "Cart",'}, "unverified"),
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
        "Add comments to the blog posts",
    ],
)
def test_a_task_that_asks_for_more_is_not_taken_for_annotating(task):
    assert not TaskWords(task).only_annotates(has_hints=True)


def test_hints_are_a_real_change_where_they_run():
    assert not TaskWords("Add doc comments and type hints").only_annotates(has_hints=False)


def test_a_refusal_under_a_guessed_kind_says_so(provider, project):
    provider.play(DAMAGED)
    receipt = edit("a.py", CODE, "Add docstrings").text
    assert 'it was taken for "annotate"' in receipt
    assert 'kind="edit"' in receipt


def test_a_refusal_under_a_stated_kind_suggests_no_other(provider, project):
    provider.play(DAMAGED)
    assert 'kind="edit"' not in edit("a.py", CODE, "Add docstrings", kind="annotate").text


def test_the_prompt_invites_no_hints_or_layout(provider, project):
    provider.play("NO CHANGES")
    edit("a.py", CODE, "Add docstrings")
    assert not {"hints", "layout"} & set(provider.requests[0].text.replace(".", " ").split())


def test_a_changed_hint_is_shown(provider, project):
    provider.play("/** Doc. */\nfunction f(x: string) {}\n")
    assert "a.ts:2 +function f(x: string) {}" in edit("a.ts", "function f(x: number) {}\n", "Add TSDoc").text


ROUND = "def net(x):\n    # WARNING: rounding is deliberate\n    return round(x)\n"
DOCTEST = 'def net(x):\n    """\n    >>> net(1)\n    1\n    """\n    return x\n'
GUARD = '/** @IsGranted("ROLE_ADMIN") */\n'
GUARDED = f"<?php\n{GUARD}function wipe() {{}}\n"
CGO = 'package a\n\n// #include <stdio.h>\nimport "C"\n'
ROUTE = '@app.get("/")\ndef read(n):\n    return n\n'
NOW = "from datetime import datetime\n\n\ndef now():\n    return datetime.now()\n"


@pytest.mark.parametrize(
    ("name", "text", "old", "new"),
    [
        ("a.py", ROUND, "# WARNING: rounding is deliberate", '"""Round it."""'),
        ("a.py", ROUND, "WARNING: rounding is deliberate", "Round it."),
        ("a.py", DOCTEST, ">>> net(1)\n    1", "Return it."),
        ("a.py", DOCTEST, "(x):\n", '(x):\n    """Return it."""\n'),
        ("a.py", ROUND, "(x):\n", '(x):\n    """>>> net(1)"""\n'),
        ("a.php", GUARDED, GUARD, "/** Wipes. */\n"),
        ("a.php", GUARDED, GUARD, f"{GUARD}/** Wipes. */\n"),
        ("a.php", "<?php\nclass A {}\n", "class", "/** @Entity */\nclass"),
        ("a.py", NOW, "now():", "now() -> datetime.datetime:"),
        ("a.py", "from typing import Optional\ndef f(x): ...\n", "(x)", "(x: Optional[int, str])"),
        ("a.py", ROUTE, "(n)", "(n: int)"),
        ("a.ex", "defmodule A do\n  def f, do: 1\nend\n", "  def f", "  @spec g() :: nope()\n  def f"),
        ("a.php", "<?php\nf();\n", "<?php", "// Doc.\n<?php"),
        ("a.php", "<?php f(); ?>\n", "?>\n", "?>\n// Doc.\n"),
        ("a.yml", "#cloud-config\nusers: []\n", "#cloud", "# Doc.\n#cloud"),
        ("a.yml", "users: []\n", "users", "#cloud-config\nusers"),
        ("a.css", '@charset "utf-8";\n', "@charset", "/* Doc. */\n@charset"),
        ("a.css", "a { color: red }\n", "a {", "// Doc.\na {"),
        ("a.html", '{% extends "base.html" %}\n', "{%", "<!-- Doc. -->\n{%"),
        ("a.go", CGO, "// #include", "// Calls C.\n// #include"),
        ("a.go", CGO, "import", "// Calls C.\nimport"),
        ("a.rs", "fn f() {}\n\nfn g() {}\n", "fn g", "//! Doc.\nfn g"),
        ("a.rs", "fn f() {\n    g();\n}\n", "}", "    /// Doc.\n}"),
        ("a.rs", "fn f() {}\n", "fn", "/// ```\n/// f(1);\n/// ```\nfn"),
        ("a.rs", "fn f() {}\n", "fn", "/// Use:\n///\n///     f(1);\nfn"),
        ("A.java", "class A {}\n", "class", "/** Reads C:\\users. */\nclass"),
        ("a.c", "int a;\nint b;\n", "int b", "// In C:\\\nint b"),
    ],
    ids=range(27),
)
def test_what_may_change_behaviour_is_refused_or_shown(provider, project, name, text, old, new):
    provider.play(text.replace(old, new))
    result = edit(name, text, "Document it", kind="annotate")
    assert "same behaviour" not in result.text
    assert result.failed or (verdict(result) == "OK unverified" and f"\n{name}:" in result.text)


@pytest.mark.parametrize(("name", "mark", "expected"), [("a.go", "//", "proved"), ("a.py", "#", "unverified")])
def test_an_encoding_is_a_pragma_only_in_python_and_ruby(name, mark, expected):
    code = "package a\n" if name == "a.go" else "a = 1\n"
    assert judged(name, code, f"{mark} encoding: xxxx\n{code}") == expected


def test_python_that_is_too_deep_for_its_own_tree_is_still_proved():
    code = "x = " + " + ".join(["1"] * 900) + "\n"
    assert judged("a.py", code, f"# Doc.\n{code}") == "proved"
