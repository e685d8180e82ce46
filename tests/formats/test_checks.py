"""The checks that chores and jobs share: syntax, elisions, and what is missing as opposed to renamed."""

import pytest

from offhand import formats
from offhand.core.finding import Weight
from offhand.formats import checks

# Each has the functions `first` and `second`.
SOURCES = {
    "a.c": "int first(int a) {\n  return a + 1;\n}\n\nint second(int b) {\n  return b * b;\n}\n",
    "a.cpp": "int first(int a) {\n  return a + 1;\n}\n\nint second(int b) {\n  return b * b;\n}\n",
    "a.cs": "class A {\nint first(int a) {\n  return a + 1;\n}\n\nint second(int b) {\n  return b * b;\n}\n}\n",
    "a.dart": "int first(int a) {\n  return a + 1;\n}\n\nint second(int b) {\n  return b * b;\n}\n",
    "a.go": "package a\nfunc first(a int) int {\n  return a + 1\n}\n\nfunc second(b int) int {\n  return b * b\n}\n",
    "a.java": "class A {\nint first(int a) {\n  return a + 1;\n}\n\nint second(int b) {\n  return b * b;\n}\n}\n",
    "a.js": "function first(a) {\n  return a + 1;\n}\n\nconst second = (b) => {\n  return b * b;\n};\n",
    "a.kt": "fun first(a: Int): Int {\n  return a + 1\n}\n\nfun second(b: Int): Int {\n  return b * b\n}\n",
    "a.php": "<?php\nfunction first($a) {\n  return $a + 1;\n}\n\nfunction second($b) {\n  return $b * $b;\n}\n",
    "a.rs": "fn first(a: u8) -> u8 {\n  return a + 1;\n}\n\nfn second(b: u8) -> u8 {\n  return b * b;\n}\n",
    "a.sh": "first() {\n  return $((a + 1))\n}\n\nsecond() {\n  return $((b * b))\n}\n",
    "a.swift": "func first(a: Int) -> Int {\n  return a + 1\n}\n\nfunc second(b: Int) -> Int {\n  return b * b\n}\n",
    "a.ts": "function first(a: number) {\n  return a + 1;\n}\n\nfunction second(b: number) {\n  return b * b;\n}\n",
}
MODULE = "def first(a):\n    return a + 1\n\n\ndef second(b):\n    return b * b\n"


def missing(name, old, new):
    return [part.label for part in checks.missing(name, old, new)]


def lines_of(name, function):
    part = next(part for part in formats.of(name).outline(SOURCES[name]) if part.name == function)
    return slice(part.line - 1, part.last_line)


@pytest.mark.parametrize("name", SOURCES)
def test_a_lost_brace_is_a_syntax_error(name):
    old = SOURCES[name]
    assert [finding.weight is Weight.FAULT for finding in checks.syntax(name, old, old.replace("}", "", 1))] == [True]


@pytest.mark.parametrize("name", SOURCES)
def test_a_dropped_function_is_missing(name):
    lines = SOURCES[name].split("\n")
    del lines[lines_of(name, "second")]
    assert missing(name, SOURCES[name], "\n".join(lines)) == ["second"]


@pytest.mark.parametrize("name", SOURCES)
def test_a_renamed_function_is_not_missing(name):
    assert missing(name, SOURCES[name], SOURCES[name].replace("second", "square")) == []


@pytest.mark.parametrize("name", [name for name in SOURCES if name != "a.sh"])
def test_an_emptied_body_is_missing(name):
    lines = SOURCES[name].split("\n")
    lines[lines_of(name, "second").start + 1] = "  // as before"
    assert missing(name, SOURCES[name], "\n".join(lines)) == ["the body of second"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", "def f(:"),
        ("a.py", "def f():\n    pass\nreturn 1\n"),
        ("a.json", '{"a": NaN}'),
        ("a.json", '{"a": 1,}'),
        ("a.toml", "a ="),
        ("a.yml", "a: [1"),
        ("a.yml", "a: *nowhere"),
        ("a.xml", "<a><b></a>"),
        ("a.po", 'msgid "a"\nmsgstr "b'),
        ("a.csv", "a,b\n1,2,3\n"),
        ("a.strings", '"a" = "b"'),
        ("a.md", "Run:\n\n```sh\nmake\n"),
    ],
)
def test_a_new_file_must_parse(name, text):
    assert [finding.weight is Weight.FAULT for finding in checks.syntax(name, None, text)] == [True]


@pytest.mark.parametrize(
    ("name", "old"),
    [("a.h", "API_CALL int WINAPI f(int) NOEXCEPT;\nint n = 1;\n"), ("a.yml", "a: {{ x }} y\nn: 1\n")]
    + [("a.json", '{ // why\n "n": 1, }'), ("a.py", "print 'n', 1\n")],
)
def test_a_files_own_errors_are_not_held_against_a_change(name, old):
    assert checks.syntax(name, old, old.replace("1", "2")) == []


def test_json_with_comments_is_still_checked():
    assert checks.syntax("tsconfig.json", '{ // why\n "a": 1 }', '{ // why\n "a": 1 ')


def test_python_newer_than_the_interpreter_is_no_error():
    assert checks.syntax("a.py", "x = 1\n", "type Pair = tuple[int, int]\n") == []


@pytest.mark.parametrize(
    ("name", "old", "new", "gone"),
    [
        ("a.py", MODULE, MODULE.replace("return b * b", "..."), ["the body of second"]),
        ("a.py", MODULE, MODULE.replace("second(b):\n    return b * b", "third():\n    print()"), ["second"]),
        ("a.py", MODULE + "\nmain()\n", MODULE, ["main()"]),
        ("a.py", "import os\n" + MODULE, MODULE, []),
        ("a.json", '{"a": 1, "b": {"c": 2}}', '{"a": 1, "b": {}}', ["b.c"]),
        ("a.json", '{"port": 80, "host": "h"}', '{"listen": 80, "host": "h"}', []),
        ("a.json", '{"old": {"a": 1, "b": 2}}', '{"new": {"a": 1, "b": 2}}', []),
        ("a.yml", "l: [x, y, z]\n", "l: [x, z]\n", ["l[]"]),
        ("a.toml", "[a]\nb = 1\nc = 2\n", "[a]\nc = 3\n", ["a.b"]),
        ("a.csv", "n;v\nann;1\nbob;2\n", "n;v\nBOB;2\n", ["ann, 1"]),
        ("a.csv", "n,v\nann,1\nbob,2\n", "n,v,w\nbob,2,x\nann,1,y\n", []),
        ("a.md", "# A\n\nOne.\n\n## B\n\nTwo.\n", "# A\n\nOne.\n", ["B", "Two."]),
        ("a.md", "# A\n\nOne.\n\n## Setup\n\nTwo.\n", "# A\n\nOne.\n\n## Installing\n\nTwo.\n", []),
        ("a.md", "It is red.\n\nIt is round.\n", "It is red. It is round.\n", []),
        ("a.txt", "pear\napple\nfig\n", "apple\nfig\npear\n", []),
        ("a.sql", "create table a;\ninsert into b values (1);\n", "create table a;\n", ["insert into b values (1);"]),
    ],
)
def test_what_is_missing(name, old, new, gone):
    assert missing(name, old, new) == gone


@pytest.mark.parametrize(
    ("name", "old", "stub"),
    [
        ("a.py", "def f(x):\n    return x\n", "@overload\ndef f(x: int) -> int: ...\n"),
        ("a.cpp", "int f(int x) {\n  return x;\n}\n", "void f() {}\n"),
    ],
)
def test_a_stub_is_not_taken_for_the_function_of_its_name(name, old, stub):
    comparison = checks.compare(name, old, 2 * stub + old.replace("x)", "x, y)"))
    assert comparison.missing == []
    assert [part.body_lines for part in comparison.added] == [0, 0]


def test_a_docstring_is_no_body():
    assert missing("a.py", MODULE, MODULE.replace("return b * b", '"""As before."""')) == ["the body of second"]


@pytest.mark.parametrize(
    "remark",
    [
        "// ... existing code ...",
        "# (other functions remain the same)",
        "<!-- rest of the file -->",
        "/* remaining methods */",
        "// ... (repeat for f3 to f199)",
        "    ...",
    ],
)
def test_a_remark_in_the_place_of_code_is_an_elision(remark):
    old = SOURCES["a.js"]
    assert checks.elisions("a.js", old, old.partition("const")[0] + remark + "\n")


@pytest.mark.parametrize("line", ["// Other callers pass null.", "// remaining bytes", "const { a, ...rest } = b;"])
def test_the_same_words_beside_whole_code_are_no_elision(line):
    assert checks.elisions("a.js", SOURCES["a.js"], f"{line}\n{SOURCES['a.js']}") == []


def test_an_outline_has_lines_and_depths():
    outline = formats.of("a.py").outline("import os\n\nclass A:\n    def f(self):\n        pass\n")
    assert [(part.name, part.line, part.last_line, part.depth) for part in outline] == [("A", 3, 5, 0), ("f", 4, 5, 1)]


@pytest.mark.parametrize(
    ("name", "text", "names"),
    [
        ("a.rb", "class A\n  def f\n    1\n  end\nend\n", ["A", "f"]),
        ("a.ex", "defmodule A do\n  def f(x), do: x\nend\n", ["A", "f"]),
        ("a.hs", "f x = x\ndata T = T\n", ["f", "T"]),
        ("a.tf", 'resource "a" "b" {\n  x = 1\n}\n', ['resource "a" "b"', "x"]),
        ("a.lua", "function M.f() return 1 end\n", ["M.f"]),
        ("a.nix", "{ a = 1; }\n", ["a"]),
        ("a.zig", "pub fn f() void {}\n", ["f"]),
        ("a.scala", "object A { def f = 1 }\n", ["A", "f"]),
        ("a.sol", "contract A { function f() public {} }\n", ["A", "f"]),
        ("a.css", "a.b { color: red }\n", ["a.b"]),
        ("a.md", "# A\n\ntext\n\n## B\n", ["A", "B"]),
        ("a.sql", "select 1;\n", []),
    ],
)
def test_every_language_has_an_outline(name, text, names):
    assert [part.name for part in formats.of(name).outline(text)] == names
