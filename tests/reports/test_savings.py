"""The savings report tells the truth about the ledger."""

import json

import pytest
from support.ledgers import row, write_ledger
from support.product import call, offhand, savings

from offhand.core.call import Usage


@pytest.fixture
def pasted_call(provider):
    provider.play("word " * 40)
    call("delegate", task="abc " * 2000)


def test_pasted_input_shows_as_a_loss(pasted_call):
    assert "(a loss)" in call("savings").text


def test_without_a_transcript_a_call_is_charged_its_text_the_tool_list_and_a_round_trip(pasted_call):
    expected = 2000 * 20 + (2000 + 50 + 900) * 4 + 30_000 * 0.2
    assert savings()["overhead_usd"] == pytest.approx(expected / 1e6, rel=0.02)


def test_the_report_says_that_it_used_defaults(pasted_call):
    assert "Estimated from low defaults, with no transcript: 1 call" in call("savings").text


def test_a_local_model_is_free(pasted_call):
    assert "Money spent: $0.0000\n" in call("savings").text


def test_a_hosted_model_without_a_price_is_counted_as_unpriced():
    write_ledger(row(models=[vars(Usage("flash", "paid", requests=1, unpriced=1))]))
    assert "plus 1 unpriced" in call("savings").text


@pytest.fixture
def probed():
    write_ledger(row(kind="probe", ok=False, avoided_usd=0, overhead_usd=0, spent_usd=0.01))


def test_a_probe_is_no_call(probed):
    assert "Calls: 0 (0 failed)" in call("savings").text


def test_what_a_probe_spent_still_counts(probed):
    assert savings()["net_saved_usd"] == -0.01


@pytest.fixture
def every_tool(probed):
    write_ledger(*(row(kind=kind) for kind in ("write", "read", "research", "implement")))


def test_the_text_has_each_tools_net(every_tool):
    tools = "delegate $1.50 in 2 calls; implement $0.7500 in 1 call; research $0.7500 in 1 call; upkeep -$0.0100"
    assert f"Net by tool: {tools}\n" in call("savings").text


def test_the_tools_in_the_json_sum_to_the_whole(every_tool):
    figures = savings()
    assert figures["tools"]["delegate"]["calls"] == 2
    assert sum(tool["net_saved_usd"] for tool in figures["tools"].values()) == pytest.approx(figures["net_saved_usd"])


def test_the_report_is_short(pasted_call):
    assert len(call("savings").text.splitlines()) <= 11


@pytest.fixture
def damaged_ledger(provider, tmp_path, monkeypatch):
    """Four damaged lines, an old row as a peer writes it, and a row of today."""
    peer = {"ts": 1790000000, "alias": "qwen", "model": "qwen", "in_tok": 9, "out_tok": None}
    peer = json.dumps(peer | {"task_chars": 400, "out_chars": 100}).encode()
    path = tmp_path / "usage.jsonl"
    path.write_bytes(b"\n".join([b"42", peer.replace(b"1790000000", b"null"), b"\xff\xfe", peer, b'{"v":1,"ts']))
    monkeypatch.setenv("DELEGATE_LOG", str(path))
    call("delegate", task="hello")


def test_damaged_lines_are_counted_and_the_rest_are_read(damaged_ledger):
    figures = savings()
    assert figures["calls"] == 2
    assert figures["skipped_lines"] == 4


def test_days_leave_out_older_rows(damaged_ledger):
    assert savings("--days", "7")["calls"] == 1


def test_several_ledgers_are_summed(provider, tmp_path, monkeypatch):
    for name in ("a", "b", "b"):
        monkeypatch.setenv("DELEGATE_LOG", str(tmp_path / name))
        call("delegate", task="hello")
    assert savings(tmp_path / "a", tmp_path / "b", tmp_path / "a")["calls"] == 3


def test_whole_numbers_may_have_a_point():
    write_ledger(row(read_tok=400.0, written_tok=100.0))
    assert savings()["offloaded_tokens"] == 500


def test_a_missing_ledger_is_named(tmp_path):
    assert "Cannot read the ledger" in offhand("savings", tmp_path / "missing").stderr


def test_a_row_of_format_one_still_opens(tmp_path):
    (tmp_path / "old").write_text(
        '{"v":1,"ts":1798700000,"kind":"write","ok":true,"seconds":1.5,"read_tok":1000,"written_tok":500,'
        '"typed_tok":30,"reply_tok":25,"avoided_usd":0.014,"overhead_usd":0.0007,"spent_usd":0.0003,"models":['
        '{"model":"flash","billing":"paid","requests":1,"unpriced":0,"attempts":1,"rejected":0,"in_tok":1100,'
        '"cached_tok":0,"out_tok":520,"usd":0.0003,"seconds":1.4}]}\n'
    )
    assert savings(tmp_path / "old")["net_saved_usd"] == 0.013
