"""Replies that a small real model gave (SmolLM2-1.7B-Instruct), shortened."""

import json
from pathlib import Path

import pytest
from support.chores import edit, translate, verdict
from support.product import write

pytestmark = pytest.mark.usefixtures("project")
TAX = "TAX = 0.2\n\n\ndef net(price, discount):\n    return price - price * discount\n"


def test_a_closing_tag_on_the_last_line_is_taken_off(provider):
    provider.play('<file path="fruit.txt">\napple\nkiwi</file>')
    edit("fruit.txt", "kiwi\napple\n", "Sort the lines")
    assert Path("fruit.txt").read_text("utf-8") == "apple\nkiwi\n"


def test_a_line_that_a_sort_invents_is_no_plain_ok(provider):
    provider.play("apple\npomegranate\nkiwi")
    assert verdict(edit("fruit.txt", "kiwi\napple\n", "Sort the lines")) != "OK"


def test_space_at_the_end_of_a_changed_line_goes(provider):
    provider.play("port: 9090 \nhost: a")
    edit("app.yml", "port: 8080\nhost: a\n", "Change the port to 9090")
    assert Path("app.yml").read_text("utf-8") == "port: 9090\nhost: a\n"


def test_docstrings_that_come_with_a_new_rate_are_refused(provider):
    provider.play(TAX.replace("0.2", "0.23").replace("    return", '    """The net price."""\n    return'))
    assert edit("tax.py", TAX, "Add docstrings, change nothing else").failed


def test_a_placeholder_keeps_its_sources_spacing(provider):
    write({"en.json": '{"mail": "{{count}} messages"}'})
    provider.play('{"mail": "{{ count }} писем"}')
    translate("en.json", "ru.json")
    assert json.loads(Path("ru.json").read_text("utf-8")) == {"mail": "{{count}} писем"}


@pytest.mark.parametrize(
    "reply",
    [
        '{"welcome_de": "Willkommen bei uns, {name}!"}',
        '{"de": {"messageType": "Gute Grüße, {name}! {message}"}, "en": {}}',
        '{"welcome": "Willkommen zurück, {{name}}!"}',
    ],
)
def test_an_invented_key_or_placeholder_never_lands(provider, reply):
    write({"en.json": '{"welcome": "Welcome back, {name}!"}'})
    provider.play(reply)
    assert translate("en.json", "de.json").failed


def test_lower_casing_is_no_correction_of_typos(provider):
    provider.play("the parcel left on monday.")
    assert verdict(edit("note.txt", "The parcel left on Monday.\n", "Fix typos")) == "OK unverified"


def test_comments_that_come_with_another_indentation_are_no_plain_ok(provider):
    provider.play("package a\n\nfunc Half(n int) int { // Halves n.\n    return n / 2\n}")
    go = "package a\n\nfunc Half(n int) int {\n\treturn n / 2\n}\n"
    assert verdict(edit("a.go", go, "Add doc comments")) == "OK unverified"


def test_a_rename_that_drops_the_function_is_refused(provider):
    label = "function label(items) {\n  return calc(items).toFixed(2);\n}\n"
    provider.play(f'<file path="cart.js">\n{label}</file>', f'<<<<<<< <file path="cart.js" (new content)>\n{label}')
    assert edit("cart.js", f"function calc(items) {{\n  return items.length;\n}}\n{label}", "Rename calc").failed


def test_new_spacing_in_place_of_javadoc_is_no_plain_ok(provider):
    provider.play("class Counter\n\n{\n    private int n\n    =  0;\n}")
    java = "class Counter {\n    private int n = 0;\n}\n"
    assert verdict(edit("Counter.java", java, "Add Javadoc")) == "OK unverified"


def test_a_greeting_that_runs_on_into_a_list_is_refused(provider):
    write({"en.json": '{"welcome": "Welcome back, {name}!"}'})
    provider.play(json.dumps({"welcome": "おはよう、{name}！ \n 1:、誰？ \n 2、他人の名前 \n 3、自分の名前"}))
    assert translate("en.json", "ja.json").failed
