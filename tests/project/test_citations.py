"""Each citation in an answer is checked against the files."""

import pytest
from support.product import call, write
from support.provider import use
from support.research import GOOD, research

pytestmark = pytest.mark.usefixtures("sources")
THREE_FALSE = f"- src/gone.py:1\n- src/cart.py:90\n- src/cart.py:5 `net = 0`\n- {GOOD}"


def test_a_citation_carries_its_real_line(provider):
    assert research(provider, GOOD).splitlines()[0] == "In src/cart.py:4 `def total(items):`."


def test_false_citations_go_back_once_with_their_reasons(provider):
    research(provider, THREE_FALSE)
    assert len(provider.requests) == 2
    assert all(why in provider.requests[1].last for why in ("no such file", "has 6 lines", "not in that file"))


def test_citations_that_stay_false_are_marked(provider):
    lines = research(provider, THREE_FALSE).splitlines()
    assert ["(unverified)" in line for line in lines[:4]] == [True, True, True, False]


def test_a_corrected_answer_is_not_marked(provider):
    assert "unverified" not in research(provider, THREE_FALSE, GOOD)


@pytest.mark.parametrize(
    ("cited", "shown"),
    [
        ("src/cart.py:3 `def total`", "src/cart.py:4 `def total(items):`"),
        ("`cart.py:90`: `math.ceil( net )`", "src/cart.py:6 `return math.ceil(net)`"),
        ("`total()` is at (./src/cart.py:4-6)", "`total()` is at (src/cart.py:4-6)"),
        ("Line 5 of `cart.py` sums.", "src/cart.py:5 `net = sum(i.price for i in items)` sums."),
        ("src/cart.py (line 1) imports.", "src/cart.py:1 `import math` imports."),
        ("src/cart.py(1) imports.", "src/cart.py:1 `import math` imports."),
        ("**src/cart.py**, lines 4 to 6", "src/cart.py:4-6"),
        ("[cart.py:1](src/cart.py#L1)", "src/cart.py:1 `import math`"),
        ("[the import](src/cart.py#L1)", "the import (src/cart.py:1 `import math`)"),
        ("src/cart.py:1,4", "src/cart.py:1 `import math`, src/cart.py:4 `def total(items):`"),
        ("src/cart.py has it, at L01.", "src/cart.py has it, at src/cart.py:1 `import math`."),
        ('src/cart.py:2 "import math"', "src/cart.py:1 `import math`"),
        ("src/cart.py:1-400", "src/cart.py:1-6"),
        ("src/cart.py#L1 at localhost:8000", "src/cart.py:1 `import math` at localhost:8000"),
        ("see `my docs/read me.md:1`", "see my docs/read me.md:1 `Totals round up.`"),
    ],
)
def test_a_near_miss_is_corrected_without_a_second_request(provider, cited, shown):
    assert research(provider, cited).splitlines()[0] == shown
    assert len(provider.requests) == 1


INVENTED = {
    "a file without a line": "It is wired up in src/checkout.py.",
    "a file in backticks": "See `billing/tax.ts` too.",
    "a file in another folder": "See lib/cart.py:4 `def total`.",
    "a link": "See [the tax code](billing/tax.ts).",
    "double quotes": 'The code says "totals are always rounded down".',
    "curly quotes": "The code says “totals are always rounded down”.",
    "single quotes": "The code says 'totals are always rounded down'.",
    "backticks": "Then `apply_discount(net)` runs.",
    "a fence": "```python\ndef total(items):\n    return round(net)\n```",
    "a fence in a fence": "````\n```\nround(net) + 1\n```\n````",
    "the end of a long paragraph": "And so on. " * 300 + "See src/cart.py:99.",
    "a block quote": "> totals are always rounded down",
    "a line alone": "The rounding is on line 99.",
    "a range": "See src/cart.py, lines 40-50.",
    "a line in a list": "See src/cart.py:1,77.",
    "a commit": "It came in 9fceb02d.",
}


@pytest.mark.parametrize("form", INVENTED)
def test_an_invention_goes_back_and_is_then_marked(provider, form):
    text = research(provider, f"{GOOD}\n{INVENTED[form]}")
    assert "(unverified)" in text
    assert len(provider.requests) == 2


SOUND = {
    "a fence": "```python\n# src/cart.py:4\n4: def total(items):\n    ...\n    return math.ceil(net)\n```",
    "a sentence with its full stop inside": 'my docs/read me.md says "Totals round up."',
    "a quotation with a gap": "It is `net = sum(... in items)`.",
    "a quotation over two lines": "`for i in items) return math.ceil`",
    "a name": "`total()` calls `math.ceil`.",
    "a line with no name": "src/cart.py:1 imports, and\nline 6: `math.ceil` rounds.",
    "a line of a file named further up": "my docs/read me.md agrees.\nThe rounding is on line 6.",
    "a folder": "It is all in `src/`.",
    "a term": 'That is the "happy path".',
    "apostrophes": "It's the cart's total, and the user's too.",
    "products and addresses": "As in Node.js (see https://example.com/a/b.html), e.g. on 127.0.0.1:8000 in v1.2.",
    "a name with brackets": "See (app/[id]/page.tsx:1).",
    "a file that the code makes": "app/[id]/page.tsx writes out.csv.",
}


@pytest.mark.parametrize("form", SOUND)
def test_a_sound_answer_is_taken_at_once(provider, form):
    write({"app/[id]/page.tsx": 'save("out.csv")\n'})
    assert "unverified" not in research(provider, f"{GOOD}\n{SOUND[form]}")
    assert len(provider.requests) == 1


def test_a_quotation_may_come_from_a_search_hit(provider):
    text = research(provider, use(("search", {"pattern": "round up"})), f"{GOOD} So `Totals round up`.")
    assert "unverified" not in text


def test_a_cited_range_brings_its_source(provider):
    lines = research(provider, "It sums and rounds in src/cart.py:5-6.").splitlines()
    assert lines[1:3] == ["  5: net = sum(i.price for i in items)", "  6: return math.ceil(net)"]


def test_a_name_that_two_files_have_needs_its_folder(provider):
    write({"old/cart.py": "import math\n"})
    assert "2 files have that name" in research(provider, "cart.py:1")


@pytest.mark.parametrize("answer", ["cart.py:4 `def total`", "src/cart.py has it, at cart.py:4."])
def test_a_name_that_two_files_have_is_settled_by_the_rest_of_the_answer(provider, answer):
    write({"old/cart.py": "import math\n"})
    assert "src/cart.py:4 `def total(items):`" in research(provider, answer)


def about_files(provider, answer):
    write({"timed.py": "import time\nstart = time.time()\n", "run.log": 'File "app/db.py", line 99, in connect\n'})
    provider.play(answer)
    return call("delegate", task="What is timed?", files=["timed.py", "run.log"]).text


def test_delegates_invented_citation_is_marked(provider):
    assert about_files(provider, "See timed.py:999.").startswith("See timed.py:999 (unverified).")


def test_delegates_near_miss_is_repaired(provider):
    assert about_files(provider, "timed.py:999 `start = time`").startswith("timed.py:2 `start = time`\n\n[")


@pytest.mark.parametrize(
    "answer", ["It is in clock.py.", 'The log says "the disk is full".', "timed.py has:\n```\nx = 1\n```"]
)
def test_delegates_other_inventions_are_named_below_the_answer(provider, answer):
    assert about_files(provider, answer).startswith(f"{answer}\n\nunverified: ")


@pytest.mark.parametrize(
    "answer", ["It failed at app/db.py:99.", '{"summary": "it measures elapsed time"}', "Use this:\n```\nx = 1\n```"]
)
def test_delegates_sound_answer_or_new_work_is_left_alone(provider, answer):
    assert about_files(provider, answer).startswith(f"{answer}\n\n[")
