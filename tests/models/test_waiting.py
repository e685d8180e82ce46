"""With no other worker left, a brief limit is waited out."""

import threading
import time

import pytest
from support.chores import answer, ask
from support.product import call, write
from support.provider import Raw, refuse, use

IN_FLIGHT = {"message": "Insufficient credits", "metadata": {"limit_source": "openrouter_in_flight_budget"}}
PASSING = [
    refuse(429, "slow down", Retry_After="0"),
    refuse(429, "You exceeded your current quota. Please retry in 10ms."),
    refuse(503, "Loading model"),
    Raw({"error": IN_FLIGHT}, 402, {"Retry-After": "0"}),
]
LASTING = [
    Raw({"error": {"code": "1113", "message": "No resource package"}}, 429),
    Raw({"error": {"type": "exceeded_current_quota_error", "message": "See your plan"}}, 429, {"Retry-After": "1"}),
    refuse(402, "Insufficient Balance"),
    refuse(429, "slow down", Retry_After="3600"),
]


@pytest.fixture
def only(provider):
    provider.models = ["one-model"]
    return provider


@pytest.mark.parametrize("refusal", PASSING)
def test_a_passing_refusal_is_waited_out(only, refusal):
    only.play(refusal, "fine")
    assert ask().text == "fine\n\n[one-model: chore; in place of flash]"


@pytest.mark.parametrize("refusal", LASTING)
def test_an_empty_balance_or_a_long_limit_is_not_waited_for(only, refusal):
    only.play(refusal, "fine")
    assert ask().failed
    assert len(only.requests) == 1


def test_the_stated_delay_is_kept(only):
    times = []
    steps = [refuse(429, Retry_After="0.5"), "fine"]
    only.play(lambda request: times.append(time.monotonic()) or steps.pop(0))
    ask()
    assert times[1] - times[0] >= 0.5


def test_the_waiting_ends_at_the_deadline(only, monkeypatch):
    monkeypatch.setenv("DELEGATE_TIMEOUT", "0.7")
    only.play(refuse(429, "slow down", Retry_After="0"))
    assert "slow down" in ask().text
    assert len(only.requests) <= 4


def test_when_the_others_fail_the_chain_goes_back_to_a_brief_limit(provider):
    provider.play(refuse(429, Retry_After="0"), *[refuse(500)] * 4, "fine")
    assert answer(ask()) == "fine"
    assert provider.requests[-1].model == "flash"


def test_a_limit_in_a_tool_loop_loses_no_turn(only, sources):
    only.play(use(("list_files", {})), refuse(429, Retry_After="0"), "Nowhere.")
    call("research", question="Where?")
    assert only.requests[2].body["messages"] == only.requests[1].body["messages"]


def test_a_server_error_in_a_tool_loop_keeps_the_model_though_others_are_left(provider, sources):
    provider.play(use(("list_files", {})), refuse(500), "Nowhere.")
    call("research", question="Where?")
    assert provider.requests[2].body == provider.requests[1].body


def test_eight_files_finish_where_one_request_at_a_time_is_allowed(only, project):
    slot = threading.Lock()

    def one_at_a_time(request):
        if not slot.acquire(blocking=False):
            return refuse(429, "one at a time", Retry_After="0")
        time.sleep(0.05)
        slot.release()
        return "A summary."

    only.play(one_at_a_time)
    write({f"{number}.txt": f"note {number}\n" for number in range(8)})
    assert call("delegate", task="Summarise", files=["*.txt"], out=["{stem}.md"]).text.startswith("OK")
    assert len(only.requests) < 20


def test_a_refusal_that_quotes_the_request_is_not_taken_for_an_empty_balance(only):
    only.play(refuse(422, "cannot read: 'your account is suspended'"))
    assert "balance" not in ask().text
