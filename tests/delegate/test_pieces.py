"""A file that is too long for one request is written or read in pieces."""

import re
from pathlib import Path

import pytest
from support.chores import edit, edit_block, shown, verdict
from support.product import call, write
from support.provider import refuse

pytestmark = pytest.mark.usefixtures("project")
LONG_MODULE = "".join(f"def f{n}(x):\n    return x + {n}\n\n\n" for n in range(1800)).rstrip() + "\n"


def documented(text):
    return text.replace("(x):\n", '(x):\n    """Add."""\n')


def test_docstrings_all_over_a_long_file_are_written_in_pieces(provider):
    provider.play(lambda request: documented(shown(request)))
    assert verdict(edit("a.py", LONG_MODULE, "Add docstrings")) == "OK"
    assert Path("a.py").read_text("utf-8") == documented(LONG_MODULE)
    assert len(provider.requests) > 2


def test_only_a_failed_piece_is_paid_for_again(provider):
    provider.play(lambda request: documented(shown(request)).replace("x + 900", "x"))
    assert edit("a.py", LONG_MODULE, "Add docstrings").failed
    provider.play(lambda request: documented(shown(request)))
    assert not edit("a.py", LONG_MODULE, "Add docstrings").failed
    assert len(provider.requests) == 1


@pytest.mark.parametrize("task", ["Add a docstring to f12", "Double what f12 adds"])
def test_a_small_edit_in_a_long_file_is_one_request(provider, task):
    provider.play(edit_block("def f12(x):", 'def f12(x):\n    """Add."""'))
    assert "+1 -0" in edit("a.py", LONG_MODULE, task).text
    assert len(provider.requests) == 1


LINES = "".join(f"name {n * 7919 % 12000:05}\n" for n in range(12000))


def test_a_long_file_is_sorted_as_a_whole(provider):
    provider.play(lambda request: "".join(sorted(shown(request).splitlines(keepends=True))))
    assert edit("a.txt", LINES, "Alphabetize the lines").text.startswith("OK unverified wrote 1 file")
    assert Path("a.txt").read_text("utf-8").splitlines() == sorted(LINES.splitlines())


def test_a_file_beyond_the_window_is_never_sorted_piece_by_piece(provider):
    assert "a piece at a time" in edit("a.txt", LINES * 5, "Ordne die Zeilen alphabetisch").text
    assert not provider.requests


def summarise_a_long_log():
    write({"big.log": "".join(f"{n:07} request served in good time\n" for n in range(140_000))})
    return call("delegate", task="Summarise", files=["big.log"])


def test_a_log_beyond_the_window_is_read_whole_in_parts(provider):
    provider.play(lambda request: f"lines={request.text.count('served')}")
    assert "read in 9 parts" in summarise_a_long_log().text
    assert sum(map(int, re.findall(r"lines=(\d+)", provider.requests[-1].text))) == 140_000


def test_one_unread_part_of_a_log_fails_the_call(provider):
    provider.play(lambda request: refuse(400) if "0070000" in request.text else "fine")
    assert summarise_a_long_log().failed


def test_a_window_that_proves_smaller_is_found_by_halving(provider):
    write({"a.log": "a line\n" * 6000})
    too_long = refuse(400, "request exceeds the context size")
    provider.play(lambda request: too_long if len(request.text) > 15_000 else "note")
    assert "read in 5 parts" in call("delegate", task="Summarise", files=["a.log"], model="flash").text
