"""A model's own marker, such as <|im_end|>, reaches no file."""

import json
from pathlib import Path

import pytest
from support.chores import edit, edit_block, translate
from support.product import call, write

pytestmark = pytest.mark.usefixtures("project")


@pytest.mark.parametrize("marker", ["<|im_end|>", "\n<|eot_id|>\n<|end_of_text|>\n", "<｜end▁of▁sentence｜>"])
@pytest.mark.parametrize("reply", ["Milk and tea.", edit_block("Tea.", "Milk and tea.")], ids=["whole", "block"])
def test_a_marker_that_ends_an_edit_is_taken_off(provider, reply, marker):
    provider.play(reply + marker)
    edit("a.md", "Tea.\n")
    assert Path("a.md").read_text("utf-8") == "Milk and tea.\n"


def test_a_marker_that_ends_a_new_file_is_taken_off(provider):
    provider.play("Tea.\n<|endoftext|>")
    call("delegate", task="Write a note", out=["a.txt"])
    assert Path("a.txt").read_text("utf-8") == "Tea.\n"


def test_a_marker_within_a_file_sends_it_back(provider):
    provider.play("Tea.<|im_end|>\n<|im_start|>user\nMore.\n", "Tea.\n")
    call("delegate", task="Write a note", out=["a.txt"])
    assert Path("a.txt").read_text("utf-8") == "Tea.\n"


def test_a_marker_that_the_source_has_stays(provider):
    provider.play("Each turn ends in <|im_end|>")
    edit("a.md", "Each trun ends in <|im_end|>\n")
    assert Path("a.md").read_text("utf-8") == "Each turn ends in <|im_end|>\n"


@pytest.mark.parametrize("marker", ["<|im_end|>", "<｜end▁of▁sentence｜>"])
def test_a_marker_within_a_message_sends_it_back(provider, marker):
    write({"en.json": '{"a": "Day"}'})
    provider.play(json.dumps({"a": f"Tag{marker}"}), '{"a": "Tag"}')
    translate("en.json", "de.json")
    assert json.loads(Path("de.json").read_bytes()) == {"a": "Tag"}
