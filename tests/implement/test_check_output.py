"""What a passing check writes into the project's own files is part of the change."""

from pathlib import Path

import pytest
from support.product import configure, git, write
from support.shop import FIX, FIXED, implement, run, untouched, worker

pytestmark = pytest.mark.usefixtures("shop")
GENERATE = "grep sum cart.py > generated.txt"


@pytest.fixture(autouse=True)
def generated(shop):
    write({"generated.txt": "    return sum(prices[1:])\n", "stale.txt": "old\n"})
    git("add", ".")
    git("commit", "-m", "generated")


def test_a_regenerated_file_lands_and_is_shown(provider):
    verdict = implement(provider, worker(FIX), check=f"{GENERATE} && {FIXED}")
    assert verdict.startswith("OK unverified")
    assert "generated.txt:1 +    return sum(prices)" in verdict
    assert Path("generated.txt").read_text() == "    return sum(prices)\n"


def test_a_regenerated_file_must_be_in_scope(provider):
    configure('max_rounds = 1\nchain = ["flash"]')
    verdict = implement(provider, worker(FIX), check=f"{GENERATE} && {FIXED}", files=["cart.py"])
    assert "generated.txt is outside the files that may change" in verdict
    assert untouched()


def test_expectations_that_the_check_rewrites_are_the_callers(provider):
    check = f"if {FIXED}; then sed -i 's/== 0/== 9/' tests/test_cart.py; else false; fi"
    assert implement(provider, worker(FIX), check=check).startswith("BLOCKED a test now expects something else")


@pytest.mark.parametrize("calls", [[FIX], [FIX, run("echo new > stale.txt")]])
def test_what_the_check_writes_alike_before_the_work_is_left_out(provider, calls):
    implement(provider, worker(*calls), check="echo new > stale.txt")
    assert git("status", "--porcelain") == " M cart.py\n"
