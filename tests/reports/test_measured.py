"""A call that a transcript shows is valued in that conversation."""

import shutil

import pytest
from support.ledgers import row, summary, write_ledger
from support.product import call
from support.transcripts import OPUS, Transcript

DELEGATE = "mcp__offhand__delegate"
REPLY = "OK wrote de.json".ljust(400)


def delegated(transcript=None, tool=DELEGATE, **fields):
    """A conversation up to the reply to a call, whose row is in the ledger."""
    transcript = transcript or Transcript(size=90_000)
    transcript.read(1000, "other.py").use(tool, REPLY, files=["en.json"])
    write_ledger(row(ts=transcript.called, **{"read_tok": 5000, "written_tok": 5000} | fields))
    return transcript


def figures(transcript, kind="write"):
    transcript.save()
    return summary()["kinds"][kind]


def usd(per_million):
    return pytest.approx(per_million / 1e6, rel=0.01)


def test_text_kept_out_is_credited_for_every_later_request():
    avoided = 91_000 * 0.2 + 5000 * 20 + 10_000 * (5 + 30 * 0.2)
    assert figures(delegated().say(31))["avoided_usd"] == usd(avoided)


def test_the_agents_own_model_gives_the_price():
    delegated(Transcript(model=OPUS, started=1_790_000_000)).say().save("dear")
    delegated(Transcript(model="claude-sonnet-5-6")).say().save("cheap")
    dear, cheap = summary()["days"].values()
    assert cheap["avoided_usd"] == pytest.approx(dear["avoided_usd"] / 2)


def test_the_round_trip_and_the_reply_are_charged():
    assert figures(delegated().say())["overhead_usd"] == usd(91_000 * 0.2 + 100 * 5 + 10 * 25)


def test_turns_are_credited_at_the_conversations_size():
    transcript = delegated(Transcript(size=10**6), kind="implement", turns=10, read_tok=0, written_tok=1000)
    assert figures(transcript, "implement")["avoided_usd"] == pytest.approx(10 * 10**6 * 0.2 / 1e6, rel=0.03)


def test_a_worker_that_wanders_earns_no_more_than_an_agent_usually_needs():
    transcript = delegated(Transcript(size=10**6), kind="implement", turns=40, read_tok=0, written_tok=20)
    assert figures(transcript, "implement")["avoided_usd"] == pytest.approx(3 * 10**6 * 0.2 / 1e6, rel=0.03)


def test_a_failed_call_is_a_loss():
    assert figures(delegated(ok=False, read_tok=0, written_tok=0).say())["net_saved_usd"] < 0


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Read", {"file_path": "/project/de.json"}),
        ("Bash", {"command": "cat de.json"}),
        ("Bash", {"command": "git diff"}),
    ],
)
def test_reading_the_work_back_is_charged(tool, arguments):
    transcript = delegated().use(tool, "word" * 4000, **arguments).say()
    assert figures(transcript)["overhead_usd"] == pytest.approx((2 * 91_000 * 0.2 + 4100 * 5) / 1e6, rel=0.02)


def test_reading_another_file_is_not_charged():
    assert figures(delegated().read(4000, "else.py").say())["overhead_usd"] < 0.02


def test_a_file_that_the_agent_had_read_already_is_charged():
    transcript = delegated(Transcript(size=86_000).read(4000, "en.json")).say()
    assert figures(transcript)["overhead_usd"] == pytest.approx((91_000 * 0.2 + 4100 * 5) / 1e6, rel=0.02)


def test_a_cache_that_ran_out_during_the_call_is_charged():
    transcript = Transcript(size=90_000).use(DELEGATE, seconds=400)
    write_ledger(row(ts=transcript.called))
    assert figures(transcript.pause(0).say())["overhead_usd"] == usd(90_000 * 5)


def test_the_tool_list_reminders_and_polls_are_charged():
    transcript = delegated().use("mcp__offhand__implement", job="1").say().prompt().reminder().say()
    assert figures(transcript, "upkeep")["overhead_usd"] == usd(900 * (5 + 4 * 0.2) + 50 * 5 + 91_100 * 0.2 + 170)


@pytest.mark.parametrize(("answer", "gains"), [("hook error: offhand: In a.py", True), ("In a.py", False)])
def test_an_explore_is_credited_only_if_offhand_answered_it(answer, gains):
    transcript = Transcript().reminder().use("Agent", answer, subagent_type="Explore")
    write_ledger(row(ts=transcript.called, kind="research", turns=10, read_tok=30_000))
    assert (figures(transcript.say(), "research")["net_saved_usd"] > 0.2) is gains


def test_the_net_is_given_as_a_share_of_the_bill():
    delegated().say().save()
    measured = summary()["measured"]
    alone = measured["bill_usd"] + measured["net_saved_usd"]
    assert measured["share"] == pytest.approx(measured["net_saved_usd"] / alone, abs=0.001)
    assert f"or {measured['share']:.0%} of the" in call("savings").text


def test_a_call_at_another_time_keeps_the_defaults():
    transcript = delegated()
    write_ledger(row(ts=transcript.called + 60))
    transcript.save()
    assert summary()["measured"]["calls"] == 1


def test_another_persons_ledger_is_not_matched_with_these_transcripts(home):
    delegated().save()
    theirs = shutil.copy(home / ".local/state/offhand/usage.jsonl", home / "theirs.jsonl")
    assert summary(theirs)["net_saved_usd"] == 0.75


def test_a_call_keeps_its_value_when_the_transcript_is_deleted():
    path = delegated().say().save()
    before = summary()
    path.unlink()
    assert summary() == before


def test_a_transcript_that_moves_counts_once():
    path = delegated().say().save()
    before = summary()
    path.rename(path.with_stem("moved"))
    assert summary() == before
