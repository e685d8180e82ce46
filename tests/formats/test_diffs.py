"""What a receipt shows of a change."""

from random import Random

from offhand.formats.diffs import describe
from offhand.project.change import Edit


def shown(name, before, after):
    return list(map(str, describe([Edit(name, before, after)]).lines))


def test_a_line_has_its_file_and_number():
    assert shown("a.yaml", "db:\n  timeout: 30\n", "db:\n  timeout: 5\n") == [
        "a.yaml:2 -  timeout: 30",
        "a.yaml:2 +  timeout: 5",
    ]


def test_a_moved_line_is_shown():
    assert shown("a.csv", "name\nann\nbob\n", "ann\nbob\nname\n") == ["a.csv:1 -name", "a.csv:3 +name"]


def test_a_secret_is_masked():
    assert "hunter" not in "".join(shown("a.yaml", "password: hunter2Xk93\n", "password: hunter3Xk94\n"))


def test_a_long_line_is_shown_where_it_differs():
    words = "word " * 300
    removed, added = shown("a.md", f"{words}hire {words}", f"{words}fire {words}")
    assert "hire" in removed
    assert "fire" in added
    assert len(added) < 120


def test_a_change_with_no_lines_is_still_named():
    assert "binary" in shown("logo.png", "", "")[0]


def test_a_large_change_is_given_by_file_function_and_count():
    body = "".join(f"    x{number} = {number}\n" for number in range(40))
    diff = describe([Edit("a.py", "def kept():\n    pass\n", f"def kept():\n    pass\ndef total():\n{body}")])
    assert not diff.lines
    assert diff.overview == "a.py +41 -0 (total)"


def test_a_shuffled_file_is_called_reordered():
    lines = [f"line {number}\n" for number in range(3000)]
    shuffled = Random(1).sample(lines, len(lines))
    assert describe([Edit("a.txt", "".join(lines), "".join(shuffled))]).overview == "a.txt reordered"
