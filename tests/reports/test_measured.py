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


@pytest.mark.parametrize(
    ("answer", "gains"),
    [
        ("hook error: offhand: In a.py", True),
        ("[Subagent hand-back]".ljust(510) + "\n  offhand: In a.py", True),
        ("In a.py", False),
    ],
    ids=["the hook of 0.2.0", "the mod", "Explore itself"],
)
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


def after_off(**fields):
    transcript = Transcript(size=10**6).read(1000, "b.py").say().off("OK, landed cart.py".ljust(400))
    write_ledger(row(ts=transcript.called, kind="off", seconds=700, **fields))
    return transcript


def test_off_spares_the_workers_turns_and_the_closing_reply():
    totals = figures(after_off(turns=10, written_tok=1000), "off")
    assert totals["avoided_usd"] == pytest.approx(11 * 10**6 * 0.2 / 1e6, rel=0.03)


def test_an_off_that_only_answered_is_credited_as_research():
    totals = figures(after_off(turns=30, read_tok=1000), "off")
    assert totals["avoided_usd"] == pytest.approx(5 * 10**6 * 0.2 / 1e6, rel=0.03)


def test_off_is_charged_its_reply_and_no_turn():
    assert figures(after_off(ok=False).say(), "off")["net_saved_usd"] == usd(-100 * 5)


def noted(pause=0, **fields):
    transcript = Transcript().read(101_000).say()
    if pause:
        transcript.pause(pause)
    transcript.note(31_000)
    write_ledger(row(ts=transcript.called, kind="compact", seconds=40, written_tok=800, **fields))
    return transcript


def test_a_note_in_place_of_a_compaction_earns_only_the_summarys_request():
    net = 131_000 * 0.2 + 800 * 20 - 200 * (5 + 30 * 0.2)
    assert figures(noted().say(30), "compact")["net_saved_usd"] == pytest.approx(net / 1e6, rel=0.03)


def test_a_note_in_a_pause_earns_what_it_dropped():
    totals = figures(noted(pause=4000, sooner=True).say(11), "compact")
    assert totals["net_saved_usd"] == usd(100_000 * (5 + 10 * 0.2))


def test_a_sooner_note_on_a_warm_cache_earns_only_cache_reads():
    assert figures(noted(sooner=True).say(11), "compact")["avoided_usd"] == usd(101_000 * 11 * 0.2)


def test_a_sooner_note_earns_nothing_past_the_next_compaction():
    totals = figures(noted(sooner=True).say().compact(30_000).say(50), "compact")
    assert totals["avoided_usd"] == usd(101_000 * 0.2)


def test_a_sooner_note_that_nobody_came_back_to_is_a_loss():
    assert figures(noted(pause=4000, sooner=True, spent_usd=0.02), "compact")["net_saved_usd"] == -0.02


def test_reading_again_what_a_note_dropped_is_charged():
    totals = figures(noted(sooner=True).read(20_000).say(), "compact")
    assert totals["overhead_usd"] > 20_000 * 5 / 1e6


def test_an_answered_explore_earns_nothing_if_the_real_one_follows():
    transcript = Transcript().reminder().use("Agent", "offhand: In a.py", subagent_type="Explore")
    write_ledger(row(ts=transcript.called, kind="explore", turns=10, read_tok=30_000))
    assert figures(transcript.use("Agent", "In a.py", subagent_type="Explore"), "explore")["avoided_usd"] == 0
