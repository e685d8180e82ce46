"""The bill by cause, day and model."""

import random
import time

import pytest
from support.product import configure
from support.transcripts import Transcript, bill


def usd(per_million):
    return pytest.approx(per_million / 1e6, rel=0.01)


def test_a_read_is_charged_when_it_enters_and_in_every_later_request():
    Transcript().read(10_000).say(21).save()
    assert bill()["by_cause"]["reads"] == usd(10_000 * (5 + 20 * 0.2))


def test_the_fixed_prompt_is_charged_in_every_request():
    Transcript().read(10_000).say(21).save()
    assert bill()["by_cause"]["fixed_prompt"] == usd(30_000 * (5 + 21 * 0.2))


def test_a_compaction_ends_the_carry():
    Transcript().read(10_000).say().compact(32_000).say(20).save()
    assert bill()["by_cause"]["reads"] == usd(10_000 * 5)


def test_a_compactions_own_request_is_estimated_beside_the_bill():
    Transcript(size=100_000).say().compact(32_000).say().save()
    assert bill()["estimated_unlogged_usd"] == usd(100_000 * 0.2 + 5000 * 20)


def test_a_note_has_no_request_to_estimate():
    Transcript().read(50_000).say().note(31_000).say().save()
    assert bill()["estimated_unlogged_usd"] == 0


def test_writing_the_cache_again_is_a_miss():
    Transcript().say().pause(4000).say().save()
    assert bill()["by_cause"]["cache_misses"] == usd(30_000 * (5 - 0.2))


def test_output_that_the_text_does_not_explain_is_thinking_and_is_carried():
    Transcript().reply({"type": "thinking", "thinking": ""}, 1000).say(2).save()
    assert bill()["by_cause"]["thinking"] == usd(1000 * (20 + 5 + 0.2))


def test_offhand_is_charged_for_its_tool_list_and_reminders():
    Transcript().read(1000).say().prompt().reminder().say().save()
    assert bill()["by_cause"]["offhand"] == usd(900 * (5 + 2 * 0.2) + 49 * 5)


@pytest.mark.parametrize("seed", range(5))
def test_the_causes_sum_to_the_cost_and_none_is_negative(seed):
    chance = random.Random(seed)
    transcript = Transcript()
    for _ in range(200):
        if chance.random() < 0.05:
            transcript.compact(chance.randrange(60_000))
        transcript.size = max(transcript.size + chance.randrange(-9000, 9000), 0)
        transcript.cached = chance.randrange(transcript.size + 1)
        tool = chance.choice(["Read", "Edit", "Bash", "mcp__offhand__research"])
        transcript.use(tool, "x" * chance.randrange(5000), output=chance.randrange(500))
    transcript.save()
    figures = bill()
    assert sum(figures["by_cause"].values()) == pytest.approx(figures["by_model"]["claude-opus-5-6"]["cost_usd"])
    assert min(figures["by_cause"].values()) >= -1e-12


def test_each_request_falls_on_its_own_day():
    Transcript(started=time.time() - 3 * 86_400).say(2).pause(2 * 86_400).say().save()
    assert list(bill()["by_day"].values())[-1]["requests"] == 1


@pytest.mark.parametrize(
    ("usage", "price"), [({"cache_creation": {"ephemeral_1h_input_tokens": 30_000}}, 8), ({"speed": "fast"}, 10)]
)
def test_an_hours_cache_and_fast_mode_cost_more(usage, price):
    Transcript().reply({"type": "text"}, 0, **usage).save()
    assert bill()["cost_usd"] == usd(30_000 * price)


@pytest.mark.parametrize(
    "name", ["claude-haiku-4-5-20251001", "claude-haiku-4-5[1m]", "us.anthropic.claude-haiku-4-5-20251001-v1:0"]
)
def test_a_model_is_known_under_each_of_its_names(name):
    Transcript(model=name).say().save()
    assert bill()["cost_usd"] == usd(30_000 * 1.25)


def test_an_unknown_model_is_named_and_not_free():
    Transcript(model="claude-new-9").say().save()
    figures = bill()
    assert figures["unknown_models"] == ["claude-new-9"]
    assert figures["cost_usd"] == usd(30_000 * 5)


def test_a_setting_overrides_a_price_even_for_what_was_read_before():
    Transcript().say().save()
    bill()
    configure("[prices.claude-opus-5-6]\ninput = 8\noutput = 1")
    assert bill()["cost_usd"] == usd(30_000 * 10)


def test_a_transcript_that_has_grown_is_read_again():
    transcript = Transcript().say()
    transcript.save()
    bill()
    transcript.say().save()
    assert bill()["requests"] == 2


def test_damaged_figures_from_an_earlier_run_are_worked_out_again(home):
    Transcript().say().save()
    first = bill()
    (kept,) = (home / ".local/state/offhand/reports").iterdir()
    kept.write_bytes(kept.read_bytes()[:40])
    assert bill() == first
