"""What the user saves while a job runs is never lost."""

import re
from pathlib import Path

import pytest
from support.product import git, write
from support.shop import ADD_TEST, CART, FIX, FIXED, REPRO, implement, worker

pytestmark = pytest.mark.usefixtures("shop")
CONFLICTING = CART.replace("[1:]", "[0:]")


def test_the_users_edits_elsewhere_in_the_file_are_merged(provider, project):
    mine = CART.replace("len(prices)", "len(list(prices))")
    verdict = implement(provider, worker(FIX, meanwhile=lambda: write({"cart.py": mine}, project)), check=FIXED)
    assert "merged with edits" in verdict
    assert Path("cart.py").read_text() == mine.replace("[1:]", "")


@pytest.fixture
def conflict(provider, project):
    """The verdict of a job during which the user changed the very line that it fixes."""
    model = worker(FIX, ADD_TEST, meanwhile=lambda: write({"cart.py": CONFLICTING}, project))
    return implement(provider, model, check=FIXED)


def test_a_conflict_lands_nothing(conflict):
    assert conflict.startswith("CONFLICT cart.py")
    assert git("status", "--porcelain") == " M cart.py\n"
    assert Path("cart.py").read_text() == CONFLICTING


def test_a_conflict_keeps_a_patch_that_applies(conflict):
    git("checkout", "cart.py")
    git("apply", re.search("the patch is kept: (.*)", conflict)[1])
    assert Path("tests/test_total.py").read_text() == REPRO
    assert "[1:]" not in Path("cart.py").read_text()
