"""A job's receipt shows what no check proved, and `accept` settles what it showed."""

from types import SimpleNamespace

import pytest
from support.product import call, configure, git, write
from support.sharing import shared_run
from support.shop import ADD_TEST, FIX, FIXED, create, edit, implement, job_in, untouched, worker

pytestmark = pytest.mark.usefixtures("shop")

LONG_FUNCTION = "def tax(price):\n" + "".join(f"    price += {number}\n" for number in range(40))
GROW = edit("cart.py", "def count", f"{LONG_FUNCTION}\n\ndef count")
OLD_TOTALS = (
    "from cart import total\n\n\ndef test_totals():\n    assert total([1, 2]) == 2\n    assert total([5]) == 0\n"
)


def commit(files):
    write(files)
    git("add", ".")
    git("commit", "-m", "more")


def test_a_small_unproved_change_is_shown_whole(provider):
    verdict = implement(provider, worker(FIX))
    assert "\ncart.py:2 -    return sum(prices[1:])\ncart.py:2 +    return sum(prices)\n" in verdict
    assert "offhand diff" not in verdict


def test_a_large_unproved_change_is_located(provider):
    verdict = implement(provider, worker(GROW))
    assert f"too long to show: cart.py +43 -0 (tax). Read `offhand diff {job_in(verdict)}`." in verdict


def test_a_plain_ok_has_no_lines_and_no_report(provider):
    verdict = implement(provider, worker(FIX), check=FIXED)
    assert "cart.py:2" not in verdict
    assert "report" not in verdict


@shared_run
def two_expectations(provider):
    """Two expected values change, within a change that is too long to show."""
    commit({"tests/test_totals.py": OLD_TOTALS})
    values = edit("tests/test_totals.py", "== 2", "== 3"), edit("tests/test_totals.py", "== 0", "!= 0")
    verdict = implement(provider, worker(FIX, GROW, *values))
    return SimpleNamespace(verdict=verdict, accepted=call("implement", job=job_in(verdict), accept=True).text)


def test_blocked_leads_with_its_reason(two_expectations):
    assert two_expectations.verdict.startswith("BLOCKED a test now expects something else in tests/test_totals.py")


@pytest.mark.parametrize("line", ["5 +    assert total([1, 2]) == 3", "6 +    assert total([5]) != 0"])
def test_blocked_shows_every_changed_expectation(two_expectations, line):
    assert f"tests/test_totals.py:{line}" in two_expectations.verdict


def test_blocked_sends_nobody_to_the_diff_for_what_it_shows(two_expectations):
    assert "offhand diff" not in two_expectations.verdict


def test_accepting_what_was_shown_is_a_plain_ok(two_expectations):
    assert two_expectations.accepted.startswith("OK, landed")


def test_accepting_what_was_too_long_to_show_is_unverified(provider):
    rows = "".join(f"    assert total([1, {price}]) == {price}\n" for price in range(30))
    commit({"tests/test_rows.py": f"from cart import total\n\n\ndef test_rows():\n{rows}"})
    new_rows = rows.replace("== ", "== 1 + ")
    verdict = implement(provider, worker(FIX, edit("tests/test_rows.py", rows, new_rows)))
    assert "before you accept" in verdict
    assert call("implement", job=job_in(verdict), accept=True).text.startswith("OK unverified")


REWORDINGS = {
    "other values": ("count([1, 2]) == 2", "count([7]) == 1"),
    "a platform": (
        "def test_count",
        "import os, pytest\n@pytest.mark.skipif(os.name == 'x', reason='')\ndef test_count",
    ),
}


@pytest.mark.parametrize("how", REWORDINGS)
def test_a_reworded_test_that_also_passes_as_it_was_lands_shown(provider, how):
    old, new = REWORDINGS[how]
    verdict = implement(provider, worker(FIX, GROW, ADD_TEST, edit("tests/test_cart.py", old, new)))
    assert verdict.startswith("OK unverified")
    assert new.splitlines()[-2:][0] in verdict
    assert "offhand diff" not in verdict


def test_a_row_that_gives_way_to_another_test_is_the_callers_to_decide(provider):
    commit({"tests/test_totals.py": OLD_TOTALS})
    refusing = edit("cart.py", "    return sum", "    assert len(prices) > 1\n    return sum")
    rows = edit("tests/test_totals.py", "    assert total([5]) == 0\n", "")
    raising = (
        "import cart, pytest\n\ndef test_one():\n    with pytest.raises(AssertionError):\n        cart.total('x')\n"
    )
    calls = refusing, rows, create("tests/test_one.py", raising)
    verdict = implement(provider, worker(*calls), check="python -m pytest tests/test_totals.py tests/test_one.py")
    assert verdict.startswith("BLOCKED a test was removed")
    assert untouched()


def test_a_follow_up_may_change_a_test_that_the_job_wrote(provider):
    job = job_in(implement(provider, worker(FIX, ADD_TEST)))
    provider.play(worker(edit("cart.py", "sum(prices)", "2 * sum(prices)"), edit("tests/test_total.py", "3", "6")))
    verdict = call("implement", job=job, task="Double it.").text
    assert verdict.startswith("OK unverified")
    assert "tests/test_total.py:5 +    assert total([1, 2]) == 6" in verdict


def test_a_project_may_be_the_test_runner_itself(provider):
    commit({"src/pluggy/__init__.py": "A = 1\n", "src/_pytest/main.py": "A = 1\n"})
    calls = edit("src/pluggy/__init__.py", "1", "2"), edit("src/_pytest/main.py", "1", "2")
    assert implement(provider, worker(*calls), check="grep -r 2 src").startswith("OK, landed")


def test_after_an_idle_worker_the_verdict_is_that_of_the_kept_patch(provider):
    configure('max_rounds = 1\nchain = ["flash", "mimo"]')
    verdict = implement(provider, worker(FIX), worker(FIX), "I give up.", check="echo still wrong; false")
    assert verdict.startswith("FAIL `echo still wrong; false` fails")


def test_configuration_that_the_pass_does_not_rest_on_lands_shown(provider):
    verdict = implement(provider, worker(FIX, ADD_TEST, create("ruff.toml", "line-length = 100\n")))
    assert verdict.startswith("OK unverified")
    assert "ruff.toml:1 +line-length = 100" in verdict
