"""Which files a chore writes, and from which source."""

from pathlib import Path

import pytest
from support.product import call, write

pytestmark = pytest.mark.usefixtures("project")


def test_two_jobs_with_one_target_are_refused(provider):
    write({"a/x.md": "a", "b/x.md": "b"})
    assert "Two jobs" in call("delegate", task="Do", files=["*/x.md"], out=["out/{name}"]).text
    assert not provider.requests


def test_a_folder_as_the_target_gets_a_suggestion(provider):
    write({"a/x.md": "a", "b/x.md": "b"})
    assert "Did you mean out/{name}?" in call("delegate", task="Do", files=["*/x.md"], out=["out/"]).text
    assert not provider.requests


@pytest.mark.parametrize(
    ("files", "out"),
    [(["README.md", "GLOSSARY.md"], "README.de.md"), (["LIESMICH.md", "GLOSSARY.md"], "LIESMICH.md")],
)
def test_a_glossary_is_never_taken_for_the_source(provider, files, out):
    write({files[0]: "# Hello there\n", files[1]: "- cart: Korb\n- `sum`: Summe\n"})
    provider.play("# Hallo\n")
    receipt = call("delegate", task="Translate into German", files=files, out=[out]).text
    assert "checked: complete, translation\n" in receipt
    assert Path(out).read_text() == "# Hallo\n"


def test_a_file_that_offhand_created_is_overwritten_unread(provider):
    provider.play("first", "second")
    assert not call("delegate", task="Write", out=["a.txt"]).failed
    assert not call("delegate", task="Write", out=["a.txt"]).failed


def test_a_file_that_the_user_changed_since_is_not_overwritten_unread(provider):
    provider.play("first", "second")
    assert not call("delegate", task="Write", out=["a.txt"]).failed
    write({"a.txt": "first\nand mine\n"})
    assert "Add it to `files`" in call("delegate", task="Write", out=["a.txt"]).text


def test_a_file_that_offhand_only_edited_is_not_its_own(provider):
    write({"CHANGELOG.md": "# Changes\n\n- A frist release.\n"})
    provider.play("# Changes\n\n- A first release.\n", "# Something else\n")
    call("delegate", task="Fix typos", files=["CHANGELOG.md"], out=["CHANGELOG.md"])
    assert "Add it to `files`" in call("delegate", task="Write a changelog", out=["CHANGELOG.md"]).text
    assert Path("CHANGELOG.md").read_text() == "# Changes\n\n- A first release.\n"
