"""What could have been saved."""

import json

import pytest
from support.transcripts import Transcript, bill


def estimates(transcript):
    transcript.save()
    return bill()["estimated_savings_usd"]


def fix_loop(transcript, rounds, between="Read"):
    for _ in range(rounds):
        transcript.use("Edit", output=200).use(between, command="git commit").use("Bash", "FAILED", command="pytest")
    return transcript


def test_a_run_of_reading_could_go_to_research():
    transcript = Transcript()
    for _ in range(6):
        transcript.read(3000)
    assert list(estimates(transcript.say(20))) == ["exploring"]


def test_two_reads_are_no_run():
    assert estimates(Transcript().read(3000).read(3000).say(20)) == {}


def test_reads_for_different_prompts_are_no_run():
    assert estimates(Transcript().read(3000).read(3000).prompt().read(3000).read(3000).say(20)) == {}


def test_an_explore_subagent_could_go_to_research():
    path = Transcript(size=10_000).say().save("conversation/subagents/agent-a1")
    path.with_suffix(".meta.json").write_text(json.dumps({"agentType": "Explore"}))
    assert estimates(Transcript().say()) == {"exploring": pytest.approx(0.75 * 10_000 * 5 / 1e6)}


def test_a_fix_loop_could_go_to_implement():
    assert list(estimates(fix_loop(Transcript(size=90_000), 6))) == ["fix_loops"]


def test_edits_and_checks_with_other_work_between_them_are_no_loop():
    assert estimates(fix_loop(Transcript(size=90_000), 6, between="Bash")) == {}


def test_a_long_context_could_be_compacted():
    saving = (140_000 * (4.8 + 100 * 0.2) - 200_000 * 0.2 - 5000 * 20) / 1e6
    transcript = Transcript().read(170_000).say(100)
    assert estimates(transcript)["long_context"] == pytest.approx(saving, rel=0.3)


def test_compacting_just_before_the_end_saves_nothing():
    assert estimates(Transcript().read(140_000).say()) == {}


def test_a_long_pause_could_start_from_a_summary():
    saving = (90_000 * 5 - 150_000 * 0.2 - 5000 * 20) / 1e6
    transcript = Transcript().read(120_000).say().pause(4000).say()
    assert estimates(transcript) == {"long_pauses": pytest.approx(saving, rel=0.01)}


def test_offhand_takes_no_credit_for_what_needs_no_cheap_model():
    Transcript().read(170_000).say(100).save()
    assert bill()["estimated_offhand_net_usd"] < 0
