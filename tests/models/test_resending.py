"""In a conversation under way, a passing error sends the same request again. A first request moves down the chain."""

import asyncio
from pathlib import Path

import pytest
from support.provider import Raw, refuse, say

from offhand.core import config
from offhand.core.call import Call
from offhand.core.errors import OverBudget, Unavailable
from offhand.core.request import Request, Tool
from offhand.models import model_client
from offhand.models.refusals import Overflow

FIRST = [{"role": "user", "content": "Where?"}]
UNDER_WAY = [*FIRST, {"role": "assistant", "content": "Let me see."}, {"role": "user", "content": "Go on."}]
PASSING = {
    "429": refuse(429, Retry_After="0"),
    "500": refuse(500),
    "503": refuse(503),
    "dropped connection": lambda request: None,
    "error with 200": Raw({"error": {"message": "Upstream error"}}),
    "stopped by an error": say("half", finish="insufficient_system_resource"),
    "empty": say(""),
    "reasoning alone": say("", reasoning_content="musing"),
    "open think block": say("<think>musing"),
}
each_passing_error = pytest.mark.parametrize("error", PASSING.values(), ids=PASSING)


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(model_client, "RESEND_PAUSES", [pause / 1000 for pause in model_client.RESEND_PAUSES])


def complete(messages):
    call = Call(config.load(), Request(Tool.RESEARCH, Path()))
    client = model_client.client_of(call)

    async def ask():
        listing = await client.listing()
        return await client.complete(call, listing.lookup("flash"), messages)

    return asyncio.run(ask())


@each_passing_error
def test_a_conversation_under_way_sends_the_same_request_again(provider, error):
    provider.play(error, "fine")
    assert complete(UNDER_WAY).text == "fine"
    assert provider.requests[1].body == provider.requests[0].body


@each_passing_error
def test_a_first_request_is_sent_once(provider, error):
    provider.play(error, "fine")
    with pytest.raises(Unavailable):
        complete(FIRST)


@pytest.mark.parametrize("name", ["429", "500", "empty"])
def test_an_error_that_lasts_ends_after_five_requests(provider, name):
    provider.play(PASSING[name])
    with pytest.raises(Unavailable):
        complete(UNDER_WAY)
    assert len(provider.requests) == 5


@pytest.mark.parametrize("error", [refuse(400), refuse(401), refuse(404), refuse(429, Retry_After="3600")])
def test_an_error_that_will_not_pass_is_not_sent_again(provider, error):
    provider.play(error, "fine")
    with pytest.raises(Unavailable):
        complete(UNDER_WAY)


def test_no_pause_runs_past_the_deadline(provider, monkeypatch):
    monkeypatch.setattr(model_client, "RESEND_PAUSES", [0, 60, 60])
    monkeypatch.setenv("DELEGATE_TIMEOUT", "30")
    provider.play(refuse(500))
    with pytest.raises(Unavailable):
        complete(UNDER_WAY)
    assert len(provider.requests) == 2


def test_empty_answers_are_not_bought_past_the_cost_cap(provider):
    provider.play(say("", headers={"x-litellm-response-cost": "0.6"}))
    with pytest.raises(OverBudget):
        complete(UNDER_WAY)
    assert len(provider.requests) == 2


@pytest.mark.parametrize(
    ("complaint", "window"),
    [
        ("This model's maximum context length is 16384 tokens. However, you requested 31000 tokens.", 16384),
        ("Input tokens exceed the configured limit of 16384 tokens.", 16384),
        ("prompt is too long: 31000 tokens > 16384 maximum", 16384),
        ("request (31000 tokens) exceeds the available context size (16384 tokens), try increasing it", 16384),
        ("The input token count (31000) exceeds the maximum number of tokens allowed (16384).", 16384),
        ("Prompt contains 31000 tokens, too large for model with 16384 maximum context length", 16384),
        ("Invalid request: Your request exceeded model token limit: 16384", 16384),
        ("Please reduce the length of the messages or completion. Current length is 31000 while limit is 16384", 16384),
        ("Range of input length should be [1, 16384]", 16384),
        ("the prompt is longer than the context length", 0),
    ],
)
def test_an_overflow_is_an_error_of_its_own_with_the_stated_window(provider, complaint, window):
    provider.play(refuse(400, complaint), "fine")
    with pytest.raises(Overflow) as raised:
        complete([*UNDER_WAY, {"role": "user", "content": "word " * 25_000}])
    assert raised.value.window == window


def test_an_overflow_that_states_no_window_has_the_listed_one(provider):
    provider.models = [{"id": "flash", "max_input_tokens": 16384}]
    provider.play(refuse(400, "Prompt too long"))
    with pytest.raises(Overflow) as raised:
        complete(UNDER_WAY)
    assert raised.value.window == 16384
