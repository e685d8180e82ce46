"""The built-in worker keeps going, and work that it never finished is no plain OK. Each test is a whole job."""

import json
from itertools import count, cycle, pairwise
from pathlib import Path

import pytest
from support.local_servers import Ollama, llama_cpp
from support.product import call, configure, write
from support.provider import refuse, say, use
from support.shop import FIX, FIXED, create, edit, implement, job_in, run, worker

from offhand.models import model_client

pytestmark = pytest.mark.usefixtures("shop")
ONE_TRY = 'max_rounds = 1\nchain = ["flash"]'
OTHER_HALF = edit("cart.py", "len(prices)", "len(list(prices))")


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(model_client, "RESEND_PAUSES", [0] * len(model_client.RESEND_PAUSES))


def read(name="cart.py", **arguments):
    return "read_file", {"path": name, **arguments}


def different_reads(turns):
    return [use(read(end=number + 1)) for number in range(turns)]


def turns_that_say(words, provider):
    return [turn for turn, request in enumerate(provider.requests) if words in request.last]


@pytest.mark.parametrize("ending", ["Done.", "Fixed it.\nDONE: the sum", "**Done**: the sum", "DONE\nBLOCKED: none"])
def test_a_line_that_starts_with_done_ends_the_attempt(provider, ending):
    assert implement(provider, use(FIX), ending, check=FIXED).startswith("OK, landed")
    assert len(provider.requests) == 2


@pytest.mark.parametrize("ending", ["UNDONE", "Done.\nundone: nothing works on a Mac", "DONE\n**UNDONE:**\n- tax"])
def test_a_line_that_starts_with_undone_is_a_doubt(provider, ending):
    assert "unverified: left undone" in implement(provider, use(FIX), ending, check=FIXED)


def test_a_line_that_starts_with_blocked_is_a_question(provider):
    assert implement(provider, "Blocked: round up?", check=FIXED).startswith("BLOCKED deepseek asks: round up?")


def test_a_worker_that_pauses_is_asked_to_go_on_each_time(provider):
    script = "Let me look.", use(FIX), "Now let me fix the other.", use(OTHER_HALF), "DONE"
    assert implement(provider, *script, check=FIXED).startswith("OK, landed uncommitted: cart.py +2 -2")
    assert turns_that_say("Go on", provider) == [1, 3]


def test_work_that_was_never_called_done_is_unverified(provider):
    verdict = implement(provider, use(FIX), "Now let me fix the other.", check=FIXED)
    assert verdict.startswith("OK unverified")
    assert "deepseek never said that it was done" in verdict
    assert len(provider.requests) == 3


def test_work_that_the_turn_limit_cut_short_is_unverified(provider):
    configure("worker_turns = 1")
    verdict = implement(provider, use(FIX), use(OTHER_HALF), check=FIXED)
    assert verdict.startswith("OK unverified")
    assert "stopped at its turn limit of 1 (`worker_turns`)" in verdict


def test_unfinished_work_is_still_unverified_after_a_pending_review(provider):
    configure('reviewers = ["mimo"]')
    verdict = implement(provider, use(FIX), "Next.", "Next.", refuse(400), check=FIXED)
    provider.play('{"verdict": "ok"}')
    assert "never said that it was done" in call("implement", job=job_in(verdict)).text


def test_a_failure_at_the_turn_limit_says_so(provider):
    configure(f"worker_turns = 2\n{ONE_TRY}")
    verdict = implement(provider, *different_reads(3), check=FIXED)
    assert verdict.startswith("FAIL nothing was changed; flash was stopped at its turn limit of 2")


def test_an_attempt_has_150_turns_and_one_warning_near_their_end(provider):
    assert implement(provider, *different_reads(148), use(FIX), "DONE", check=FIXED).startswith("OK, landed")
    assert turns_that_say("near the turn limit", provider) == [127]


@pytest.mark.parametrize("setting", ["max_job_usd = 1", "max_job_usd = 1.5\nmax_day_usd = 1"])
def test_the_worker_is_warned_near_a_cost_cap(provider, setting):
    configure(setting)
    turns = [use(read()), use(FIX)]
    for turn in turns:
        turn.headers["x-litellm-response-cost"] = "0.45"
    implement(provider, *turns, "DONE", check=FIXED)
    assert turns_that_say("near the cost limit", provider) == [2]


def test_the_worker_is_warned_near_the_time_limit(provider, monkeypatch):
    monkeypatch.setattr("offhand.core.call.Call.clock", lambda _: 1200 * len(provider.requests))
    implement(provider, use(read()), use(FIX), "DONE", check=FIXED)
    assert turns_that_say("near the time limit", provider) == [2]


@pytest.mark.parametrize(
    "error",
    [
        refuse(429, Retry_After="0"),
        refuse(500),
        refuse(503),
        say("", reasoning_content="musing"),
        refuse(500, "Context size has been exceeded.", Retry_After="0"),
    ],
    ids=["429", "500", "503", "reasoning alone", "llama-server's slots"],
)
def test_a_passing_error_at_turn_20_sends_the_same_request_again(provider, error):
    verdict = implement(provider, use(FIX), *different_reads(18), error, "DONE", check=FIXED)
    assert verdict.startswith("OK, landed")
    assert "1 attempt" in verdict
    assert provider.requests[20].body == provider.requests[19].body


@pytest.mark.parametrize("unusable", [0, 1])
def test_the_next_model_gets_the_patch_and_the_notes(provider, unusable):
    refusals = [refuse(400)] * (1 + unusable)
    verdict = implement(provider, use(read("tests/test_cart.py"), FIX), *refusals, use(OTHER_HALF), "DONE", check=FIXED)
    assert verdict.startswith("OK, landed uncommitted: cart.py +2 -2")
    first_prompt = provider.requests[2 + unusable]
    assert first_prompt.model != "deepseek"
    assert "+    return sum(prices)" in first_prompt.last
    assert "def test_count" in first_prompt.last


def test_rejected_work_is_not_handed_on(provider):
    configure("max_rounds = 1")
    implement(provider, use(OTHER_HALF), "DONE", use(FIX), "DONE", check=FIXED)
    assert "list(prices)" not in Path("cart.py").read_text()
    assert "list(prices)" not in provider.requests[2].text


@pytest.mark.parametrize(
    "calls",
    [
        [read()],
        [read(), run("date +%N"), ("search", {"pattern": "total"})],
        [edit("cart.py", "len(prices)", "len(items)"), edit("cart.py", "len(items)", "len(prices)")],
        [("read_file", '{"path": "ca')],
    ],
    ids=["one call", "a cycle with changing output", "an edit and its reverse", "a broken call"],
)
def test_repeating_is_warned_of_and_then_stopped(provider, calls):
    configure(ONE_TRY)
    turns = cycle(calls)
    verdict = implement(provider, lambda _: use(next(turns)), check=FIXED)
    assert verdict.startswith("FAIL")
    assert "flash was stopped, as it repeated the same calls with nothing changed" in verdict
    assert len(turns_that_say("made these calls before", provider)) == 4
    assert len(provider.requests) <= 9


def test_a_model_that_is_stuck_is_not_paid_for_a_second_round(provider):
    implement(provider, use(read()), check=FIXED)
    assert [request.model for request in provider.requests] == ["deepseek"] * 8 + ["mimo"] * 7


@pytest.mark.parametrize(
    "change", [lambda number: create("n.txt", f"{number}\n"), lambda _: run("echo >> n.txt")], ids=["edit", "command"]
)
def test_the_same_calls_after_each_change_are_no_loop(provider, change):
    turns = [use(each) for number in range(3) for each in (change(number), read(), read("n.txt"), run(FIXED))]
    assert implement(provider, *turns, use(FIX), "DONE", check=FIXED).startswith("OK")
    assert not turns_that_say("made these calls before", provider)


def window_of_16k(script, complaint="This model's maximum context length is 16384 tokens."):
    """A model that follows the script, and refuses a request that is beyond its window with the room for its answer."""
    steps = iter(script)

    def model(request):
        size = len(json.dumps([request.body["messages"], request.body["tools"]])) / 3.5
        return refuse(400, complaint) if size + request.body["max_tokens"] > 16384 else next(steps)

    return model


def eight_reads():
    write({f"{number}.txt": f"line of file {number}, {'long ' * 20}\n" * 100 for number in range(8)})
    return [read(f"{number}.txt") for number in range(8)]


@pytest.mark.parametrize("at_once", [False, True])
@pytest.mark.parametrize("window", ["listed", "stated", "unknown", "llama.cpp"])
def test_eight_long_reads_fit_a_small_window(provider, window, at_once):
    provider.models = [{"id": "one", "max_input_tokens": 16384} if window == "listed" else "one"]
    if window == "llama.cpp":
        llama_cpp(provider, window=16384)
    reads = [use(*eight_reads())] if at_once else list(map(use, eight_reads()))
    complaint = ["Prompt too long"] if window == "unknown" else []
    verdict = implement(provider, window_of_16k([*reads, use(FIX), "DONE"], *complaint), check=FIXED)
    assert verdict.startswith("OK, landed")
    assert "1 attempt" in verdict


def test_the_task_the_rules_and_the_latest_result_stay(provider):
    provider.models = [{"id": "one", "max_input_tokens": 16384}]
    implement(provider, *map(use, eight_reads()), use(FIX), "DONE", check=FIXED)
    after_the_reads = provider.requests[8]
    assert after_the_reads.body["messages"][:2] == provider.requests[0].body["messages"]
    assert after_the_reads.last.count("line of file 7") > 90
    assert after_the_reads.text.count("line of file 0") <= 1


def test_ollama_is_never_sent_more_than_it_reads(provider):
    steps = iter([*map(use, eight_reads()), use(FIX), "DONE"])
    Ollama(provider, window=16384)
    assert implement(provider, lambda _: next(steps), check=FIXED).startswith("OK, landed")
    assert max(len(request.text) for request in provider.requests) < 16384 * 2.5


def test_a_long_job_drops_its_oldest_turns_whole_and_seldom(provider):
    provider.models = [{"id": "one", "max_input_tokens": 16384}]
    drafts = [use(create("tests/draft.txt", f"{number} " * 300)) for number in range(100)]
    assert implement(provider, *drafts, use(FIX), "DONE", check=FIXED).startswith("OK")
    sent = [request.body["messages"] for request in provider.requests]
    assert 0 < sum(later[: len(earlier)] != earlier for earlier, later in pairwise(sent)) <= 10
    assert [message["role"] for message in sent[-1][2:]] == ["assistant", "tool"] * (len(sent[-1]) // 2 - 1)


def test_a_window_that_nothing_fits_ends_in_its_error(provider):
    configure(ONE_TRY)
    assert "Prompt too long" in implement(provider, use(read()), refuse(400, "Prompt too long"), check=FIXED)


def test_calls_that_come_as_text_are_run(provider):
    arguments = "".join(f"<parameter={name}>{value}</parameter>" for name, value in FIX[1].items())
    script = f"<function=edit_file>{arguments}</function>", "<tool_call>check</tool_call>", "DONE"
    assert implement(provider, *script, check=FIXED).startswith("OK, landed")
    assert provider.requests[2].last == "exit 0"


def test_calls_without_ids_each_get_their_own(provider):
    numbers = count(1)

    def turn():
        reply = use(read(end=next(numbers)), read(end=next(numbers)))
        for tool_call in reply.body["choices"][0]["message"]["tool_calls"]:
            del tool_call["id"]
        return reply

    implement(provider, turn(), turn(), use(FIX), "DONE", check=FIXED)
    assert len({message.get("tool_call_id") for message in provider.requests[2].body["messages"][2:]} - {None}) == 4


def first_request(provider, check=FIXED, **arguments):
    configure(ONE_TRY)
    implement(provider, worker(FIX), check=check, **arguments)
    return provider.requests[0].text


def test_the_worker_gets_the_projects_notes_and_those_of_the_named_folders(provider):
    guides = {"AGENTS.md": "Use tabs.", "CLAUDE.md": "A copy.", "web/CLAUDE.md": "No any.", "db/AGENTS.md": "No SQL."}
    write(guides | {"web/ui/a.ts": ""})
    text = first_request(provider, files=["cart.py", "web/ui/*.ts"])
    assert [guide for guide in guides.values() if guide in text] == ["Use tabs.", "No any."]


def test_the_projects_notes_are_masked(provider):
    write({"AGENTS.md": "Deploy with ghp_" + "hunter2x" * 5})
    assert "Deploy with OFFHAND_MASK" in first_request(provider)


def test_notes_that_are_a_link_to_a_secret_are_not_sent(provider):
    write({".env": "A=hunter2"})
    Path("AGENTS.md").symlink_to(".env")
    assert "hunter2" not in first_request(provider)


@pytest.mark.parametrize(("window", "most"), [(1_000_000, 27_000), (8192, 5000)])
def test_long_notes_are_cut_to_suit_the_window(provider, window, most):
    provider.models = [{"id": "flash", "max_input_tokens": window}]
    write({"AGENTS.md": "Mind this rule.\n" * 10_000})
    text = first_request(provider)
    assert "[cut: read_file has the rest]" in text
    assert len(text) < most


def test_the_worker_is_told_the_folder_that_its_commands_start_in(provider, monkeypatch):
    write({"web/a.ts": ""})
    monkeypatch.chdir("web")
    implement(provider, worker(run("pwd"), create("b.ts", "")), check="true")
    assert f"the working folder, {provider.requests[1].body['messages'][3]['content'].split()[-1]}. " in (
        provider.requests[0].text
    )


@pytest.mark.parametrize("words", ["no network", "formatter", "DONE: ", "Before any change, the check passes."])
def test_the_worker_is_told_of_its_surroundings(provider, words):
    assert words in first_request(provider, check="true")


def test_the_worker_is_told_how_the_check_failed_before(provider):
    assert "check fails (exit 1):\n2:    return sum" in first_request(provider, check="! grep -n 1: cart.py")


def test_a_task_that_fills_most_of_the_window_leaves_room_for_the_latest_result(provider):
    provider.models = [{"id": "one", "max_input_tokens": 16384}]
    write({"long.txt": "a line\n" * 300})
    provider.play(use(read("long.txt")), use(FIX), "DONE")
    call("implement", task="Fix total(). " + "Mind this. " * 3300, check=FIXED)
    assert provider.requests[1].last.endswith("300: a line")
