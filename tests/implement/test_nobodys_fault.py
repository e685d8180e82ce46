"""A check that fails for a reason which lies outside the work."""

import pytest
from support.product import call, configure, git, write
from support.provider import use
from support.shop import ADD_TEST, FIX, FIXED, PYTEST, REPRO, create, edit, grant, implement, job_in, untouched, worker
from support.workshop import checked

from offhand.models import cooldown

pytestmark = pytest.mark.usefixtures("shop")
RED = {"tests/test_old.py": "def test_unrelated():\n    assert 1 == 2\n"}
NEEDS_THE_STORE = "import store\n\ndef test_store():\n    assert store.ask() == b'PING'\n"
SKIPS_WITHOUT_IT = """import cart, pytest, store

def test_stored_count():
    try:
        store.ask()
    except OSError:
        pytest.skip("the store is down")
    assert cart.count([1]) == 1
"""
OWN_SERVER = """import socket
server = socket.socket()
server.bind(("127.0.0.1", 0))
socket.socket().connect_ex(server.getsockname())
server.listen()
socket.create_connection(server.getsockname())
"""
WRONG_FIX = edit("cart.py", "prices[1:]", "prices[2:]")


def one_attempt():
    configure('chain = ["flash"]\nmax_rounds = 1')


def in_two_attempts(first, second):
    return use(first), "Done.", use(second), "Done."


def test_an_unrelated_red_test_is_the_callers_to_judge_and_the_ok_stays_unverified(provider):
    write(RED)
    verdict = implement(provider, worker(FIX, ADD_TEST))
    assert verdict.startswith("BLOCKED 1 test failed before too, so the check still fails: tests.test_old::test_unr")
    assert "passes 2 of 3 tests; fails without the fix: tests.test_total::test_total" in verdict
    assert "1 attempt," in verdict
    write({"notes.txt": "saved meanwhile"})
    accepted = call("implement", job=job_in(verdict), accept=True).text
    assert accepted.startswith("OK unverified, landed")
    assert "unverified: the check did not pass" in accepted


@pytest.mark.parametrize(
    "work",
    [
        [FIX],
        [FIX, create("tests/test_new.py", "import cart\n\ndef test_new():\n    assert cart.count([]) == 0\n")],
        [FIX, ADD_TEST, edit("cart.py", "len(prices)", "0")],
    ],
    ids=["no test", "a test that passes without it", "a new failure"],
)
def test_any_other_failure_of_a_red_check_says_so_and_is_not_held_against_the_model(provider, work):
    one_attempt()
    write(RED | {".env": "A=1"})
    verdict = implement(provider, worker(*work))
    assert verdict.startswith("FAIL")
    assert "failed before too. If it passes for you, `offhand check`" in verdict
    assert "lacks these secret files: .env." in verdict
    assert not cooldown.current()


def test_breaking_a_green_check_is_held_against_the_model(provider):
    one_attempt()
    verdict = implement(provider, worker(WRONG_FIX), check="! grep -q 2: cart.py")
    assert "failed before" not in verdict
    assert cooldown.current()


def test_a_service_that_is_not_granted_costs_one_attempt_and_the_job_goes_on_with_the_grant(provider, service):
    write({"tests/test_store.py": NEEDS_THE_STORE})
    verdict = implement(provider, worker(FIX))
    assert "1 attempt," in verdict
    assert "`offhand allow --run --port N`" in verdict
    assert "hint as task" not in verdict
    assert not service.heard
    grant(ports=[service.port])
    provider.play("Done.")
    assert call("implement", job=job_in(verdict), task="Go on").text.startswith("OK")


def test_a_check_that_waits_for_a_service_until_its_time_is_up_is_counted_too(service):
    configure("check_timeout = 2")
    assert checked(f"until (: </dev/tcp/127.0.0.1/{service.port}) 2>/dev/null; do sleep 0.2; done").traffic.refused


def test_waiting_for_a_server_of_its_own_does_not_end_the_attempts(provider):
    write({"serve.py": OWN_SERVER})
    script = in_two_attempts(edit("cart.py", "len(prices)", "len(prices) + 0"), FIX)
    assert implement(provider, *script, check=f"python -S serve.py && {FIXED}").startswith("OK, landed")


def test_a_test_that_looks_for_a_service_does_not_end_the_attempts_at_another(provider, service):
    write({"tests/test_store.py": SKIPS_WITHOUT_IT, "tests/test_total.py": REPRO})
    script = in_two_attempts(WRONG_FIX, edit("cart.py", "prices[2:]", "prices"))
    assert implement(provider, *script).startswith("OK")


def test_a_test_that_skips_itself_without_its_service_is_a_doubt(provider, service):
    write({"tests/test_store.py": SKIPS_WITHOUT_IT})
    verdict = implement(provider, worker(FIX, ADD_TEST))
    assert verdict.startswith("OK unverified")
    assert "test_stored_count (the store is down)" in verdict
    assert "--port" in verdict


def test_a_mistyped_test_path_costs_one_attempt(provider):
    verdict = implement(provider, worker(FIX, ADD_TEST), check=f"{PYTEST} tests/test_crat.py")
    assert "there is no tests/test_crat.py, and the worker wrote none. Is it tests/test_cart.py?" in verdict
    assert "1 attempt," in verdict


def test_a_test_that_no_attempt_writes_costs_two(provider):
    verdict = implement(provider, worker(FIX), check="python -S tests/test_discounts.py")
    assert "there is no tests/test_discounts.py" in verdict
    assert "2 attempts," in verdict


def test_a_check_may_name_a_test_that_the_worker_writes_only_when_reminded(provider):
    verdict = implement(provider, *in_two_attempts(FIX, ADD_TEST), check=f"{PYTEST} tests/test_total.py")
    assert verdict.startswith("OK, landed")


def test_a_mistyped_path_in_files_is_the_callers_to_judge(provider):
    verdict = implement(provider, worker(FIX), check=FIXED, files=["crat.py"])
    assert verdict.startswith("BLOCKED cart.py is outside the files that may change (crat.py), and there is no crat.py")
    assert "1 attempt," in verdict
    assert untouched()
    call("implement", job=job_in(verdict), accept=True)
    assert git("status", "--porcelain") == " M cart.py\n"
