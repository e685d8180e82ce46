"""A model's reasoning is never part of its answer."""

import pytest
from support.chores import answer, ask
from support.product import ledger_rows
from support.provider import say


def test_reasoning_without_an_answer_fails(provider):
    provider.play(say("", reasoning_content="secret musing " * 99))
    result = ask(model="mimo")
    assert result.failed
    assert "musing" not in result.text


def test_reasoning_without_an_answer_is_paid_for(provider):
    provider.play(say("", reasoning_content="secret musing " * 99, headers={"x-litellm-response-cost": "2e-03"}))
    ask(model="mimo")
    assert ledger_rows()[0]["spent_usd"] == 0.002


@pytest.mark.parametrize(
    "content",
    [
        "<think>six, no</think>7",
        "\n<thinking>a</thinking>\n<think>b</think>\n\n7",
        "Let's add them. It's seven.</think>7",
        "hmm\n</think>\n\n7",
        "◁think▷hmm◁/think▷7",
        "</mm:think>7",
        "[THINK]hmm[/THINK]7",
        "<|channel|>analysis<|message|>hmm<|end|><|start|>assistant<|channel|>final<|message|>7",
        [{"type": "thinking", "text": "hmm"}, {"type": "text", "text": "7"}],
    ],
)
def test_reasoning_never_reaches_the_agent(provider, content):
    provider.play(say(content))
    assert answer(ask()) == "7"


def test_a_think_block_that_never_closes_is_no_answer(provider):
    provider.play("<think>still musing")
    result = ask()
    assert result.failed
    assert "musing" not in result.text


@pytest.mark.parametrize(
    "code", ['TAG = "<think>x</think>"', "rest = reply.split('</think>')[1]", 'END = "</think>"', "Cut at `</think>`."]
)
def test_an_answer_that_quotes_the_tag_stays_whole(provider, code):
    provider.play(code)
    assert answer(ask()) == code
