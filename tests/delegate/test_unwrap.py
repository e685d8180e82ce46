"""Taking the file out of a model's reply."""

import pytest

from offhand.core.errors import Rejected
from offhand.delegate.unwrap import unwrap

PAGE = "# Title\n\n```sh\nmake\n```\n"


@pytest.mark.parametrize(
    ("name", "reply", "file"),
    [
        ("a.py", "Here is the file:\n\n```python\nx = 1\n```\n\nI renamed it.\n- and more", "x = 1\n"),
        ("a.json", 'Sure! Here is the translated JSON:\n{"a": 1}\n\nLet me know if you need more.', '{"a": 1}\n'),
        ("a.yml", "Voici le fichier :\n~~~yaml\na: 1\n~~~", "a: 1\n"),
        ("a.md", f"```markdown\n{PAGE}```", PAGE),
        ("a.md", f"Here's the page:\n\n````\n{PAGE}````\nEnjoy!", PAGE),
        ("a.sh", "**a.sh**\n```sh\nmake\n```", "make\n"),
        ("a.js", '<file path="a.js">\nlet a;\n</file>', "let a;\n"),
    ],
)
def test_wrappers_and_chatter_go(name, reply, file):
    assert unwrap(reply, name) == file


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("a.md", PAGE),
        ("a.md", "```sh\nmake\n```\n\nThen:\n\n```sh\nmake test\n```\n"),
        ("a.md", "Install it with:\n\n```\npip install x\n```\n"),
        ("a.md", "```\none\n```\n\nand\n\n```\ntwo\n```\n"),
        ("a.py", '"""Use it so:\n\n```\nrun()\n```\n"""\nx = 1\n'),
        ("a.js", "const help = `\n```\nrun\n```\n`;\n"),
        ("a.sh", "cat <<END\n```\nrun\n```\nEND\n"),
        ("a.txt", "Dear Sam,\n\nthe parcel left.\n\nLet me know when it arrives.\n"),
    ],
)
def test_the_files_own_content_stays_whole(name, file):
    assert unwrap(file, name) == file


@pytest.mark.parametrize("reply", ["```js\nlet a;", "```js\nlet a;\n```\nUse it so:\n```js\na();\n```"])
def test_a_reply_that_is_not_one_file_is_rejected(reply):
    with pytest.raises(Rejected):
        unwrap(reply, "a.js")


@pytest.mark.parametrize(
    ("name", "file"),
    [("a.js", "let a;\nlet b;\n"), ("a.sh", "cd src\nmake\n"), ("a.yml", "a: 1\nb: 2\n"), ("a.md", PAGE)],
)
@pytest.mark.parametrize(
    "wrapping",
    [
        "Here you go:\n{}",
        "Hier ist die geänderte Datei:\n\n{}",
        "{}\nLet me know if you want other changes.",
        '<file path="x">\n{}</file>\n\nAll done.',
        '<file path="x">\n{}',
        "Sure, I fixed one typo.\n\n{}\nChanges made:\n- one\n- two",
        "{}Hope this helps!",
        '````\n<file path="x">\n{}</file>\n````',
    ],
)
def test_only_the_new_version_of_a_file_is_kept(name, file, wrapping):
    assert unwrap(wrapping.format(file), name, file) == file
