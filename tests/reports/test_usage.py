"""`offhand usage`, as a newcomer runs it."""

import json
import os
import time
from pathlib import Path

import pytest
from support.ledgers import row, write_ledger
from support.product import REPOSITORY, offhand
from support.transcripts import Transcript


@pytest.fixture
def transcripts():
    Transcript(model="claude-new-9", started=time.time() - 10 * 86_400).say().add("new-kind").save("old")
    Transcript().read(5000).read(5000).read(5000).read(170_000).say(100).save()


def test_without_a_transcript_it_says_where_it_looked():
    done = offhand("usage")
    assert done.returncode == 0
    assert "CLAUDE_CONFIG_DIR" in done.stdout


def test_the_report_fits_one_screen_and_names_what_it_did_not_know(transcripts):
    text = offhand("usage").stdout
    assert len(text.splitlines()) <= 32
    assert max(map(len, text.splitlines())) <= 80
    assert "claude-new-9 (1)" in " ".join(text.split())
    assert "new-kind (1)" in " ".join(text.split())


def test_what_needs_a_yes_stands_apart_from_the_default(transcripts):
    by_default, opted_in = offhand("usage").stdout.split("offhand allow --conversations")
    assert "`research`" in by_default
    assert "compact_at_tokens" in opted_in
    assert "compact_when_idle" not in opted_in


def test_the_report_prints_where_the_output_is_not_utf_8(transcripts):
    env = os.environ | {"PYTHONPATH": str(REPOSITORY), "PYTHONIOENCODING": "ascii"}
    assert "File reads" in offhand("usage", env=env).stdout


def test_days_leave_out_older_requests(transcripts):
    assert json.loads(offhand("usage", "--json", "--days", "3").stdout)["requests"] == 104


def test_the_page_has_the_bill_the_advice_and_the_ledger(transcripts):
    write_ledger(row())
    offhand("usage", "--html", "page.html")
    page = Path("page.html").read_text()
    assert [words for words in ("File reads", "<code>research</code>", "$0.7500 saved") if words not in page] == []


def test_an_unwritable_home_only_makes_it_slower(transcripts, home):
    (home / ".local").write_text("in the way, even for root")
    assert "File reads" in offhand("usage").stdout


@pytest.mark.parametrize("command", ["usage", "savings"])
def test_a_report_loads_neither_asyncio_nor_the_http_client(command):
    env = os.environ | {"PYTHONPATH": str(REPOSITORY), "PYTHONPROFILEIMPORTTIME": "1"}
    loaded = set(offhand(command, env=env).stderr.split())
    assert "offhand.reports.digests" in loaded
    assert not loaded & {"asyncio", "http.client"}
