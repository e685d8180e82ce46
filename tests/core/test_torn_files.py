"""A power cut may leave any of offhand's own files empty, zeroed or cut short."""

from pathlib import Path

import pytest
from support.product import call, offhand, write
from support.shop import FIX, FIXED, implement, job_in, worker

from offhand.core.budget import Budget
from offhand.core.errors import OverBudget
from offhand.core.storage import state_dir

TORN = {"empty": b"", "zeroed": bytes(40), "cut short": b'{"v": 1, "changes": [["/a", ["'}
LEFT_BEHIND = ["running/12-landing.json", "running/1x-copy", "landings/1.json", "jobs/0000000a"]
LEFT_BEHIND += ["jobs/0000000b/job.json", "jobs/0000000c/undo-9.json"]


@pytest.fixture(params=TORN.values(), ids=TORN)
def torn(request):
    write(dict.fromkeys(LEFT_BEHIND, request.param), state_dir())
    return request.param


def write_note(provider, text):
    provider.play(text)
    return call("delegate", task="Write a note", out=["note.txt"]).text


def test_the_server_starts(torn):
    assert not call("savings", {"stdio": True}).failed


def test_another_chore_can_be_undone(provider, project, torn):
    write_note(provider, "A note.\n")
    assert offhand("undo").returncode == 0
    assert not Path("note.txt").exists()


def test_other_jobs_are_listed(provider, shop, torn):
    job = job_in(implement(provider, worker(FIX), check=FIXED))
    assert offhand("jobs").stdout.startswith(job)


def test_a_torn_record_is_named_and_kept_aside(project, torn):
    assert "job.json is damaged" in offhand("diff", "0000000b").stderr
    assert (state_dir() / "jobs/0000000b/job.json.damaged").read_bytes() == torn


@pytest.mark.parametrize("left", [b"", bytes(40)])
def test_a_lost_answer_is_asked_for_again(provider, project, left):
    write({"a.txt": "Some text.\n"})
    provider.play("An answer.")
    call("delegate", task="Sum it up", files=["a.txt"])
    [kept] = state_dir().glob("answers/*")
    kept.write_bytes(left)
    assert call("delegate", task="Sum it up", files=["a.txt"]).text.startswith("An answer.")


def test_a_torn_line_of_the_days_spending_stops_no_job():
    budget = Budget("max_job_usd", 9, day_cap=1)
    budget.charge(0.75)
    [spending] = state_dir().glob("spent/*")
    spending.write_bytes(spending.read_bytes() + bytes(5) + b"\n")
    with pytest.raises(OverBudget, match=r"\$1.25"):
        budget.require(0.5)
