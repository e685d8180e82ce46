"""The ledger tells the truth, holds only metadata, and never breaks a call."""

import json
import subprocess
import sys

import pytest
from support.product import REPOSITORY, call, configure, ledger_rows, offhand
from support.provider import refuse, say

from offhand.core import config


def figures(*arguments):
    return json.loads(offhand("savings", "--json", *arguments).stdout)


def test_pasted_input_shows_as_a_loss(provider):
    provider.play("word " * 40)
    call("delegate", task="abc " * 2000)
    assert figures()["net_saved_usd"] == pytest.approx(-(2000 * 20 + 50 * 4) / 1e6, rel=0.02)
    text = call("savings").text
    assert "(a loss)" in text
    assert "1 unpriced" in text
    assert len(text.splitlines()) <= 10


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
    assert figures()["spent_usd"] == 0.00019


def test_only_metadata_is_kept_failures_included_and_privately(provider):
    provider.play("private answer", refuse(500, "private complaint"))
    call("delegate", task="private task", model="private-words")
    call("delegate", task="private task")
    path = config.load().ledger
    assert "private" not in path.read_text()
    assert [row["ok"] for row in ledger_rows()] == [True, False]
    assert path.stat().st_mode & 0o777 == 0o600


def test_damaged_lines_are_counted_and_the_next_row_is_whole(provider, tmp_path, monkeypatch):
    peer = {"ts": 1790000000, "alias": "qwen", "model": "qwen", "in_tok": 9, "out_tok": None}
    peer = json.dumps(peer | {"task_chars": 400, "out_chars": 100}).encode()
    path = tmp_path / "usage.jsonl"
    path.write_bytes(b"\n".join([b"42", peer.replace(b"1790000000", b"null"), b"\xff\xfe", peer, b'{"v":1,"ts']))
    monkeypatch.setenv("DELEGATE_LOG", str(path))
    call("delegate", task="hello")
    assert (figures()["calls"], figures()["skipped_lines"]) == (2, 4)
    assert figures("--days", "7")["calls"] == 1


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


def test_many_processes_write_whole_lines():
    script = """
import asyncio
from offhand.core import config, ledger
from offhand.core.call import Call, Reply
async def main():
    for _ in range(200):
        await ledger.recorded(Call(config.load(), "pasted"), asyncio.sleep(0, Reply("x")))
asyncio.run(main())
"""
    writers = [subprocess.Popen([sys.executable, "-c", script], cwd=REPOSITORY) for _ in range(4)]
    assert [writer.wait() for writer in writers] == [0] * 4
    assert (figures()["calls"], figures()["skipped_lines"]) == (800, 0)


def test_several_ledgers_are_summed(provider, tmp_path, monkeypatch):
    for name in ("a", "b", "b"):
        monkeypatch.setenv("DELEGATE_LOG", str(tmp_path / name))
        call("delegate", task="hello")
    assert figures(tmp_path / "a", tmp_path / "b", tmp_path / "a")["calls"] == 3
    assert "Cannot read the ledger" in offhand("savings", tmp_path / "missing").stderr


def test_a_row_of_format_one_still_opens(tmp_path):
    (tmp_path / "old").write_text(
        '{"v":1,"ts":1798700000,"kind":"write","ok":true,"seconds":1.5,"read_tok":1000,"written_tok":500,'
        '"typed_tok":30,"reply_tok":25,"avoided_usd":0.014,"overhead_usd":0.0007,"spent_usd":0.0003,"models":['
        '{"model":"flash","billing":"paid","requests":1,"unpriced":0,"attempts":1,"rejected":0,"in_tok":1100,'
        '"cached_tok":0,"out_tok":520,"usd":0.0003,"seconds":1.4}]}\n'
    )
    assert figures(tmp_path / "old")["net_saved_usd"] == 0.013
