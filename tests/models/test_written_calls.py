"""A tool call that comes as text is run, or is a failure. It is never the answer."""

import pytest
from support.chores import answer, ask
from support.product import call, write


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
    ],
)
def test_a_call_in_a_known_markup_is_run(provider, cart, text):
    provider.play(text, "cart.py:1 `def total`")
    call("research", question="Where?")
    assert "def total(prices):" in provider.requests[1].last


@pytest.mark.parametrize("text", ['<tool_call>{"name": "search", "argu', "<|tool_calls_section_begin|>search"])
def test_a_call_that_cannot_be_read_is_a_failure(provider, cart, text):
    provider.play(text)
    result = call("research", question="Where?")
    assert result.failed
    assert "tool call as text" in result.text


def test_an_answer_may_quote_such_markup(provider, cart):
    provider.play("cart.py:1 `def total` would be sent in a `<tool_call>`:\n```\n<tool_call>\n```")
    assert "tool call as text" not in call("research", question="Where?").text


def test_a_call_in_place_of_a_plain_answer_goes_to_the_next_model(provider):
    provider.play('<tool-call>{"name": "summarise"}</tool-call>', "fine")
    assert answer(ask()) == "fine"
