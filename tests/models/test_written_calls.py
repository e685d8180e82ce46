"""A tool call that comes as text is run, or sent back. It is never the answer."""

import pytest
from support.chores import answer, ask
from support.product import call, configure, write

from offhand.models import model_client


@pytest.fixture
def cart(provider, project):
    provider.models = ["one-model"]
    write({"cart.py": "def total(prices):\n    return sum(prices)\n"})


@pytest.mark.parametrize(
    "text",
    [
        '<tool_call>\n{"name": "search", "arguments": {"pattern": "total"}}\n</tool_call>',
        "Let me look.\n<function=search>\n<parameter=pattern>\ntotal\n</parameter>\n</function>\n</tool_call>",
        '<minimax:tool_call><invoke name="search"><parameter name="pattern">total</parameter></invoke>',
        '<｜DSML｜invoke name="search"><｜DSML｜parameter name="pattern" string="true">total</｜DSML｜parameter>'
        "</｜DSML｜invoke>",
        "<tool_call>search<arg_key>pattern</arg_key><arg_value>total</arg_value></tool_call>",
        '<｜｜DSML｜｜tool_calls> <｜｜DSML｜｜invoke name="search"><｜｜DSML｜｜parameter name="pattern">total'
        "</｜｜DSML｜｜parameter></｜｜DSML｜｜invoke>",
        '{"name": "search", "parameters": {"pattern": "total"}}',
        '```json\n{"name": "search", "arguments": {"pattern": "total"}}\n```',
    ],
)
def test_a_call_in_a_known_markup_is_run(provider, cart, text):
    provider.play(text, "cart.py:1 `def total`")
    call("research", question="Where?")
    assert "def total(prices):" in provider.requests[1].last


@pytest.mark.parametrize(
    "text",
    [
        '<tool_call>{"name": "search", "argu',
        "<|tool_calls_section_begin|><|tool_call_begin|>functions.search:0<|tool_call_argument_begin|>{}",
        '<|open|>tools<|sep|><|open|>call tool="search" index="1"<|sep|>',
        '<|channel|>commentary to=functions.search <|constrain|>json<|message|>{"pattern": "total"}',
        '[TOOL_CALLS]search[ARGS]{"pattern": "total"}',
        '[search(pattern="total")]',
        "call:search{pattern:total}",
        ']<]minimax[>[<invoke name="list_files">]<]minimax[>[<glob>*.py]<]minimax[>[</glob>]<]minimax[>[</invoke>',
        '<tool_call>{"name": "list_files", "args": {"glob": "*.py"}}</tool_call>',
        '我先查一下。<|open|>call tool="search"<|sep|>',
        "I will look.\n<search>\n<pattern>total</pattern>\n</search>",
        "Let me look.\n\n<｜DSML｜function_calls",
    ],
)
def test_a_call_that_cannot_be_read_is_sent_back(provider, cart, text):
    provider.play(text, "cart.py:1 `def total`")
    call("research", question="Where?")
    assert "Call again" in provider.requests[1].last


def test_markup_is_no_answer_when_the_turns_have_run_out(provider, cart, monkeypatch):
    monkeypatch.setattr(model_client, "RESEND_PAUSES", [0])
    configure("research_turns = 1")
    provider.play('[search(pattern="total")]')
    assert "tool call as text" in call("research", question="Where?").text


@pytest.mark.parametrize(
    "quote", ["in a `<tool_call>`:\n```\n<tool_call>\n```", "in a <tool_call> tag", 'as `tools: {"search": total}`']
)
def test_an_answer_may_quote_such_markup(provider, cart, quote):
    provider.play(f"cart.py:1 `def total` would be sent {quote}")
    call("research", question="Where?")
    assert "Call again" not in provider.requests[-1].text


@pytest.mark.parametrize("before", ["", "I will read it first.\n"])
def test_a_call_in_place_of_a_plain_answer_goes_to_the_next_model(provider, before):
    provider.play(before + '<tool-call>{"name": "summarise"}</tool-call>', "fine")
    assert answer(ask()) == "fine"


def test_a_task_may_ask_for_such_markup(provider):
    provider.play('<tool_call>{"name": "add"}</tool_call>')
    assert answer(ask(task="Write a sample of a Hermes tool call")).startswith("<tool_call>")
