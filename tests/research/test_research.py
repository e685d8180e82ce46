"""research, from the question to the answer."""

import asyncio
import shutil

import pytest
from support.product import call_with, connect, offhand
from support.provider import refuse, use
from support.research import GOOD, research, use_tools

pytestmark = pytest.mark.usefixtures("sources")


def search_then_answer(request):
    return GOOD if "def total" in request.last else use(("search", {"pattern": "def tot"}))


def test_the_worker_is_shown_the_projects_files(provider):
    research(provider, GOOD)
    assert "src/cart.py" in provider.requests[0].body["messages"][0]["content"]


def test_not_found_says_what_was_searched(provider):
    text = research(provider, use(("search", {"pattern": "discount"})), "Not found.")
    assert text.startswith("Not found.")
    assert "searched for `discount`" in text


def test_a_long_answer_is_cut(provider):
    lines = research(provider, f"{GOOD}\n" * 100).splitlines()
    assert len(lines) == 62
    assert "40 more lines cut" in lines[-1]


def test_source_lines_never_crowd_out_the_answer(provider):
    lines = research(provider, "\n".join(f"Step src/big.py:{n}0-{n}9." for n in range(1, 21))).splitlines()
    assert sum(line.startswith("Step") for line in lines) == 20
    assert len(lines) == 62


def test_paths_narrow_the_view(provider):
    assert use_tools(provider, ("search", {"pattern": "total"}), paths=["src"])[0].count("\n") == 0


def test_the_chain_gives_fallback(provider):
    assert "fell back from deepseek" in research(provider, refuse(500), GOOD)


def test_it_works_outside_git(provider, project):
    shutil.rmtree(project / ".git")
    assert research(provider, search_then_answer).startswith("In src/cart.py:4")


def test_several_questions_run_at_once_outside_git(provider, project):
    shutil.rmtree(project / ".git")  # Each call then needs a scratch repository of its own.
    provider.play(search_then_answer)

    async def several():
        async with connect() as client:
            return await asyncio.gather(*(call_with(client, "research", question="Where?") for _ in range(4)))

    assert all(result.text.startswith("In src/cart.py:4") for result in asyncio.run(several()))


def test_it_works_from_a_terminal(provider):
    provider.play(search_then_answer)
    assert offhand("research", "Where?").stdout.startswith("In src/cart.py:4")
