"""A file that is written from scratch, or converted from another."""

import json
from pathlib import Path

import pytest
from support.chores import verdict
from support.product import call, write
from support.provider import say

pytestmark = pytest.mark.usefixtures("project")
ROWS = [{"id": n, "name": f"Name {n}"} for n in range(300)]
TABLE = "id,name\n" + "".join(f"{row['id']},{row['name']}\n" for row in ROWS)


def convert(provider, rows):
    write({"a.csv": TABLE})
    provider.play(json.dumps(rows))
    return call("delegate", task="Convert to JSON", files=["a.csv"], out=["a.json"])


def test_a_conversion_with_every_value_is_a_plain_ok(provider):
    assert verdict(convert(provider, ROWS)) == "OK"


def test_rows_that_a_conversion_lacks_are_counted(provider):
    assert "unverified: a.json: missing or changed: 280 of 300 rows" in convert(provider, ROWS[:20]).text


def test_values_in_the_wrong_rows_are_no_plain_ok(provider):
    shifted = [{"id": row["id"], "name": ROWS[at - 1]["name"]} for at, row in enumerate(ROWS)]
    assert verdict(convert(provider, shifted)) == "OK unverified"


@pytest.mark.parametrize(("name", "text"), [("a.py", "x = 1\n"), ("a.md", "# Notes\n"), ("a.json", "{}\n")])
def test_a_new_file_is_unverified(provider, name, text):
    provider.play(text)
    assert verdict(call("delegate", task="Write it", out=[name])) == "OK unverified"


@pytest.mark.parametrize(
    "reply",
    [say("half", "length"), "I'm sorry, but I can't help with that.", "a = 1\n# ... rest of the code", "def f(:"],
)
def test_a_reply_that_is_no_whole_file_is_never_written(provider, reply):
    provider.play(reply)
    assert call("delegate", task="Write", out=["a.py"]).failed
    assert not Path("a.py").exists()


def test_a_remark_is_not_written_as_a_proofread_copy(provider):
    write({"a.md": "# Shop\n\nWe sell tea.\n"})
    provider.play("No typos found.")
    call("delegate", task="Fix typos", files=["a.md"], out=["b.md"])
    assert Path("b.md").read_text("utf-8") == "# Shop\n\nWe sell tea.\n"


@pytest.mark.parametrize("text", ["{}\n", '{"a": \n'])
def test_a_source_with_no_values_to_read_is_named_as_such(provider, text):
    write({"a.json": text})
    provider.play("a: 1\n")
    result = call("delegate", task="Convert to YAML", files=["a.json"], out=["a.yaml"])
    assert "no value could be read from a.json" in result.text
