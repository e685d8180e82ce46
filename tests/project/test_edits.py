"""Edit blocks, as models write them."""

import pytest
from support.chores import edit_block

from offhand.core.errors import Rejected
from offhand.project import edits


def applied(text, reply):
    return edits.apply(text, edits.blocks_in(reply, text))


@pytest.mark.parametrize(
    ("text", "reply", "result"),
    [
        ("max = 1\nx = 1\n", edit_block("x = 1", "x = 2"), "max = 1\nx = 2\n"),
        ("a\nb\n", f"Here:\na.txt\n```\n{edit_block('a', 'c')}```\nand\n{edit_block('b', 'd')}Done.", "c\nd\n"),
        ("if a:\n    b()\n", edit_block("b()", "c()"), "if a:\n    c()\n"),
        ("if a:\n\tb()\n\tc()\n", edit_block("  b()\n  c()", "  b()\n  d()"), "if a:\n\tb()\n\td()\n"),
        ("a\n", "<<<<<<< SEARCH\n=======\nb\n>>>>>>> REPLACE", "a\nb\n"),
        ("Titel\n=======\nx\n", edit_block("Titel\n=======", "Title\n======="), "Title\n=======\nx\n"),
        ("a\nb", edit_block("b", "c").replace("\n", "\r\n"), "a\nc\n"),
    ],
    ids=["whole line", "chatter", "part of a line", "indent", "append", "underline", "crlf"],
)
def test_blocks_are_applied(text, reply, result):
    assert applied(text, reply) == result


@pytest.mark.parametrize("old", ["a", "c"])
def test_a_block_must_match_once(old):
    with pytest.raises(Rejected):
        applied("a\nb\na\n", edit_block(old, "x"))
