"""What a call is credited with, through the tools themselves."""

import pytest
from support.ledgers import summary
from support.product import call, ledger_rows, offhand, write
from support.provider import use
from support.research import GOOD, research
from support.shop import ADD_TEST, FIX, FIXED, implement, worker

from offhand.core.call import Call
from offhand.core.config import Settings
from offhand.core.credit import is_records

WORDS = ["order", "invoice", "parcel", "refund", "customer", "basket", "coupon"]
PROSE = "".join(f"The {first} goes with the {second}.\n" for first in WORDS for second in WORDS) * 8
LOG = "".join(f"2026-03-02 10:{n % 60:02}:07 INFO GET /orders/{n} 200\n" for n in range(500))
ANSWER = "Each thing goes with every other thing, and all of it is said eight times over. " * 4


def write_notes(provider):
    provider.play(PROSE)
    call("delegate", task="Write notes", out=["notes.txt"])


def test_a_written_file_is_a_gain(provider, project):
    write_notes(provider)
    assert summary()["net_saved_usd"] > 0


def test_an_undone_chore_earns_nothing(provider, project):
    write_notes(provider)
    offhand("undo")
    figures = summary()
    assert figures["avoided_usd"] == 0
    assert figures["undone"] == 1


def test_a_chore_that_could_not_be_undone_keeps_its_credit(provider, project):
    write_notes(provider)
    write({"notes.txt": f"{PROSE}And one more line.\n"})
    offhand("undo")
    assert summary()["avoided_usd"] > 0


def test_an_undone_job_earns_nothing(provider, shop):
    implement(provider, worker(FIX), check=FIXED)
    assert summary()["avoided_usd"] > 0
    offhand("undo")
    assert summary()["avoided_usd"] == 0


def test_a_failed_job_earns_nothing(provider, shop):
    implement(provider, worker(ADD_TEST), check=FIXED)
    assert summary()["avoided_usd"] == 0


def test_unchanged_files_earn_nothing(provider, project):
    write({"a.txt": PROSE, "b.txt": PROSE})
    provider.play(PROSE)
    assert not call("delegate", task="Proofread", files=["*.txt"], out=["{path}"]).failed
    assert ledger_rows()[0]["read_tok"] == 0
    assert summary()["avoided_usd"] == 0


def test_a_one_line_answer_is_a_loss(provider):
    provider.play(r"^\d{4}-\d{2}-\d{2}$")
    call("delegate", task="Write a regex for an ISO date.")
    assert summary()["net_saved_usd"] < 0


def test_a_one_line_file_is_a_loss(provider, project):
    provider.play("Hello there\n")
    call("delegate", task="Write a greeting", out=["hello.txt"])
    assert summary()["net_saved_usd"] < 0


@pytest.mark.parametrize(
    ("text", "answer", "gains"),
    [(PROSE * 3, ANSWER, True), (PROSE * 3, "The coupon.", False), (LOG, ANSWER, False)],
    ids=["a summary of prose", "what a search would find", "a log"],
)
def test_reading_earns_only_what_the_agent_would_have_read(provider, project, text, answer, gains):
    write({"input.txt": text})
    provider.play(answer)
    call("delegate", task="What does it say?", files=["input.txt"])
    assert (summary()["net_saved_usd"] > 0) is gains


def test_a_table_is_searched_and_not_read():
    assert is_records("".join(f"{n},name{n},4.50\n" for n in range(100)))


def test_a_log_without_times_is_known_by_its_name(provider, project):
    write({"build.log": PROSE * 3})
    provider.play(ANSWER)
    call("delegate", task="What failed?", files=["build.log"])
    assert summary()["avoided_usd"] == 0


def test_the_credit_for_one_file_has_a_cap():
    chore = Call(Settings(), request=None)
    chore.credit_read(PROSE * 100)
    assert chore.work.credit.read == 25_000


def test_research_is_credited_with_what_its_worker_was_shown_and_not_with_what_it_searched(provider, sources):
    research(provider, use(("search", {"pattern": "def total"})), GOOD)
    assert 0 < summary()["offloaded_tokens"] < 50


def test_research_that_found_nothing_earns_nothing(provider, sources):
    research(provider, use(("read_file", {"path": "src/big.py"})), "Not found.")
    assert summary()["avoided_usd"] == 0
