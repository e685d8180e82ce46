"""Reading a plan, however a person typed it."""

import re
from dataclasses import replace
from pathlib import Path

import pytest
from support.plans import PLAN
from support.product import write

from offhand.core.errors import DelegateError
from offhand.implement.plans.plan import read_plan

SPELLINGS = {
    "capitals": re.sub(r"(?m)^[\w-]+:", lambda label: label[0].upper(), PLAN),
    "bullets": re.sub(r"(?m)^(?=[fd])", "- ", PLAN),
    "bold": re.sub(r"(?m)^([\w-]+):", r"* **\1:**", PLAN),
    "bold inside": re.sub(r"(?m)^([\w-]+):", r"1. __\1__ :", PLAN).replace("done-when", "Done when"),
    "windows": "\ufeff" + PLAN.replace("\n", "\r\n"),
    "rules": PLAN.replace("\n\n##", "\n---\n##"),
    "underlined": re.sub(r"## (.*)", r"\1\n------", PLAN),
    "lists": PLAN.replace("files: a.txt, src/*.py", "files:\n  - `a.txt` (new)\n  - `src/*.py`"),
    "fenced": PLAN.replace("`test -f a.txt`", "\n```sh\n$ test -f a.txt\n```"),
    "remark": PLAN.replace("`test -f a.txt`", "`test -f a.txt` prints nothing"),
}


def steps(text):
    write({"plan.md": text})
    return [replace(step, line=0) for step in read_plan(Path("plan.md"))]


def test_a_step_has_its_task_check_and_files():
    first, _ = steps(PLAN)
    assert first.task == "Make a"
    assert first.check == "test -f a.txt"
    assert first.files == ["a.txt", "src/*.py"]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_plan_reads_the_same_however_it_is_typed(spelling):
    assert steps(SPELLINGS[spelling]) == steps(PLAN)


def test_a_title_is_context():
    first, _ = steps("# Big idea\n\nKeep it small.\n\n" + PLAN)
    assert "Keep it small." in first.task


def test_a_fenced_example_is_no_step():
    first, _ = steps(PLAN.replace("Make a", "Make a\n```\n## No\ndo: not\n```"))
    assert "do: not" in first.task


def test_any_other_document_is_one_step():
    text = "# Idea\n## Tasks\n- call `total()`\n## Out of scope\n- `rm -rf x`\n"
    text += "## Checks\n- `total()` is 3\n- `make a` passes\n"
    (step,) = steps(text + "```sh\nmake b\n```\n")
    assert step.check == "make a && make b"
    assert "Out of scope" in step.task


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("do: Make b\n", "", 6),
        ("`test -f a.txt`", "the tests pass", 4),
        ("`test -f a.txt`", "`make` prints `ok`", 4),
        ("## Second\n", "", 6),
        ("files: b", "flies: b", 7),
        ("files: b", "files b", 7),
        ("files: b", "- **Files** - `c d`, src/ and b", 7),
        ("done-when: `test -f a.txt`", "Done when `test -f a.txt`", 4),
        ("## Second", "## Step 2\nforgotten\n## Third", 6),
    ],
)
def test_a_malformed_plan_is_refused_with_its_line(old, new, line):
    with pytest.raises(DelegateError, match=f"line {line}:"):
        steps(PLAN.replace(old, new))


def test_a_sentence_that_starts_like_a_label_is_prose():
    (step,) = steps("## One\ndo: Tidy up.\nFiles a.py and b.py are old.\ndone-when: `true`\n")
    assert step.task.endswith("are old.")
    assert step.files == []
