"""The ledger holds only metadata, and never breaks a call."""

import subprocess
import sys

import pytest
from support.product import REPOSITORY, call, configure, ledger_rows, offhand, savings
from support.provider import refuse, say

from offhand.core import config


@pytest.fixture
def a_success_and_a_failure(provider):
    provider.play("private answer", refuse(500, "private complaint"))
    call("delegate", task="private task", model="private-words")
    call("delegate", task="private task")


def test_only_metadata_is_kept(a_success_and_a_failure):
    assert "private" not in config.load().ledger.read_text()


def test_a_failure_gets_a_row_too(a_success_and_a_failure):
    assert [row["ok"] for row in ledger_rows()] == [True, False]


def test_only_its_owner_can_read_the_ledger(a_success_and_a_failure):
    assert config.load().ledger.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "cache",
    [
        {"prompt_tokens_details": {"cached_tokens": 900}},
        {"prompt_cache_hit_tokens": 900},
        {"cache_read_input_tokens": 900},
        {"cached_tokens": 900},
    ],
)
def test_cached_tokens_are_priced_whichever_field_reports_them(provider, cache):
    configure("[prices.flash]\ninput = 1\ncached = 0.1\noutput = 2")
    provider.play(say("ok", usage={"prompt_tokens": 1000, "completion_tokens": 0, **cache}))
    call("delegate", task="hello", model="flash")
    assert savings()["spent_usd"] == 0.00019


def test_an_unwritable_home_breaks_nothing_and_savings_says_why(provider, home):
    (home / ".local").write_text("in the way, even for root")
    provider.play(refuse(500), "fine")
    assert not call("delegate", task="hello").failed
    assert "Nothing is being recorded: cannot write" in call("savings").text


def test_the_ledger_can_be_turned_off(provider, monkeypatch):
    monkeypatch.setenv("DELEGATE_NO_LOG", "true")
    assert not call("delegate", task="hello").failed
    assert "DELEGATE_NO_LOG" in call("savings").text
    assert not config.load().ledger.exists()


def test_the_probes_calls_cost_no_agent_anything(provider):
    subprocess.run([sys.executable, REPOSITORY / "probe.py"], check=True)
    assert {(row["kind"], row["overhead_usd"]) for row in ledger_rows()} == {("probe", 0)}


def test_the_row_after_a_cut_off_line_is_whole(provider, tmp_path, monkeypatch):
    (tmp_path / "usage.jsonl").write_text('{"v":1,"ts')
    monkeypatch.setenv("DELEGATE_LOG", str(tmp_path / "usage.jsonl"))
    call("delegate", task="hello")
    assert savings()["calls"] == 1


def test_many_processes_write_whole_lines():
    script = """
from pathlib import Path
from offhand.core import config, ledger
from offhand.core.call import Call
from offhand.core.receipt import Receipt
from offhand.core.request import Request, Tool
from offhand.core.status import Status
for _ in range(200):
    ledger.record(Call(config.load(), Request(Tool.DELEGATE, Path())), Receipt(Status.OK, answer="x"))
"""
    writers = [subprocess.Popen([sys.executable, "-c", script], cwd=REPOSITORY) for _ in range(4)]
    assert [writer.wait() for writer in writers] == [0] * 4
    figures = savings()
    assert figures["calls"] == 800
    assert figures["skipped_lines"] == 0


@pytest.mark.parametrize("written", [0, 10], ids=["nothing fits", "a part fits"])
def test_the_reply_says_that_a_call_was_not_recorded_on_a_full_disk(provider, written):
    def fill_the_disk():
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (written, written))

    provider.play("The answer")
    done = offhand("delegate", "hello", preexec_fn=fill_the_disk)
    assert done.stdout.startswith("The answer")
    assert "not recorded in the ledger" in done.stderr


def test_a_ledger_that_is_no_plain_file_is_not_written_to(provider, monkeypatch):
    monkeypatch.setenv("DELEGATE_LOG", "/dev/full")
    assert "not recorded in the ledger: It is not a plain file" in call("delegate", task="hello").text
