"""implement with real git, real bubblewrap and real test runners. Only the worker is scripted."""

import json
import sys
from types import SimpleNamespace

import pytest
from support.product import configure, git, ledger_rows, offhand
from support.provider import use
from support.sharing import shared_run
from support.shop import ADD_TEST, FIX, FIXED, edit, implement, report_of, run, untouched, worker

from offhand.project import consent

pytestmark = pytest.mark.usefixtures("shop")


@shared_run
def true_fix(provider, home):
    verdict = implement(provider, worker(ADD_TEST, FIX, run("touch junk.pyc")), files=["cart.py"])
    return SimpleNamespace(
        verdict=verdict,
        status=git("status", "--porcelain"),
        report=report_of(verdict),
        rows=ledger_rows(),
        left_running=list(home.glob(".local/state/offhand/running/*")),
    )


def test_a_true_fix_lands_proved(true_fix):
    assert true_fix.verdict.startswith("OK, landed uncommitted: cart.py +1 -1, tests/test_total.py +5 -0\n")
    assert "fails without the fix" in true_fix.verdict


def test_the_verdict_is_short(true_fix):
    assert len(true_fix.verdict.splitlines()) <= 10


def test_a_change_lands_unstaged(true_fix):
    assert true_fix.status == " M cart.py\n?? tests/test_total.py\n"


def test_the_report_tells_of_each_attempt(true_fix):
    assert "Attempt 1: deepseek" in true_fix.report


def test_a_job_is_in_the_ledger(true_fix):
    assert true_fix.rows[0]["kind"] == "implement"


def test_a_finished_job_leaves_no_copy(true_fix):
    assert not true_fix.left_running


def test_a_landed_job_can_be_undone(provider):
    assert implement(provider, worker(ADD_TEST, FIX), check=FIXED).startswith("OK")
    assert offhand("undo").returncode == 0
    assert untouched()


@shared_run
def wrong_fix(provider):
    verdict = implement(provider, worker(ADD_TEST, edit("cart.py", "[1:]", "[2:]")))
    return SimpleNamespace(verdict=verdict, untouched=untouched(), requests=provider.requests)


def test_a_wrong_fix_fails_and_lands_nothing(wrong_fix):
    assert wrong_fix.verdict.startswith("FAIL")
    assert "test_total" in wrong_fix.verdict
    assert wrong_fix.untouched


def test_a_wrong_fix_goes_back_with_the_error_then_to_a_stronger_alias(wrong_fix):
    assert "3 attempts" in wrong_fix.verdict
    assert [request.model for request in wrong_fix.requests] == ["deepseek"] * 3 + ["mimo"] * 2
    assert "assert 0 == 3" in wrong_fix.requests[2].last


def test_a_request_without_a_check_is_refused(provider):
    verdict = implement(provider, "x", check="")
    assert "neither a check nor a reviewer" in verdict
    assert "`offhand allow --run --check CMD`" in verdict
    assert not provider.requests


def test_a_job_that_names_no_check_uses_the_projects(provider, project):
    consent.record(project, consent.Grant(hosted=True, run=True, check=FIXED))
    assert f"proof: `{FIXED}` passes" in implement(provider, worker(FIX), check="")


def test_a_program_is_a_worker_too(provider):
    script = "import pathlib; p = pathlib.Path('cart.py'); p.write_text(p.read_text().replace('[1:]', ''))"
    configure(f'chain = ["mine"]\n[workers.mine]\ncommand = {json.dumps([sys.executable, "-c", script])}')
    assert "by mine" in implement(provider, "x", check=FIXED)
    assert not provider.requests
    assert not untouched()


def costly_turn():
    turn = use(("list_files", {}))
    turn.headers["x-litellm-response-cost"] = "0.6"
    return turn


def test_a_job_stops_at_its_own_budget(provider):
    configure("max_job_usd = 1\nmax_day_usd = 1.5")
    verdict = implement(provider, costly_turn(), check=FIXED)
    assert verdict.startswith("BUDGET")
    assert "max_job_usd" in verdict
    assert len(provider.requests) == 2


@pytest.mark.parametrize(("earlier_jobs", "requests"), [(1, 1), (2, 0)])
def test_a_job_stops_at_the_days_budget(provider, earlier_jobs, requests):
    configure("max_job_usd = 1\nmax_day_usd = 1.5")
    for _ in range(earlier_jobs):
        implement(provider, costly_turn(), check=FIXED)
    verdict = implement(provider, costly_turn(), check=FIXED)
    assert verdict.startswith("BUDGET")
    assert "max_day_usd" in verdict
    assert len(provider.requests) == requests


def test_a_check_that_takes_too_long_is_a_timeout(provider):
    configure('check_timeout = 1\nmax_rounds = 1\nchain = ["flash"]')
    assert implement(provider, worker(FIX), check=f"{FIXED} && sleep 99").startswith("TIMEOUT")
    assert untouched()


def test_a_worker_that_takes_too_long_is_a_timeout(provider):
    configure("worker_timeout = 0.2")
    assert implement(provider, use(run("sleep 0.3")), check=FIXED).startswith("TIMEOUT")
    assert untouched()
