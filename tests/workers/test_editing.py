"""The built-in worker's tools for changing the private copy."""

import os
from pathlib import Path

import pytest
from support.product import write
from support.shop import CART, FIXED, edit, implement, worker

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


def test_an_edit_forgives_other_white_space():
    assert replace_once("if a:\n\tb  =  1\n", "if a:\n    b = 1", "if a:\n    b = 2") == "if a:\n\tb = 2\n"


def test_an_edit_must_match_once():
    with pytest.raises(Exception, match="occurs 2 times"):
        replace_once("a\na\n", "a", "b")
