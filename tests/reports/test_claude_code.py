"""Each request of Claude Code's counts once, whatever the rows around it."""

import copy
import json
import shutil

import pytest
from support.transcripts import Transcript, bill, write_rows

from offhand.core import config
from offhand.reports import digests, prices


def test_a_request_of_several_rows_counts_once_with_its_largest_output():
    transcript = Transcript().reply({"type": "text", "text": "a"}, 2)
    for output in (90, 2):
        transcript.rows.append(copy.deepcopy(transcript.rows[0]))
        transcript.rows[-1]["message"]["usage"]["output_tokens"] = output
    transcript.save()
    assert bill()["tokens"] == {"input": 0, "cache_write": 30_000, "cache_read": 0, "output": 90}


def test_a_fork_is_billed_only_for_its_own_requests():
    transcript = Transcript().say(2)
    transcript.save("parent")
    transcript.say().save("fork")
    assert bill()["requests"] == 3


def test_a_fork_is_billed_in_whole_once_its_parent_is_gone():
    transcript = Transcript().say(2)
    parent = transcript.save("parent")
    transcript.say().save("fork")
    bill()
    parent.unlink()
    assert bill()["requests"] == 3


def test_a_copy_whose_usage_was_wiped_is_no_request():
    Transcript(size=0).say().save()
    assert bill()["requests"] == 0


def test_a_reply_that_the_client_made_up_is_no_request():
    Transcript(model="<synthetic>").say().save()
    assert bill()["requests"] == 0


@pytest.mark.parametrize("has_own_file", [True, False])
def test_a_subagent_whose_rows_are_copied_into_the_main_file_counts_once(has_own_file):
    subagent = Transcript(size=8000).say()
    main = Transcript().say()
    main.add("progress", data={"type": "agent_progress", "agentId": "a1", "message": subagent.rows[0]})
    main.save()
    if has_own_file:
        subagent.save("conversation/subagents/agent-a1")
    assert bill()["by_cause"]["subagents"] == pytest.approx(8000 * 5 / 1e6)


def test_an_images_bytes_are_not_text():
    image = {"type": "image", "source": {"data": "A" * 400_000}}
    transcript = Transcript().use("Read", file_path="a.png")
    transcript.rows[-1]["message"]["content"][0]["content"] = [image]
    transcript.size += 50_000
    transcript.say().save()
    assert bill()["by_cause"]["reads"] < 0.01


def test_the_folder_can_be_moved(monkeypatch, home):
    Transcript().say().save()
    shutil.move(home / ".claude", home / "elsewhere")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "elsewhere"))
    assert bill()["requests"] == 1


@pytest.mark.parametrize(
    "line",
    [b"{", b"\xff\xfe", b"42", b"[" * 100_000, b'{"type":"assistant"}', b'{"type":"user","message":7}'],
    ids=["cut", "binary", "number", "deep", "no usage", "wrong shape"],
)
def test_a_damaged_line_is_counted_and_the_next_is_read(line):
    path = Transcript().say().save()
    path.write_bytes(line + b"\n\n" + path.read_bytes())
    figures = bill()
    assert figures["damaged_lines"] == 1
    assert figures["requests"] == 1


@pytest.mark.parametrize("count", [-5, "many", 1e40])
def test_an_impossible_count_is_a_damaged_line(count):
    Transcript().reply({"type": "text"}, 1, input_tokens=count).save()
    assert bill()["damaged_lines"] == 1


@pytest.mark.parametrize("time", ["0001-01-01T00:00:00Z", "9999-12-31T23:59:59-23:00", "yesterday"])
def test_an_impossible_time_is_a_damaged_line(time):
    transcript = Transcript().say()
    transcript.rows[0]["timestamp"] = time
    transcript.save()
    assert bill()["damaged_lines"] == 1


def test_a_byte_order_mark_crlf_and_half_a_surrogate_pair_lose_nothing():
    path = Transcript().reply({"type": "text", "text": "cut \ud83d"}, 1).say().save()
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert bill()["requests"] == 2


def test_a_row_of_an_unknown_type_is_named_whatever_its_fields():
    Transcript().add("new-kind", message=7).add("new-kind").add("/private/path").save()
    assert bill()["unknown_rows"] == {"new-kind": 2, "other": 1}


def test_a_file_that_cannot_be_read_is_counted(home):
    Transcript().say().save()
    (home / ".claude/projects/-project/lost.jsonl").symlink_to("nowhere")
    assert bill()["unreadable_files"] == 1


def test_no_text_of_a_conversation_is_printed_or_kept(home):
    transcript = Transcript(model="private words").prompt("private").reminder()
    transcript.use("mcp__private__tool", "private", private="private").use("mcp__offhand__delegate", task="private.py")
    write_rows(home / ".claude/projects/private/private.jsonl", transcript.read(1, "private.py").say().rows)
    printed = json.dumps(bill()).encode()
    kept = [path.read_bytes() for path in (home / ".local").rglob("*") if path.is_file()]
    assert kept
    assert b"private" not in b"".join([printed, *kept])


def test_several_processes_give_the_same_figures_as_one(monkeypatch, home):
    for name in "abc":
        Transcript().read(1000).say().save(name)
    monkeypatch.setattr(digests, "_WORTH_A_PROCESS", 1)
    table = prices.load(config.load())
    alone = digests.load(table)
    shutil.rmtree(home / ".local")
    assert digests.load(table, parallel=True) == alone
