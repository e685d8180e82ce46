"""What could have been saved."""

import json

import pytest
from support.transcripts import Transcript, bill


def estimates(transcript):
    """The rows of advice but /off's, which nearly every short transcript has."""
    transcript.save()
    return {habit: usd for habit, usd in bill()["estimated_savings_usd"].items() if habit != "small_tasks"}


def grown(tokens):
    return Transcript().use("WebFetch", "word" * (tokens - 30_000))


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
    assert list(estimates(fix_loop(Transcript(size=50_000), 6))) == ["fix_loops"]


def test_edits_and_checks_with_other_work_between_them_are_no_loop():
    assert estimates(fix_loop(Transcript(size=50_000), 6, between="Bash")) == {}


def test_a_small_task_could_go_to_off():
    Transcript().say().prompt().use("Edit").say().save()
    assert bill()["estimated_savings_usd"]["small_tasks"] == pytest.approx(0.7 / 3 * 2 * 30_000 * 0.2 / 1e6, rel=0.5)


def test_a_task_that_needs_other_tools_could_not_go_to_off():
    Transcript(size=10**5).use("Edit").use("Bash", command="git push").say().save()
    assert "small_tasks" not in bill()["estimated_savings_usd"]


def test_a_long_context_could_be_compacted():
    saving = (146_000 * 100 * 0.2 - 24_000 * 4.8 - 3 * 54_000 * 0.2 - 200_000 * 0.5 - 5000 * 1.5) / 1e6
    assert estimates(grown(200_000).say(100))["long_context"] == pytest.approx(saving, rel=0.05)


def test_a_context_that_the_client_compacts_by_itself_is_no_reason_for_a_setting():
    assert estimates(grown(400_000).say(100)) == {}


def test_compacting_just_before_the_end_saves_nothing():
    assert estimates(grown(170_000).say()) == {}


def test_a_long_pause_could_start_from_a_note():
    saving = (76_000 * 5 - 3 * 54_000 * 0.2 - 130_000 * 0.5 - 5000 * 1.5) / 1e6
    assert estimates(grown(130_000).say().pause(4000).say()) == {"long_pauses": pytest.approx(saving, rel=0.01)}


def test_the_notes_that_nobody_came_back_to_count_against_the_setting():
    for name in "abcd":
        grown(130_000).say().save(name)
    assert estimates(grown(130_000).say().pause(4000).say()) == {}


def test_what_a_tool_kept_out_of_the_context_is_not_saved_again_by_a_note():
    def pause_after(tool):
        transcript = Transcript()
        for _ in range(10):
            transcript.use(tool, "word" * 10_000)
        return estimates(transcript.say().pause(4000).say())["long_pauses"]

    assert pause_after("Read") < 0.8 * pause_after("WebFetch")


def test_the_net_by_default_leaves_out_what_needs_a_yes():
    grown(200_000).say(100).save()
    assert bill()["estimated_offhand_net_usd"] < 0
