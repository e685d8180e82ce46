"""`/off`, as the mod asks for it."""

import json
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.hooks import TURNED_OFF, hook_command, mod_event, mod_reply
from support.product import eventually, ledger_rows, offhand
from support.provider import say, use
from support.sharing import shared_run
from support.shop import FIX, FIXED, edit, job_in, untouched, worker
from support.workers import define

from offhand.project import consent

TASK = "total() drops the first price"
CITED = "It is in cart.py:1 `def total(`.\nDONE"
PLAN_MODE = {"decision": "ask", "reason": "Cannot write to file while in plan mode."}
DENIED = {"decision": "deny", "rule": "mcp__offhand"}
SECRET = "ghp_" + "a1B2c3D4e5F6" * 3
TALK = [
    {"role": "user", "content": f"Never use tabs. My token is {SECRET}"},
    {"role": "assistant", "content": "Understood."},
    {"role": "user", "content": "Now mend the total."},
]


@pytest.fixture(autouse=True)
def with_check(shop):
    grant()


def grant(**changed):
    consent.record(Path.cwd(), consent.Grant(hosted=True, run=True, check=FIXED).but(**changed))


def off(words, messages=(), **facts):
    return mod_reply(mod_event("off", words=words, messages=messages, **facts))["text"]


@shared_run
def fixed(provider):
    """A fix lands, is followed up, and is taken back."""
    provider.play(worker(FIX))
    seen = SimpleNamespace(reply=off(TASK, TALK), sent=provider.requests[0].text, rows=ledger_rows())
    seen.job = job_in(seen.reply)
    provider.play(worker(edit("cart.py", "def count", "def size")))
    seen.followed = off(f"{seen.job} Rename count")
    seen.follow_up = provider.requests[0].text
    seen.undone = off("undo")
    seen.untouched = untouched()
    return seen


def test_a_change_is_proved_by_the_projects_check_and_lands(fixed):
    assert "OK, landed uncommitted: cart.py +1 -1" in fixed.reply
    assert f"`{FIXED}` passes" in fixed.reply


def test_the_reply_repeats_the_task(fixed):
    assert fixed.reply.startswith(f"/off {TASK}")


def test_the_reply_says_how_to_follow_up_and_undo(fixed):
    assert f"`/off {fixed.job} TEXT`" in fixed.reply
    assert f"`/off undo {fixed.job}`" in fixed.reply


def test_it_is_in_the_ledger_as_its_own_kind(fixed):
    assert [(row["kind"], row["job"]) for row in fixed.rows] == [("off", fixed.job)]


def test_without_the_grant_no_conversation_is_sent(fixed):
    assert "tabs" not in fixed.sent


def test_a_follow_up_goes_on_with_the_job(fixed):
    assert TASK in fixed.follow_up
    assert "landed uncommitted" in fixed.followed
    assert job_in(fixed.followed) == fixed.job


def test_undo_takes_back_the_job_with_its_follow_up(fixed):
    assert "is taken back" in fixed.undone
    assert fixed.untouched


def test_a_blocked_patch_is_accepted_as_the_reply_says(provider):
    provider.play(worker(FIX, edit("tests/test_cart.py", "total([]) == 0", "total([4]) == 4")))
    blocked = off(TASK)
    assert f"`/off accept {job_in(blocked)}`" in blocked
    assert untouched()
    assert "landed uncommitted" in off("accept")


@pytest.mark.parametrize("task", ["undo the rename", "accept negative prices"])
def test_a_task_may_start_with_undo_or_accept(provider, task):
    provider.play(worker(FIX))
    assert "landed uncommitted" in off(task)


@pytest.mark.parametrize("words", ["undo 0123abcd", "accept 0123abcd", "0123abcd Go on", "undo", "accept"])
def test_a_job_that_is_not_there_is_an_error_and_no_task(provider, words):
    assert "FAIL" in off(words)
    assert provider.requests == []


def test_an_answer_in_place_of_a_change_is_the_reply_with_its_source(provider):
    provider.play(CITED)
    reply = off("Where is the total?")
    assert "OK no file was changed\nIt is in cart.py:1 `def total(prices):`" in reply
    assert len(provider.requests) == 1


def test_an_answer_that_cites_a_file_needs_no_ending(provider):
    provider.play("It is in cart.py:1 `def total(`.")
    assert "def total(prices):" in off("Where is the total?")
    assert len(provider.requests) == 1


def test_an_answer_is_not_lost_when_the_worker_is_asked_to_say_that_it_is_done(provider):
    provider.play("It is in line 1 of cart.py, `def total(`.", "DONE: see above.")
    assert "def total(prices):" in off("Where is the total?")


def test_a_pause_is_not_taken_for_an_answer(provider):
    provider.play("Let me look.", use(FIX), "I changed cart.py:2. Now the tests.", "DONE")
    assert "OK, landed" in off(TASK)
    assert len(provider.requests) == 4


def test_a_worker_that_gives_up_without_a_change_gets_no_ok(provider):
    provider.play("UNDONE: I could not find it.")
    assert "```\nFAIL" in off(TASK)


@pytest.mark.parametrize("answer", ["It is in cart.py:2 `def ring(`.\nDONE", "DONE: I fixed it."])
def test_an_answer_that_the_files_do_not_back_is_unverified(provider, answer):
    provider.play(answer)
    assert "OK unverified no file was changed" in off(TASK)


def test_a_fence_in_an_answer_does_not_end_the_replys_own(provider):
    provider.play(f"```\ndef total(prices):\n```\n{CITED}")
    lines = off("Where is the total?").splitlines()
    assert lines[1] == lines[-1] == "````"


@pytest.mark.parametrize(
    ("changed", "facts", "remedy"),
    [
        ({"run": False}, {}, "offhand allow --run --check CMD"),
        ({"check": ""}, {}, "offhand allow --run --check CMD"),
        ({}, {"write": PLAN_MODE}, "leave plan mode"),
        ({}, {"implement": DENIED}, "rule that denies `implement`"),
    ],
)
def test_where_it_may_not_change_files_it_reads_and_says_what_would_let_it(provider, changed, facts, remedy):
    grant(**changed)
    provider.play(use(FIX), CITED)
    reply = off(TASK, **facts)
    assert "def total(prices):" in reply
    assert remedy in reply
    assert untouched()


@pytest.mark.parametrize("words", ["undo", "accept 0123abcd", "0123abcd Go on"])
def test_in_plan_mode_no_earlier_job_changes_a_file(words):
    assert "To go on, leave plan mode" in off(words, write=PLAN_MODE)


@pytest.mark.parametrize("facts", [{"server": TURNED_OFF}, {"research": DENIED, "implement": DENIED}])
def test_nothing_is_sent_once_offhand_is_turned_off_or_denied(provider, facts):
    assert "nothing was done" in off(TASK, **facts)
    assert provider.requests == []


def test_nothing_is_sent_from_a_project_that_is_not_allowed(provider, project):
    consent.record(project, None)
    assert "CONSENT needed" in off(TASK)
    assert provider.requests == []


def test_no_program_works_or_reviews_since_it_may_be_the_premium_agent(provider):
    define({"chain": ["mine"], "reviewers": ["mine"]}, mine={"command": ["false"]})
    provider.play(worker(FIX))
    reply = off(TASK)
    assert "OK unverified, landed" in reply
    assert "not reviewed by mine" in reply


def test_alone_and_without_the_grant_it_says_what_it_needs(provider):
    assert "offhand allow --conversations" in off("", TALK)
    assert provider.requests == []


@shared_run
def carried_on(provider):
    grant(conversations=True)
    provider.play("The user is mending a cart.", worker(FIX))
    return SimpleNamespace(reply=off("", TALK), sent=[request.text for request in provider.requests])


def test_alone_it_carries_on_with_the_last_request(carried_on):
    assert "The task: Carry on with this request: Now mend the total." in carried_on.sent[1]
    assert "Now mend the total." in carried_on.reply
    assert "landed uncommitted" in carried_on.reply


def test_the_worker_gets_the_note(carried_on):
    assert "Never use tabs." in carried_on.sent[1]
    assert "The user is mending a cart." in carried_on.sent[1]


def test_a_secret_of_the_conversation_reaches_neither_the_notes_writer_nor_the_worker(carried_on):
    assert SECRET not in "".join(carried_on.sent)


def test_a_task_goes_on_without_a_note_that_failed_and_says_so(provider):
    grant(conversations=True)
    provider.play(lambda request: worker(FIX)(request) if request.body.get("tools") else say(""))
    reply = off(TASK, TALK)
    assert "landed uncommitted" in reply
    assert "It had no note of the conversation" in reply


@pytest.mark.parametrize("ending", ["interrupted", "client killed"])
def test_a_job_whose_client_leaves_it_stops_and_keeps_its_patch(provider, ending):
    provider.play(use(FIX), lambda request: request.hung_up() and None)
    with subprocess.Popen(hook_command("mod"), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as hook:
        hook.stdin.write(json.dumps(mod_event("off", words=TASK, messages=[])))
        hook.stdin.close()
        eventually(lambda: len(provider.requests) == 2)
        if ending == "interrupted":
            hook.terminate()
        else:
            hook.stdout.close()
        hook.wait(10)
    assert untouched()
    assert "STOPPED, patch kept" in offhand("jobs").stdout


def at_the_limit(error="rate_limit", **facts):
    limits = [
        {"kind": "five_hour", "percentUsed": 100, "resetsAt": "2027-01-04T15:00:00.000Z"},
        {"kind": "seven_day", "percentUsed": 40, "resetsAt": "2027-01-09T09:00:00.000Z"},
    ]
    return mod_reply(mod_event("refused", error=error, **{"limits": limits} | facts)).get("line", "")


def test_the_line_at_the_limit_gives_the_spent_windows_end_in_local_time(monkeypatch):
    monkeypatch.setenv("TZ", "CET-1")
    assert at_the_limit() == "Claude is at its limit until Mon 16:00. /off TASK still works, on cheap models."


def test_the_line_at_the_limit_makes_up_no_time():
    assert at_the_limit(limits=[]).startswith("Claude is at its limit. /off")


def test_there_is_no_line_for_another_error_or_where_off_would_not_work(project):
    assert at_the_limit("server_error") == ""
    assert at_the_limit(server=TURNED_OFF) == ""
    consent.record(project, None)
    assert at_the_limit() == ""
