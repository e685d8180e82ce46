"""Each request of Codex's counts once, and its commands are told apart."""

import json
from pathlib import Path

import pytest
from support.product import offhand
from support.transcripts import bill, stamp, write_rows


def row(kind, **payload):
    return {"timestamp": stamp(1_790_000_000), "type": kind, "payload": payload}


def opening(name):
    return [row("session_meta", id=name), row("turn_context", model="gpt-5.5", turn_id=f"{name}-1")]


def request(total, size, cached):
    last = {"input_tokens": size, "cached_input_tokens": cached, "output_tokens": 10}
    info = {"total_token_usage": {"input_tokens": total}, "last_token_usage": last}
    return row("event_msg", type="token_count", info=info)


def save(name, *rows, folder="sessions/2026/09/21"):
    write_rows(Path.home() / ".codex" / folder / f"rollout-{name}.jsonl", rows)


def test_cached_tokens_are_not_also_input():
    save("a", *opening("a"), request(1000, 1000, 400))
    assert bill()["tokens"] == {"input": 600, "cache_write": 0, "cache_read": 400, "output": 10}


def test_an_event_that_repeats_or_is_empty_is_no_request():
    empty = row("event_msg", type="token_count", info=None)
    save("a", *opening("a"), empty, request(1000, 1000, 0), request(1000, 1000, 0))
    assert bill()["requests"] == 1


def test_two_conversations_that_use_the_same_amounts_both_count():
    save("a", *opening("a"), request(1000, 1000, 0))
    save("b", *opening("b"), request(1000, 1000, 0), folder="archived_sessions")
    assert bill()["requests"] == 2


def test_a_subagent_is_not_billed_for_the_events_that_it_copied():
    parent = [*opening("a"), request(1000, 1000, 0)]
    save("a", *parent)
    start = row("session_meta", id="b", source={"subagent": {"thread_spawn": {}}})
    save("b", start, *parent, row("turn_context", turn_id="b-1"), request(3000, 2000, 0))
    assert bill()["by_cause"]["subagents"] == pytest.approx((2000 * 5 + 10 * 30) / 1e6)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ({"name": "exec_command", "arguments": json.dumps({"cmd": "sed -n 1,200p a.py"})}, "reads"),
        ({"name": "shell", "arguments": json.dumps({"command": ["bash", "-lc", "rg x"]})}, "searches"),
        ({"name": "exec", "input": 'text(await tools.exec_command({cmd: "rg \\"x\\" src"}))'}, "searches"),
        ({"name": "exec", "input": 'await tools.apply_patch("...")'}, "edits"),
        ({"name": "exec_command", "arguments": json.dumps({"cmd": "go test ./..."})}, "shell_output"),
        ({"name": "delegate", "namespace": "mcp__offhand", "arguments": "{}"}, "offhand"),
    ],
)
def test_a_result_is_charged_to_what_was_run(call, cause):
    asked = row("response_item", type="function_call", call_id="1", **call)
    result = row("response_item", type="function_call_output", call_id="1", output="word" * 10_000)
    save("a", *opening("a"), asked, request(100, 100, 0), result, request(10_210, 10_110, 100))
    assert bill()["by_cause"][cause] == pytest.approx(10_000 * 5 / 1e6, rel=0.02)


def test_a_long_context_is_advised_codexs_own_setting_and_none_of_the_mods():
    sizes = [20_000, *[200_000] * 50]
    save("a", *opening("a"), *(request(total, size, size) for total, size in enumerate(sizes, 1)))
    assert list(bill()["estimated_savings_usd"]) == ["codex_context"]
    assert "model_auto_compact_token_limit = 134000" in offhand("usage").stdout
