"""`research` answers Explore, and whenever it cannot, the real one runs."""

import json
import subprocess
from types import SimpleNamespace

import pytest
from support.hooks import TURNED_OFF, UNANSWERED, event, hook_command, mod_event, mod_reply, output_of
from support.product import configure, eventually, ledger_rows, write
from support.provider import refuse
from support.research import GOOD
from support.sharing import shared_run

from offhand.project import consent

pytestmark = pytest.mark.usefixtures("sources")
QUESTION = "Where is the total calculated?"


def agent_call(facts=None, **arguments):
    asked = {"subagent_type": "Explore", "description": "Find the total", "prompt": QUESTION} | arguments
    return mod_event("explore", tool_input=asked, verdict={}, **facts or {})


def explore(facts=None, **arguments):
    """The answer that stands in for Explore's. With none, the real one runs."""
    return mod_reply(agent_call(facts, **arguments)).get("text", "")


@pytest.fixture(autouse=True)
def good_answer(provider):
    provider.play(GOOD)


@shared_run
def answered(provider):
    return SimpleNamespace(text=explore(), request=provider.requests[0], rows=ledger_rows())


def test_explores_question_goes_to_the_cheap_model(answered):
    assert QUESTION in answered.request.text


def test_the_answer_is_labelled_and_has_its_citations_checked(answered):
    assert answered.text.startswith("offhand:")
    assert "a cheap model" in answered.text
    assert "src/cart.py:4" in answered.text
    assert "def total(items):" in answered.text


def test_the_answer_says_how_to_get_the_real_explore(answered):
    assert "repeat this call" in answered.text


def test_the_answer_is_in_the_ledger(answered):
    assert [row["kind"] for row in answered.rows] == ["explore"]


@pytest.mark.parametrize("change", [{}, {"prompt": "Look harder for the total."}, {"description": "Look again"}])
def test_an_agent_that_asks_again_gets_the_real_explore(provider, change):
    explore()
    provider.play(GOOD)
    assert explore(**change) == ""
    assert provider.requests == []


def test_another_question_is_answered_too():
    explore()
    assert explore(description="Find the rounding", prompt="Where do totals round?")


@pytest.mark.parametrize("reply", [refuse(500), "Not found.", "It is in the cart.", "In src/till.py:9 `def ring(`."])
def test_the_real_explore_runs_when_research_fails_or_finds_nothing(provider, reply):
    provider.play(reply)
    assert explore() == ""
    assert provider.requests


def test_the_real_explore_runs_when_the_endpoint_is_down(provider):
    provider.shutdown()
    provider.server_close()
    assert explore() == ""


def test_the_real_explore_runs_when_research_is_slow(provider):
    configure("research_timeout = 0.5\n")
    provider.play(lambda request: request.hung_up() or GOOD)
    assert explore() == ""
    assert [row["ok"] for row in ledger_rows()] == [False]


def test_an_interrupted_answer_is_still_in_the_ledger(provider):
    provider.play(lambda request: request.hung_up() or GOOD)
    with subprocess.Popen(hook_command("mod"), stdin=subprocess.PIPE, text=True) as hook:
        hook.stdin.write(json.dumps(agent_call()))
        hook.stdin.close()
        eventually(lambda: provider.requests)
        hook.terminate()
    assert [row["ok"] for row in ledger_rows()] == [False]


REASONS = {
    "setting": lambda project: configure("answer_explore = false\n"),
    "broken settings": lambda project: configure("answer_explore = "),
    "no consent": lambda project: consent.record(project, None),
}


@pytest.mark.parametrize("reason", REASONS)
def test_nothing_is_sent_where_the_person_does_not_want_it(provider, project, reason):
    REASONS[reason](project)
    assert explore() == ""
    assert provider.requests == []


@pytest.mark.parametrize(
    "facts", [{"server": TURNED_OFF}, {"research": UNANSWERED}, {"research": {"decision": "deny"}}, {"research": {}}]
)
def test_nothing_is_sent_unless_the_client_would_run_research_unasked(provider, facts):
    assert explore(facts) == ""
    assert provider.requests == []


def test_the_settings_hook_of_an_earlier_release_is_silent(provider):
    given = event(hook_event_name="PreToolUse", tool_name="Agent", tool_input=agent_call()["tool_input"])
    assert output_of(hook_command("explore"), given) == ""
    assert provider.requests == []


def test_the_variables_of_the_servers_registration_hold(provider, home, monkeypatch):
    monkeypatch.setenv("DELEGATE_BASE_URL", "not an address")
    monkeypatch.setenv("MY_ENDPOINT", provider.url)
    servers = {"offhand": {"env": {"DELEGATE_BASE_URL": "${MY_ENDPOINT}"}}}
    write({".claude.json": json.dumps({"mcpServers": servers})}, home)
    assert explore()


@pytest.mark.parametrize("place", ["{tmp}/home/other", "~/other", "`../home/other`."])
def test_a_question_about_another_folder_gets_the_real_explore(home, tmp_path, place):
    write({"other/cart.py": ""}, home)
    assert explore(prompt=f"Where is the total calculated in {place.format(tmp=tmp_path)}") == ""


def test_the_projects_own_paths_and_what_only_looks_like_one_are_no_obstacle(project):
    assert explore(prompt=f"In {project}/src, where is the net / gross total of /api/cart and src/cart.py?")
