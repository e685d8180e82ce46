"""A file that comes back unchanged: sent back where code sees work to do, and else the model's word."""

import pytest
from support.chores import edit, shown, verdict

pytestmark = pytest.mark.usefixtures("project")
SETTINGS = "pool: 5\nport: 16\nhost: localhost\ndebug: no\n"
SCRIPT = "export function sum(a, b) {\n  return a + b;\n}\n"
EVERY = "Add doc comments to every function"


@pytest.mark.parametrize(
    ("name", "text", "task"),
    [
        ("a.yml", SETTINGS, "Set pool to 16"),
        ("a.yml", SETTINGS, "Set the host to redis."),
        ("a.yml", SETTINGS, "Set debug to true"),
        ("a.py", "POOL = 5\n", "Set pool to 16"),
        ("a.ts", SCRIPT, "Add JSDoc comments to every function"),
        ("a.js", SCRIPT, "Add comments"),
        ("a.js", "/** One. */\nfunction one() { return 1; }\n" + SCRIPT, EVERY),
        ("a.go", "package a\n\nfunc One() int {\n\t// Inside.\n\treturn 1\n}\n", EVERY),
        ("a.rs", "#[inline]\nfn one() -> u8 { 1 }\n", EVERY),
        ("A.java", "/** A. */\nclass A {\n  int one() { return 1; }\n}\n", EVERY),
        ("a.rb", "def one\n  1\nend\n", EVERY),
        ("a.ex", "defmodule A do\n  def one, do: 1\nend\n", EVERY),
        ("a.py", "def one():\n    return 1\n", "Add comments"),
    ],
    ids=range(13),
)
def test_work_that_is_plainly_undone_goes_back(provider, name, text, task):
    provider.play(shown)
    assert edit(name, text, task).failed
    assert "though" in provider.requests[1].last


@pytest.mark.parametrize(
    ("name", "text", "task"),
    [
        ("a.yml", SETTINGS, "Set pool to 5"),
        ("a.yml", SETTINGS, "Set debug to false"),
        ("a.yml", SETTINGS, "Set the timeout to 30"),
        ("a.yml", SETTINGS, "If it is over 9, set pool to 9"),
        ("a.yml", SETTINGS, "Change the host to lowercase"),
        ("a.py", "connect(pool)\n", "Set pool to 16"),
        ("a.js", "/** Adds. */\n" + SCRIPT, EVERY),
        ("a.js", "function inner() { return 1; }\n", "Add JSDoc to the exported functions"),
        ("a.rs", "/// One.\n#[inline]\nfn one() -> u8 { 1 }\n", EVERY),
        ("a.ex", 'defmodule A do\n  @doc "One."\n  def one, do: 1\nend\n', EVERY),
        ("a.py", "# One.\ndef one():\n    return 1\n", "Add comments to every function"),
    ],
    ids=range(11),
)
def test_what_may_need_no_change_is_taken_as_the_models_word(provider, name, text, task):
    provider.play(shown)
    assert "only the model's word" in edit(name, text, task).text


def test_python_that_has_its_docstrings_is_known_to_need_none(provider):
    provider.play(shown)
    assert verdict(edit("a.py", 'def one():\n    """One."""\n', "Add docstrings")) == "OK"


def test_a_second_value_that_was_not_set_is_a_doubt(provider):
    provider.play(SETTINGS.replace("5", "6"))
    assert "port is not 80" in edit("a.yml", SETTINGS, "Set pool to 6 and port to 80").text
