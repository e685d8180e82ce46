"""research, and the tool loop under it."""

import asyncio
import os

import pytest
from support.product import call, call_with, configure, connect, eventually, git, ledger_rows, offhand, write
from support.provider import refuse, say, use
from support.wire import ENDINGS, start_call

from offhand.project import records
from offhand.workers import reading

CART = "import math\n\n\ndef total(items):\n    net = sum(i.price for i in items)\n    return math.ceil(net)\n"
GOOD = "In src/cart.py:4 `def total(`."


@pytest.fixture(autouse=True)
def shop(project):
    write({"src/cart.py": CART, "src/big.py": "x = 1\n" * 5000, "my docs/read me.md": "Totals round up.\n"})


def ask(provider, *script, **arguments):
    provider.play(*script)
    return call("research", question="Where is the total calculated?", **arguments).text


def results(provider, *calls, **arguments):
    ask(provider, use(*calls), GOOD, **arguments)
    return [message["content"] for message in provider.requests[1].body["messages"] if message["role"] == "tool"]


def test_a_citation_carries_its_real_line_and_only_cited_files_are_credited(provider):
    turn = use(("search", {"pattern": "def total"}), ("read_file", {"path": "src/big.py"}), ("list_files", {}))
    assert ask(provider, turn, GOOD).splitlines()[0] == "In src/cart.py:4 `def total(items):`."
    first, second = (request.body for request in provider.requests)
    assert second["messages"][:2] == first["messages"]
    assert second["tools"] == first["tools"]
    assert "src/cart.py" in first["messages"][0]["content"]
    assert second["messages"][3]["content"] == "src/cart.py:4: def total(items):"
    assert "pass start=" in second["messages"][4]["content"]
    assert len(second["messages"][4]["content"]) < 15_000
    assert ledger_rows()[0]["read_tok"] == len(CART) // 4


def test_false_citations_go_back_once_and_are_then_marked(provider):
    answer = f"- src/gone.py:1\n- src/cart.py:90\n- src/cart.py:5 `net = 0`\n- {GOOD}"
    lines = ask(provider, answer).splitlines()
    assert ["(unverified)" in line for line in lines[:4]] == [True, True, True, False]
    assert len(provider.requests) == 2
    assert all(why in provider.requests[1].last for why in ("no such file", "has 6 lines", "not in that file"))
    assert "unverified" not in ask(provider, answer, GOOD)


@pytest.mark.parametrize(
    ("cited", "shown"),
    [
        ("src/cart.py:3 `def total`", "src/cart.py:4 `def total(items):`"),
        ("`cart.py:90`: `math.ceil( net )`", "src/cart.py:6 `return math.ceil(net)`"),
        ("`total()` is at (./src/cart.py:4-6)", "`total()` is at (src/cart.py:4 `def total(items):`)"),
        ("src/cart.py#L1 at localhost:8000", "src/cart.py:1 `import math` at localhost:8000"),
        ("see `my docs/read me.md:1`", "see my docs/read me.md:1 `Totals round up.`"),
    ],
)
def test_a_near_miss_is_corrected_without_a_second_request(provider, cited, shown):
    assert ask(provider, cited).splitlines()[0] == shown
    assert len(provider.requests) == 1


def test_not_found_says_what_was_searched(provider):
    text = ask(provider, use(("search", {"pattern": "discount"})), "Not found.")
    assert text.startswith("Not found.")
    assert "searched for `discount`" in text


def test_a_long_answer_is_cut(provider):
    assert len(ask(provider, f"{GOOD}\n" * 60).splitlines()) <= 15


def test_tool_arguments_work_as_an_object_or_a_string_and_the_worker_hears_of_the_rest(provider):
    turn = use(*[("read_file", it) for it in ('{"path": "src/cart.py", "end": "1"}', "", "", '{"path": "sr', "{}")])
    turn.body["choices"][0]["message"]["tool_calls"][1]["function"]["arguments"] = {"path": "src/cart.py", "end": 1}
    ask(provider, turn, GOOD)
    told = [message["content"] for message in provider.requests[1].body["messages"][3:]]
    assert told[:2] == ["1: import math"] * 2
    assert all(each.startswith("Error") for each in told[2:])


def test_reasoning_is_sent_back_to_the_provider_and_not_to_the_agent(provider):
    def strict(request):
        return GOOD if request.body["messages"][2].get("reasoning_content") == "musing" else refuse(400)

    text = ask(provider, use(("list_files", {}), reasoning_content="musing"), strict)
    assert text.startswith("In src/cart.py:4")
    assert "musing" not in text
    assert len(provider.requests) == 2


def test_a_secret_is_reachable_neither_by_reading_nor_by_searching(provider, tmp_path):
    token = "ghp_" + "hunter2x" * 5
    write({".env": "A=hunter2", "k.pem": "hunter2", ".gitignore": "out/", "out/a": "hunter2", "c.py": f"T = '{token}'"})
    write({"private.txt": "hunter2"}, tmp_path)
    os.symlink(".env", "link.txt")
    os.symlink(tmp_path, "up")
    git("add", "-f", ".env")
    names = [".env", "k.pem", "link.txt", "../private.txt", "up/private.txt", "out/a", ".git/config"]
    assert all(it.startswith("Error") for it in results(provider, *(("read_file", {"path": it}) for it in names)))
    found = results(provider, *(("search", {"pattern": "hun.er", "path": it}) for it in [".", "*", *names]))
    assert all(it == "No match." or it.startswith("Error") for it in found)
    assert "hunter2" not in results(provider, ("read_file", {"path": "c.py"}))[0]
    assert "hunter2" not in ask(provider, ".env:1 and link.txt:1 and c.py:1")


def test_a_pathological_pattern_cannot_hang_the_server(provider, monkeypatch):
    monkeypatch.setattr(reading, "SEARCH_SECONDS", 1)
    write({"a.txt": ("a" * 5000 + "!\n") * 200})
    found = results(provider, ("search", {"pattern": r"^(a+)+\1\1b$"}), ("search", {"pattern": "--help("}))
    assert found[0] in ("No match.", "Error: The search took too long or failed. Use a simpler pattern.")
    assert found[1] == "No match."


def test_search_is_bounded_and_finds_files_that_git_tracks_despite_an_ignore_rule(provider):
    write({".gitignore": "lib/", "lib/kept.py": "needle"})
    git("add", "-f", "lib/kept.py")
    git("config", "grep.patternType", "fixed")
    many, kept = results(provider, ("search", {"pattern": "x = 1"}), ("search", {"pattern": "needle"}))
    assert many.endswith("pass skip=50]")
    assert kept == "lib/kept.py:1: needle"


@pytest.mark.parametrize(("setting", "cap"), [("research_turns = 2", "turn"), ("max_call_usd = 0.00001", "cost")])
def test_at_a_cap_the_worker_is_asked_for_what_it_has(provider, setting, cap):
    configure(setting)
    text = ask(provider, lambda it: say(GOOD) if it.body.get("tool_choice") == "none" else use(("list_files", {})))
    assert text.startswith(f"PARTIAL stopped at the {cap} limit\nIn src/cart.py:4")


def test_the_time_cap_also_asks_for_what_it_has(provider):
    configure("research_timeout = 0.001")
    text = ask(provider, lambda it: say(GOOD) if it.body.get("tool_choice") == "none" else use(("list_files", {})))
    assert text.startswith("PARTIAL stopped at the time limit\nIn src/cart.py:4")


def test_cancelling_stops_the_loop(provider):
    hung_up = []
    provider.play(lambda request: hung_up.append(request.hung_up()) or use(("list_files", {})))
    with start_call("research", question="Where?") as server:
        eventually(lambda: provider.requests)
        ENDINGS["cancel"](server)
        assert eventually(lambda: hung_up) == [True]
        server.stdin.close()
    assert len(provider.requests) == 1


def test_paths_narrow_the_view_and_the_chain_gives_fallback(provider):
    assert results(provider, ("search", {"pattern": "total"}), paths=["src"])[0].count("\n") == 0
    assert "fell back from deepseek" in ask(provider, refuse(500), GOOD)


def test_it_works_in_parallel_outside_git_and_from_a_terminal(provider, project):
    records.remove(project / ".git")
    provider.play(lambda it: GOOD if "def total" in it.last else use(("search", {"pattern": "def tot"})))

    async def several():
        async with connect() as client:
            return await asyncio.gather(*(call_with(client, "research", question="Where?") for _ in range(4)))

    assert all(result.text.startswith("In src/cart.py:4") for result in asyncio.run(several()))
    assert offhand("research", "Where?").stdout.startswith("In src/cart.py:4")
