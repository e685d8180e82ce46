"""The built-in worker's tools for changing the private copy."""

import os
from pathlib import Path

import pytest
from support.product import write
from support.shop import CART, FIXED, edit, implement, tool_results, worker

from offhand.project.edits import replace_once


def test_an_edit_keeps_crlf_and_the_mode(provider, shop):
    write({"cart.py": CART.replace("\n", "\r\n")})
    os.chmod("cart.py", 0o750)
    implement(
        provider, worker(edit("cart.py", "  return sum(prices[1:])\n", "  x = 0\n  return sum(prices)\n")), check=FIXED
    )
    expected = CART.replace("return sum(prices[1:])", "x = 0\n    return sum(prices)").replace("\n", "\r\n")
    assert Path("cart.py").read_bytes() == expected.encode()
    assert os.stat("cart.py").st_mode & 0o777 == 0o750


def test_an_edit_with_a_line_number_is_told_so(provider, shop):
    implement(provider, worker(edit("cart.py", "2:     return sum(prices[1:])", "    return sum(prices)")), check=FIXED)
    assert "`old` starts with a line number" in tool_results(provider)[0]


def test_content_that_is_an_object_is_told_so(provider, shop):
    implement(provider, worker(("write_file", {"path": "a.json", "content": {"a": 1}})), check=FIXED)
    assert "`content` must be a string, and was dict" in tool_results(provider)[0]


def test_an_edit_forgives_other_white_space():
    assert replace_once("if a:\n\tb  =  1\n", "if a:\n    b = 1", "if a:\n    b = 2") == "if a:\n\tb = 2\n"


def test_an_edit_must_match_once():
    with pytest.raises(Exception, match="occurs 2 times"):
        replace_once("a\na\n", "a", "b")
