"""Each citation in an answer is checked against the files."""

import pytest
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
        ("`total()` is at (./src/cart.py:4-6)", "`total()` is at (src/cart.py:4 `def total(items):`)"),
        ("src/cart.py#L1 at localhost:8000", "src/cart.py:1 `import math` at localhost:8000"),
        ("see `my docs/read me.md:1`", "see my docs/read me.md:1 `Totals round up.`"),
    ],
)
def test_a_near_miss_is_corrected_without_a_second_request(provider, cited, shown):
    assert research(provider, cited).splitlines()[0] == shown
    assert len(provider.requests) == 1
