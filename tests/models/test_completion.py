"""Whatever a server sends back, only a whole answer is a success."""

import json

import pytest
from support.chores import answer, ask
from support.product import call
from support.provider import Raw, refuse, say


def test_a_reply_ends_with_who_answered_and_why(provider):
    provider.play("Lift broken.")
    assert ask().text == "Lift broken.\n\n[flash: chore]"


def test_a_request_turns_off_the_proxys_own_retries(provider):
    ask()
    assert provider.requests[0].headers["x-litellm-num-retries"] == "0"


def test_a_request_has_only_the_fields_that_every_server_takes(provider):
    ask()
    assert provider.requests[0].body.keys() == {"model", "messages", "max_tokens", "stream"}


@pytest.mark.parametrize("reason", ["length", "content_filter", "error", "insufficient_system_resource"])
@pytest.mark.parametrize("place", ["finish", "native", "litellm"])
def test_an_unfinished_answer_is_never_a_success(provider, reason, place):
    native = {"native_finish_reason": reason}
    choice = {"finish": {"finish_reason": reason}, "native": native, "litellm": {"provider_specific_fields": native}}
    provider.play(say("half an ans", choice=choice[place]))
    result = ask()
    assert result.failed
    assert "half an ans" not in result.text


def test_a_cut_off_answer_gets_more_room_once(provider):
    provider.play(say("ha", "length"), "whole")
    assert answer(ask()) == "whole"
    assert [request.body["max_tokens"] for request in provider.requests] == [8192, 32768]


def test_a_cap_that_the_caller_set_is_not_raised(provider):
    provider.play(say("ha", "length"), "whole")
    assert "cut off at 5 tokens" in ask(max_tokens=5).text
    assert len(provider.requests) == 1


def test_blank_lines_before_the_body_and_a_lone_surrogate_do_no_harm(provider):
    provider.play(Raw(b"\n\n\n" + json.dumps(say("a\ud83db").body).encode()))
    assert answer(call("delegate", {"stdio": True}, task="hello")) == "a?b"


def test_an_unsupported_optional_field_is_left_out_once(provider):
    provider.play(refuse(400, "Unsupported parameter: 'max_tokens'"), "fine")
    assert ask().text == "fine\n\n[flash: chore]"
    assert "max_tokens" not in provider.requests[1].body


def test_a_server_that_cuts_the_input_is_caught(provider):
    provider.play(say("a summary", usage={"prompt_tokens": 2050, "completion_tokens": 3}))
    result = ask(task="some words " * 3700, model="flash")
    assert result.failed
    assert "num_ctx" in result.text


def test_a_gateway_is_told_not_to_stream(provider):
    ask()
    assert provider.requests[0].body["stream"] is False


@pytest.mark.parametrize(
    "complaint",
    [
        "This model's maximum context length is 8192 tokens. However, you requested 8212 tokens.",
        "'max_tokens' is too large: 8192. This model's maximum context length is 8192 tokens and your request has 20.",
        "Requested tokens exceed the context window.",
    ],
)
def test_a_short_prompt_is_asked_again_with_less_room_in_an_unlisted_window(provider, complaint):
    provider.play(lambda request: refuse(400, complaint) if request.body["max_tokens"] > 8180 else "fine")
    assert ask().text == "fine\n\n[flash: chore]"
    assert len(provider.requests) == 2


def test_an_answer_that_is_only_in_the_reasoning_is_a_failure_that_says_so(provider):
    provider.play(say("", reasoning="Paris", usage={"prompt_tokens": 20, "completion_tokens": 2}))
    assert "text in its reasoning alone" in ask(model="flash").text
    assert len(provider.requests) == 1
