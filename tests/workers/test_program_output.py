"""Telling a spent quota from other output, and reading when it resets."""

from datetime import UTC, datetime

import pytest
from support.workers import define, program_worker, script

from offhand.core.errors import Unavailable
from offhand.workers.program_output import QUOTA_COOLDOWN, seconds_to_reset


@pytest.mark.parametrize(
    ("message", "cooldown"),
    [
        ("HTTP 429", QUOTA_COOLDOWN),
        ("You’ve hit your usage limit.", QUOTA_COOLDOWN),
        ("status 402: Insufficient Balance", QUOTA_COOLDOWN),
        ("the tank is dry", QUOTA_COOLDOWN),
        ('File "a.py", line 429, in f', 0),
        ("at run (main.js:429:7), id 14290", 0),
    ],
)
def test_a_failed_run_rests_only_for_quota(runner, message, cooldown):
    define(mine=script(f"sys.exit({message!r})", quota=["tank is (dry|empty)"]))
    error = runner.failure()
    assert message in str(error)
    assert error.cooldown == cooldown


def test_a_429_in_the_files_that_a_failed_run_read_is_no_quota_error(runner):
    code = "print(json.dumps({'read': 'Error 429: too many requests'})); sys.exit('out of memory')"
    define(mine=script(code, answer=["text"]))
    assert runner.failure().cooldown == 0


def rest_after_no_change(name, said):
    with pytest.raises(Unavailable) as failure:
        program_worker(name).fail_unchanged(said)
    return failure.value.cooldown


def test_talk_about_limits_is_an_answer(runner):
    said = "The client already backs off on HTTP 429 Too Many Requests, and the rate limit is configurable."
    define(mine=script(f"print({said!r})"))
    assert runner.run() == said
    assert rest_after_no_change("mine", said) == 0
    assert rest_after_no_change("claude", "It already prints 'Error 429: rate limit exceeded'.") == 0


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_limit_message_with_exit_0_still_means_a_cooldown(runner, stream):
    define(mine=script(f"print('v1.0'); print('Usage limit reached. Try again in 2h 30m.', file=sys.{stream})"))
    assert rest_after_no_change("mine", runner.run()) == 9000


@pytest.mark.parametrize(
    ("message", "seconds"),
    [
        ("try again in 1 day, 2 hours and 5 minutes.", 93_900),
        ("Your quota will reset after 1h2m3s.", 3723),
        ("Retry-After: 90 seconds", 90),
        ("limit reached|1798722000", 3600),
        ("resets at 2026-12-31T15:00:00+01:00", 7200),
        ("resets at 2020-01-01 00:00", QUOTA_COOLDOWN),
        ("try again at 77:99", QUOTA_COOLDOWN),
        ("try again in 500ms", QUOTA_COOLDOWN),
    ],
)
def test_a_stated_reset_time_is_read(message, seconds):
    assert seconds_to_reset(message, now=datetime(2026, 12, 31, 12, tzinfo=UTC).timestamp()) == seconds


@pytest.mark.parametrize(
    ("message", "seconds"),
    [
        ("resets 3pm (Europe/Berlin)", 10_859),
        ("resets 11:30am", 84_659),
        ("resets Jan 1 at 12am", 43_259),
        ("try again at Jan 1st, 2027 7:53 AM", 71_639),
    ],
)
def test_a_time_of_day_is_read_in_this_machines_zone(message, seconds):
    assert seconds_to_reset(message, now=datetime(2026, 12, 31, 12).timestamp()) == seconds
