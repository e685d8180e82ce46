"""What no check proved is in the receipt, line by line."""

import re

import pytest
from support.chores import edit, edit_block, shown, verdict
from support.product import call, offhand, write

pytestmark = pytest.mark.usefixtures("project")
SETTINGS = "db:\n  port: 5432\n  timeout: 30\ncache:\n  port: 6379\n"
PAGE = "Uploads stop at 10 MB.\n\nWe hire in May.\n\nPass --force to skip it.\n"


def changed_lines(result):
    return re.findall(r"^\S+:\d+ [-+].*", result.text, re.M)


def test_a_changed_value_is_shown(provider):
    provider.play(SETTINGS.replace("30", "5"))
    result = edit("a.yml", SETTINGS, "Raise the db timeout by 5")
    assert verdict(result) == "OK unverified"
    assert changed_lines(result) == ["a.yml:3 -  timeout: 30", "a.yml:3 +  timeout: 5"]


def test_each_changed_key_is_named_with_its_section(provider):
    provider.play(SETTINGS.replace("5432", "6380").replace("6379", "6380"))
    result = edit("a.yml", SETTINGS, "Set the cache port to 6380. Do not touch the db port.")
    assert "db.port, cache.port" in result.text
    assert len(changed_lines(result)) == 4


def test_a_header_that_was_sorted_in_is_shown(provider):
    provider.play("ann,1\nbob,2\nname,n\n")
    result = edit("a.csv", "name,n\nbob,2\nann,1\n", "Sort the rows by name")
    assert "+0 -0" not in result.text
    assert "a.csv:1 +ann,1" in changed_lines(result)


@pytest.mark.parametrize(("old", "new"), [("10 MB", "10 GB"), ("hire", "fire"), ("--force", "–force")])
def test_what_passes_for_a_typo_is_shown(provider, old, new):
    provider.play(PAGE.replace(old, new))
    assert new in changed_lines(edit("a.md", PAGE, "Fix typos"))[1]


def test_a_remark_that_was_not_recognised_is_shown(provider):
    provider.play(PAGE + "\nDas war alles.")
    assert "a.md:7 +Das war alles." in changed_lines(edit("a.md", PAGE, "Fix typos"))


def test_a_comment_in_place_of_an_edit_is_shown(provider):
    provider.play("# Raised.\nTIMEOUT = 30\n")
    assert changed_lines(edit("a.py", "TIMEOUT = 30\n", "Raise the timeout")) == ["a.py:1 +# Raised."]


def test_a_new_file_is_shown(provider):
    provider.play("Tea.\n")
    assert changed_lines(call("delegate", task="Write a note", out=["a.txt"])) == ["a.txt:1 +Tea."]


def test_only_the_files_that_no_check_proved_are_shown(provider):
    write({"a.py": "a = 1\n", "b.py": "b = 1\n"})
    provider.play(lambda request: "# Doc.\n" + shown(request).replace("b =", "b: int ="))
    result = call("delegate", task="Document", kind="annotate", files=["*.py"], out=["{path}"])
    assert {line.partition(":")[0] for line in changed_lines(result)} == {"b.py"}


def test_a_partial_call_shows_what_landed(provider):
    write({"a.yml": "a: 1\n", "b.yml": "b: 1\n"})
    provider.play(edit_block("a: 1", "a: 2"))
    result = call("delegate", task="Double it", files=["*.yml"], out=["{path}"])
    assert verdict(result) == "PARTIAL unverified"
    assert changed_lines(result) == ["a.yml:1 -a: 1", "a.yml:1 +a: 2"]


def test_a_long_change_names_a_command_that_shows_it(provider):
    provider.play("".join(f"Line {n}.\n" for n in range(50)))
    receipt = call("delegate", task="Write a note", out=["a.txt"]).text
    job = re.search(r"too long to show: a.txt \+50 -0. Read `offhand diff (\S+)`", receipt)[1]
    assert "+Line 49." in offhand("diff", job).stdout


def test_an_edit_that_an_earlier_call_made_is_shown_again(provider):
    provider.play("x: 2\n")
    first = edit("a.yml", "x: 1\n")
    assert changed_lines(edit("a.yml", "x: 2\n")) == changed_lines(first) != []
    assert len(provider.requests) == 1


def test_a_new_file_from_the_cache_is_shown_again(provider):
    write({"a.log": "disk full\n"})
    provider.play("The disk.\n")
    for _ in range(2):
        result = call("delegate", task="Summarise", files=["a.log"], out=["a.md"])
    assert "cached" in result.text
    assert changed_lines(result) == ["a.md:1 +The disk."]
