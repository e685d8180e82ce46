"""A reply that fails its checks goes back to the model, and is never written."""

import json
from pathlib import Path

import pytest
from support.chores import ENGLISH, german, translate
from support.product import call, write
from support.provider import say

pytestmark = pytest.mark.usefixtures("project")
MODULE = "".join(f"def f{n}(x):\n    return x + {n}\n\n\n" for n in range(5)).rstrip() + "\n"


def test_findings_go_back_once_then_to_a_stronger_alias(provider):
    write({"en.json": json.dumps(ENGLISH)})
    provider.play('{"hello": "Hallo", "sum": "Offen: {summe}"}')
    translate("en.json", "de.json")
    assert [request.model for request in provider.requests] == ["flash", "flash", "mimo"]
    assert all(word in provider.requests[1].last for word in ("bye", "{total}", "{summe}"))


def test_a_file_that_every_attempt_got_wrong_is_not_written(provider):
    write({"en.json": json.dumps(ENGLISH)})
    provider.play('{"hello": "Hallo", "sum": "Offen: {summe}"}')
    assert translate("en.json", "de.json").failed
    assert not Path("de.json").exists()


def test_a_second_attempt_that_passes_is_taken(provider):
    write({"en.json": json.dumps(ENGLISH)})
    provider.play('{"hello": "Hallo"}', german)
    assert not translate("en.json", "de.json").failed
    assert len(provider.requests) == 2


def test_an_elided_file_is_rejected(provider):
    write({"a.py": MODULE})
    provider.play("def g0(x):\n    return x\n\n# ... rest unchanged\n")
    assert "left out" in call("delegate", task="Rename f0", files=["a.py"], out=["a.py"]).text
    assert Path("a.py").read_text() == MODULE


def test_a_comment_that_the_source_had_is_no_elision(provider):
    write({"b.py": "def f(): pass\n# ... rest unchanged\n"})
    provider.play("def g(): pass\n# ... rest unchanged\n")
    assert not call("delegate", task="Rename f", files=["b.py"], out=["b.py"]).failed


def test_a_cut_off_file_is_never_written(provider):
    provider.play(say("half", "length"))
    assert call("delegate", task="Write", out=["a.txt"]).failed
    assert not Path("a.txt").exists()


def test_a_refusal_is_not_written(provider):
    provider.play("I'm sorry, but I can't help with that.")
    assert call("delegate", task="Write a note", out=["a.txt"]).failed
    assert not Path("a.txt").exists()


@pytest.mark.parametrize(
    ("name", "text", "remark"),
    [
        ("page.md", "".join(f"Line {n} of the page.\n" for n in range(120)), "No typos found."),
        ("short.md", "# Shop\n\nWe sell tea.\n", "I looked closely and could find no typos at all."),
        ("app.yaml", "name: shop\nport: 8080\n", "No typos found."),
        ("app.js", "export const total = (a, b) => a + b;\n", "That is not something that I am able to help with."),
    ],
    ids=["page", "short page", "yaml", "javascript"],
)
def test_a_remark_never_replaces_the_file(provider, name, text, remark):
    write({name: text})
    provider.play(remark)
    call("delegate", task="Fix typos", files=[name], out=[name])
    assert Path(name).read_text() == text
