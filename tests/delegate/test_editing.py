"""An edit: what is left out stays, what is deleted is named, and what nothing checked is unverified."""

from pathlib import Path

import pytest
from support.chores import edit, edit_block, shown, verdict
from support.product import call, write

pytestmark = pytest.mark.usefixtures("project")
MODULE = "".join(f"def f{n}(x):\n    return x + {n}\n\n\n" for n in range(5)).rstrip() + "\n"
WITHOUT_F3 = MODULE.replace("def f3(x):\n    return x + 3\n\n\n", "")
CLASS = "class A {\n  a() {\n    return 1;\n  }\n  b() {\n    return 2;\n  }\n  c() {\n    return 3;\n  }\n}\n"
LAST_METHODS = "  b() {\n    return 2;\n  }\n  c() {\n    return 3;\n  }"
TABLE = "id,name\n" + "".join(f"{n},name {n}\n" for n in range(300))
PAGE = "# Shop\n\nWe sell teh best tea for 12 euros, see [prices](/p).\n\n## Hours\n\nWe do not open on Sunday.\n"
SETTINGS = "# Local only.\nport: 8080\ntimeout: 30\ndebug: false\n"


@pytest.mark.parametrize(
    ("name", "text", "reply"),
    [
        ("page.md", "".join(f"Line {n} of the page.\n" for n in range(120)), "No typos found."),
        ("short.md", "# Shop\n\nWe sell tea.\n", "I looked closely and could find no typos at all."),
        ("line.txt", "We sell tea and cake.\n", "Everything in this looks right to me."),
        ("app.yaml", "name: shop\nport: 8080\n", "No typos found."),
        ("app.js", "export const total = (a, b) => a + b;\n", "That is not something that I am able to help with."),
        ("page.md", PAGE, '<tool-call>{"name": "fix_typos"}</tool-call>'),
        ("a.py", MODULE, WITHOUT_F3),
        ("a.py", MODULE, "def g0(x):\n    return x\n\n# ... rest unchanged\n"),
        ("a.js", CLASS, CLASS.replace(LAST_METHODS, "  /* remaining methods */")),
        ("a.js", CLASS, edit_block(LAST_METHODS, "  /* remaining methods */")),
        ("a.js", CLASS, edit_block(LAST_METHODS, "  // ... (repeat for f3 to f199)")),
        ("a.js", CLASS, edit_block("    return 2;\n  }", "    return 2;")),
        ("a.js", CLASS, edit_block("return 4;", "return 5;")),
        ("a.js", CLASS, "<<<<<<< SEARCH\n    return 2;\n=======\n    return"),
        ("a.csv", TABLE, "".join(TABLE.splitlines(keepends=True)[:21])),
        ("a.yml", SETTINGS, "port: 8080\n"),
        ("a.md", PAGE, PAGE.partition("## Hours")[0]),
        ("a.sql", "select 1;\n", "select 2;\n```"),
        ("a.sql", "select 1;\n", "select 2;\n</file>\nselect 3;"),
    ],
    ids=range(19),
)
def test_a_reply_that_would_lose_something_leaves_the_file_untouched(provider, name, text, reply):
    provider.play(reply)
    edit(name, text, "Fix typos")
    assert Path(name).read_text("utf-8") == text


@pytest.mark.parametrize("reply", ["NO CHANGES", "No typos found.", PAGE])
def test_nothing_to_change_is_a_normal_answer(provider, reply):
    provider.play(reply)
    receipt = edit("a.md", PAGE, "Fix typos").text
    assert receipt.startswith("OK unverified nothing to change")
    assert "the model's word" in receipt
    assert len(provider.requests) == 1


def test_a_refusal_is_not_taken_for_nothing_to_change(provider):
    provider.play("I'm sorry, but I can't do that, so no changes were made.")
    assert edit("a.md", PAGE, "Fix typos").failed


def test_the_retry_after_an_omission_asks_for_edit_blocks(provider):
    provider.play(WITHOUT_F3, edit_block("    return x + 1", "    return x - 1"))
    edit("a.py", MODULE)
    assert "<<<<<<< SEARCH" in provider.requests[1].last
    assert Path("a.py").read_text("utf-8") == MODULE.replace("x + 1", "x - 1")


def test_findings_go_back_once_then_to_a_stronger_alias(provider):
    provider.play(WITHOUT_F3)
    edit("a.py", MODULE)
    assert [request.model for request in provider.requests] == ["deepseek", "deepseek", "mimo"]


def test_a_deletion_by_an_edit_block_lands_and_is_named(provider):
    provider.play("<<<<<<< SEARCH\ndef f3(x):\n    return x + 3\n\n\n=======\n>>>>>>> REPLACE")
    assert "deleted f3" in edit("a.py", MODULE, "Remove dead code").text
    assert Path("a.py").read_text("utf-8") == WITHOUT_F3


def test_changed_code_is_unverified_and_points_to_implement(provider):
    provider.play(MODULE.replace("f3", "add_three"))
    receipt = edit("a.py", MODULE, "Rename f3").text
    assert receipt.startswith("OK unverified wrote 1 file")
    assert "`implement`" in receipt


@pytest.mark.parametrize(
    "task", ["Paginate the comments in this view", "Add comments to the blog posts", "Format the date as ISO"]
)
def test_a_task_that_only_sounds_cosmetic_may_change_code(provider, task):
    provider.play("def view(post):\n    return post.comments[:20]\n")
    assert verdict(edit("a.py", "def view(post):\n    return post.comments\n", task)) == "OK unverified"


def test_a_comment_that_the_file_had_is_no_elision(provider):
    provider.play("def g(): pass\n# ... rest unchanged\n")
    assert not edit("b.py", "def f(): pass\n# ... rest unchanged\n", "Rename f").failed


def test_reordered_lines_are_written_and_not_called_unchanged(provider):
    provider.play("a\nb\n")
    assert edit("a.txt", "b\na\n", "Sort").text.startswith("OK unverified wrote 1 file, lines reordered")


def test_a_file_with_no_final_newline_gains_none(provider):
    provider.play(lambda request: shown(request).replace("b", "c"))
    edit("a.txt", "a\nb")
    assert Path("a.txt").read_text("utf-8") == "a\nc"


GO = "package a\n\nfunc f() {\n\tg()\n}\n"


@pytest.mark.parametrize(
    "reply",
    [
        edit_block("    g()", "    if a {\n        g()\n    }"),
        "package a\n\nfunc f() {\n    if a {\n        g()\n    }\n}",
    ],
    ids=["block", "whole"],
)
def test_an_edit_typed_with_spaces_gets_the_files_tabs(provider, reply):
    provider.play(reply)
    edit("a.go", GO)
    assert Path("a.go").read_text("utf-8") == GO.replace("\tg()", "\tif a {\n\t\tg()\n\t}")


@pytest.mark.parametrize(
    ("new", "lands"), [("Guten Tag, {name}", True), ("Guten Tag", False), ("こんにちは {name}", False)]
)
@pytest.mark.parametrize("files", [["locales/de.json"], ["locales/en.json", "locales/de.json"]])
def test_a_reworded_message_gets_a_translations_checks(provider, files, new, lands):
    write({"locales/en.json": '{"hi": "Hi {name}"}\n', "locales/de.json": '{"hi": "Moin {name}"}\n'})
    provider.play(edit_block("Moin {name}", new))
    result = call("delegate", task="More formal", kind="edit", files=files, out=["locales/de.json"])
    assert verdict(result) == ("OK unverified" if lands else "FAIL")


def test_a_reworded_android_string_must_escape_its_apostrophe(provider):
    provider.play(edit_block("Le disque", "L'album"))
    text = '<resources>\n  <string name="a">Le disque</string>\n</resources>\n'
    assert "apostrophe" in edit("values-fr/strings.xml", text, "Say album").text
