"""The tool loop, as `research` runs it."""

import pytest
from support.product import configure, eventually
from support.provider import refuse, use
from support.research import GOOD, research, use_tools
from support.shop import tool_results
from support.wire import ENDINGS, start_call

pytestmark = pytest.mark.usefixtures("sources")


def test_each_request_starts_with_the_one_before(provider):
    use_tools(provider, ("search", {"pattern": "def total"}), ("list_files", {}))
    first, second = (request.body for request in provider.requests)
    assert second["messages"][:2] == first["messages"]
    assert second["tools"] == first["tools"]


def test_tool_arguments_work_as_an_object_or_a_string(provider):
    turn = use(("read_file", '{"path": "src/cart.py", "end": "1"}'), ("read_file", ""))
    turn.body["choices"][0]["message"]["tool_calls"][1]["function"]["arguments"] = {"path": "src/cart.py", "end": 1}
    research(provider, turn, GOOD)
    assert tool_results(provider) == ["1: import math"] * 2


@pytest.mark.parametrize("arguments", ["", '{"path": "sr', "{}"])
def test_the_worker_hears_of_arguments_that_do_not_work(provider, arguments):
    assert use_tools(provider, ("read_file", arguments))[0].startswith("Error")


def test_reasoning_is_sent_back_to_the_provider_and_not_to_the_agent(provider):
    def strict(request):
        return GOOD if request.body["messages"][2].get("reasoning_content") == "musing" else refuse(400)

    text = research(provider, use(("list_files", {}), reasoning_content="musing"), strict)
    assert text.startswith("In src/cart.py:4")
    assert "musing" not in text
    assert len(provider.requests) == 2


@pytest.mark.parametrize(
    ("setting", "cap"),
    [
        ("research_turns = 2", "turn"),
        ("max_call_usd = 0.00001", "cost"),
        ("research_timeout = 0.001", "time"),
        ("", "repetition"),
    ],
)
def test_at_a_cap_the_worker_is_asked_for_what_it_has(provider, setting, cap):
    def tireless(request):
        return GOOD if request.body.get("tool_choice") == "none" else use(("list_files", {}))

    configure(setting)
    assert research(provider, tireless).startswith(f"PARTIAL stopped at the {cap} limit\nIn src/cart.py:4")


def test_research_goes_on_in_a_small_window(provider):
    provider.models = [{"id": "one", "max_input_tokens": 8192}]
    reads = [use(("read_file", {"path": "src/big.py", "start": start})) for start in range(1, 9)]
    assert research(provider, *reads, GOOD).startswith("In src/cart.py:4")
    assert max(len(request.text) for request in provider.requests) < 8192 * 2


def test_cancelling_stops_the_loop(provider):
    hung_up = []
    provider.play(lambda request: hung_up.append(request.hung_up()) or use(("list_files", {})))
    with start_call("research", question="Where?") as server:
        eventually(lambda: provider.requests)
        ENDINGS["cancel"](server)
        assert eventually(lambda: hung_up) == [True]
        server.stdin.close()
    assert len(provider.requests) == 1
