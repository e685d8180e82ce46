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


TABBED = "func f() {\n\tif a {\n\t\tb()\n\t}\n}\n"


@pytest.mark.parametrize("level", ["  ", "   ", "    ", "        "])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\t\tb()", "\t\tfor {\n\t\t\tb()\n\t\t}"),
        ("\t\tb()", "\t\tb()\n\t} else {\n\t\tc()"),
        ("func f() {", "func f() {\n\tif c {\n\t\treturn\n\t}"),
        ("\tif a {\n\t\tb()", "\t/*\n\t * Why.\n\t */\n\tif a {\n\t\tc()"),
    ],
    ids=["deeper", "shallower", "old has no indent", "aligned comment"],
)
def test_spaces_become_the_files_tabs_at_every_depth(level, old, new):
    typed = [text.replace("\t", level) for text in (old, new)]
    assert edits.replace_once(TABBED, *typed) == TABBED.replace(old, new)


def test_an_appended_block_gets_the_files_tabs():
    reply = "<<<<<<< SEARCH\n=======\nfunc g() {\n    b()\n}\n>>>>>>> REPLACE"
    assert applied(TABBED, reply) == TABBED + "func g() {\n\tb()\n}\n"


def test_an_edit_that_only_turns_tabs_into_spaces_is_taken_as_meant():
    spaced = TABBED.replace("\t", "  ")
    assert edits.replace_once(TABBED, TABBED, spaced) == spaced


def test_a_part_that_has_spaces_keeps_them():
    text = TABBED + "const y = `\n  a: 1\n`\n"
    assert edits.replace_once(text, "  a: 1", "  a: 1\n  b: 2") == text.replace("a: 1", "a: 1\n  b: 2")
