"""A large ledger's sums are kept between runs, and never go stale."""

import time

import pytest
from support.ledgers import row, summary, write_ledger
from support.transcripts import Transcript

from offhand.core import config, ledger
from offhand.reports import tally

ROWS = 600
STARTED = time.time() - 600


@pytest.fixture(autouse=True)
def summed_once():
    write_ledger(*(row(job=f"job-{number}", ts=STARTED + 1.5 + number / 2) for number in range(ROWS)))
    summary()


def test_only_new_lines_are_read(monkeypatch):
    parsed = []
    parse = tally.parse
    monkeypatch.setattr(tally, "parse", lambda line, settings: parsed.append(line) or parse(line, settings))
    write_ledger(row())
    assert summary()["calls"] == ROWS + 1
    assert len(parsed) == 1


def test_an_undo_reaches_a_row_that_was_summed():
    ledger.record_undo(config.load(), "job-7")
    assert summary()["avoided_usd"] == ROWS - 1


def test_a_row_after_its_jobs_undo_keeps_its_credit():
    ledger.record_undo(config.load(), "job-7")
    write_ledger(row(job="job-7", ts=time.time() + 1))
    assert summary()["avoided_usd"] == ROWS


def test_a_transcript_that_turns_up_later_reaches_a_row_that_was_summed():
    Transcript(started=STARTED).use("mcp__offhand__delegate").save()
    assert summary()["measured"]["calls"] == 1


def test_a_ledger_that_was_replaced_is_read_anew():
    config.load().ledger.unlink()
    write_ledger(*[row(avoided_usd=2)] * 2 * ROWS)
    assert summary()["avoided_usd"] == 4 * ROWS


def test_a_line_that_was_half_written_counts_once_it_is_whole():
    path = config.load().ledger
    write_ledger(row())
    whole = path.read_bytes()
    path.write_bytes(whole[:-20])
    summary()
    path.write_bytes(whole)
    assert summary()["calls"] == ROWS + 1
