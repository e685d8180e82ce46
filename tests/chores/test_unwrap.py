"""Taking the file out of a model's reply."""

import pytest

from offhand.chores.unwrap import unwrap
from offhand.core.errors import Rejected

PAGE = "# Title\n\n```sh\nmake\n```\n"


@pytest.mark.parametrize(
    ("kind", "reply", "file"),
    [
        ("python", "Here is the file:\n\n```python\nx = 1\n```\n\nI renamed it.\n- and more", "x = 1\n"),
        ("json", 'Sure! Here is the translated JSON:\n{"a": 1}\n\nLet me know if you need more.', '{"a": 1}\n'),
        ("yaml", "Voici le fichier :\n~~~yaml\na: 1\n~~~", "a: 1\n"),
        ("markdown", f"```markdown\n{PAGE}```", PAGE),
        ("markdown", f"Here's the page:\n\n````\n{PAGE}````\nEnjoy!", PAGE),
        ("", '<file path="a.js">\nlet a;\n</file>', "let a;\n"),
    ],
)
def test_wrappers_and_chatter_go(kind, reply, file):
    assert unwrap(reply, kind) == file


@pytest.mark.parametrize(
    ("kind", "file"),
    [
        ("markdown", PAGE),
        ("markdown", "```sh\nmake\n```\n\nThen:\n\n```sh\nmake test\n```\n"),
        ("markdown", "Install it with:\n\n```\npip install x\n```\n"),
        ("markdown", "```\none\n```\n\nand\n\n```\ntwo\n```\n"),
        ("python", '"""Use it so:\n\n```\nrun()\n```\n"""\nx = 1\n'),
        ("", "const help = `\n```\nrun\n```\n`;\n"),
        ("prose", "Dear Sam,\n\nthe parcel left.\n\nLet me know when it arrives.\n"),
    ],
)
def test_the_files_own_content_stays_whole(kind, file):
    assert unwrap(file, kind) == file


@pytest.mark.parametrize("reply", ["```js\nlet a;", "```js\nlet a;\n```\nUse it so:\n```js\na();\n```"])
def test_a_reply_that_is_not_one_file_is_rejected(reply):
    with pytest.raises(Rejected):
        unwrap(reply, "")
