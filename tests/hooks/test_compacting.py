"""What the mod is told about compacting: when, with which note, and with which line."""

import time

import pytest
from support.hooks import TURNED_OFF, UNANSWERED, event, mod_event, mod_reply
from support.product import configure, ledger_rows
from support.provider import say

from offhand.project import consent

CATEGORIES = [
    {"id": "system_tools", "kind": "used", "tokens": 31_000},
    {"id": "mcp_tools_deferred", "kind": "deferred", "tokens": 9000},
    {"id": "messages", "kind": "used", "tokens": 110_000},
    {"id": "free_space", "kind": "free", "tokens": 50_000},
]


@pytest.fixture(autouse=True)
def granted(project, provider):
    consent.record(project, consent.Grant(hosted=True, conversations=True))
    provider.play("The cheap summary.")


def compact(trigger="manual", **facts):
    messages = [{"role": "user", "content": "Never use tabs."}]
    context = {"breakdown": {"totalTokens": 141_000, "categories": CATEGORIES}}
    given = mod_event("compact", trigger=trigger, messages=messages, context=context, moved_window=False, **facts)
    return mod_reply(given)


def test_the_note_comes_with_one_line_for_the_person():
    reply = compact()
    assert "The cheap summary." in reply["note"]
    assert "/talk.jsonl" in reply["note"]
    assert reply["line"] == "141k → 31k tokens, no quota used"
    assert [row["kind"] for row in ledger_rows()] == ["compact"]


def test_the_instructions_of_compact_reach_the_cheap_model(provider):
    compact(instructions="Keep the API's design.")
    assert "Keep the API's design." in provider.requests[0].text


def test_a_failed_note_leaves_the_summary_to_the_client_and_says_so(provider):
    provider.play(say(""))
    reply = compact()
    assert "note" not in reply
    assert reply["line"].startswith("no cheap note, so Claude writes the summary.")


def test_the_client_makes_no_summary_ahead_of_time(provider):
    assert "skip" in compact("precompute")
    assert provider.requests == []


@pytest.mark.parametrize("trigger", ["manual", "precompute"])
def test_without_the_grant_the_client_is_left_alone(provider, project, trigger):
    consent.record(project, consent.Grant(hosted=True, run=True))
    assert compact(trigger) == {}
    assert provider.requests == []


@pytest.mark.parametrize("facts", [{"server": TURNED_OFF}, {"research": {"decision": "ask", "rule": "mcp__offhand"}}])
def test_nothing_is_sent_once_offhand_is_turned_off_or_must_ask(provider, facts):
    assert compact(**facts) == {}
    assert provider.requests == []


def test_the_grant_is_enough_where_the_client_has_no_rule():
    assert "note" in compact(research=UNANSWERED)


def test_by_default_nothing_compacts_sooner():
    assert mod_reply(event(event="start")) == {"notes": True, "sooner": False}
    assert mod_reply(mod_event("threshold", window=1_000_000)) == {}


@pytest.mark.parametrize(("window", "moved"), [(1_000_000, 167_000), (150_000, None)])
def test_the_threshold_only_ever_lowers_the_clients_window(window, moved):
    configure("compact_at_tokens = 134000\n")
    assert mod_reply(mod_event("threshold", window=window)).get("window") == moved


def test_the_idle_timer_waits_for_the_cache_to_run_out():
    configure("compact_when_idle = true\n")
    reply = mod_reply(mod_event("measure", tokens=141_000, expires=(time.time() + 7200) * 1000))
    assert reply["seconds"] == pytest.approx(7200, abs=60)


def test_a_conversation_that_is_resumed_after_a_long_pause_is_due_at_once():
    configure("compact_when_idle = true\n")
    assert mod_reply(mod_event("measure", tokens=141_000, idle=5000)) == {"seconds": 0}
