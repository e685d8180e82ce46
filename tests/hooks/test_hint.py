"""Hints come at the moment when they pay, once, and only for a tool that would work."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.hooks import event, hook_command, output_of, said
from support.product import configure, write

from offhand.core import config
from offhand.core.budget import Budget
from offhand.project import consent

pytestmark = pytest.mark.usefixtures("provider", "project")


def tool(name, **arguments):
    return {"tool_name": name, "tool_input": arguments}


READ = tool("Read", file_path="cart.py")
SEARCH = tool("Bash", command="grep -rn total src | head")
EDIT = tool("Edit", file_path="cart.py")
CHECK = tool("Bash", command="pytest -q 2>&1 | tail")
PLAN = tool("ExitPlanMode", plan="Change `total()`.\n\n## Verify\nRun `npm test`, and look at `cart.js`.")


@pytest.fixture(autouse=True)
def without_a_sandbox():
    configure("sandbox = false\n")


def batch(*calls, **fields):
    return event(hook_event_name="PostToolBatch", tool_calls=calls, **fields)


def turn(*calls, **fields):
    return said("hint", batch(*calls, **fields))


def explore(**fields):
    """What is said after the second turn of exploring."""
    turn(READ, **fields)
    return turn(SEARCH, **fields)


def start_second_round(check=CHECK, **fields):
    return turn(EDIT, check, EDIT, **fields)


def test_the_research_hint_comes_after_the_second_read_only_turn_and_once():
    hints = [turn(READ, SEARCH, READ), turn(SEARCH), turn(READ), turn(EDIT), turn(READ), turn(READ)]
    assert [bool(hint) for hint in hints] == [False, True, False, False, False, False]
    assert "research(question=" in hints[1]


def test_a_turn_that_does_more_than_look_ends_the_run():
    turn(READ)
    turn(READ, tool("Bash", command="git commit -m x"))
    assert turn(READ) == ""


def test_keeping_a_list_of_tasks_does_not_end_the_run():
    turn(READ)
    turn(tool("TaskUpdate"))
    assert turn(READ)


def test_a_new_prompt_starts_the_count_again():
    turn(READ)
    assert turn(READ, prompt_id="second") == ""


def test_a_new_prompt_may_get_the_hint_again():
    assert explore()
    assert explore(prompt_id="second")


def test_sessions_are_counted_apart():
    turn(READ)
    assert turn(READ, session_id="two") == ""


def test_the_implement_hint_comes_as_the_second_round_starts_and_once():
    hints = [turn(CHECK), turn(EDIT), turn(EDIT), turn(CHECK), turn(EDIT), turn(CHECK), turn(EDIT)]
    assert [bool(hint) for hint in hints] == [False, False, False, False, True, False, False]


def test_the_implement_hint_has_the_agents_own_check_ready():
    check = tool("Bash", command='pytest -k "a or b"')
    assert r'implement(task="WHAT IS LEFT TO DO", check="pytest -k \"a or b\"")' in start_second_round(check)


def test_a_check_too_long_to_repeat_is_left_to_the_agent():
    assert 'check="THE TEST COMMAND"' in start_second_round(tool("Bash", command="pytest " + "tests/a.py " * 50))


def test_below_the_projects_top_the_call_names_the_folder(project):
    write({"web/cart.js": ""})
    assert f"dir={json.dumps(str(project / 'web'))}" in start_second_round(cwd="web")


def test_an_approved_plan_gets_the_hint_with_the_plans_own_check():
    assert 'implement(task="THE STEP, IN FULL", check="npm test")' in turn(PLAN, permission_mode="acceptEdits")


def test_a_plan_without_a_check_gets_the_one_from_an_earlier_prompt():
    turn(CHECK)
    assert 'check="pytest -q' in turn(tool("ExitPlanMode", plan="Fix it."), prompt_id="second")


def test_a_rejected_plan_gets_no_hint():
    assert turn(PLAN, permission_mode="plan") == ""


def test_a_hint_only_adds_text():
    output = json.loads(output_of(hook_command("hint"), batch(PLAN)))
    assert output.keys() == {"hookSpecificOutput"}
    assert output["hookSpecificOutput"].keys() == {"hookEventName", "additionalContext"}


@pytest.mark.parametrize("moment", [explore, start_second_round, lambda: turn(PLAN)])
def test_a_hint_is_short_and_names_offhand_first(moment):
    hint = moment()
    assert hint.startswith("offhand:")
    assert len(hint) <= 240


@pytest.mark.parametrize("server", ["mcp__offhand", "mcp__plugin_offhand_offhand"])
def test_an_agent_that_has_used_the_tool_gets_no_hint(server):
    turn(tool(f"{server}__implement"))
    assert start_second_round() == ""


def test_a_subagent_gets_no_hint():
    assert explore(agent_id="a1") == ""


def test_there_is_no_hint_outside_an_allowed_project(tmp_path):
    assert explore(cwd=tmp_path) == ""


def test_without_consent_to_run_commands_only_research_is_hinted(project):
    consent.record(project, consent.Grant(hosted=True))
    assert start_second_round() == ""
    assert explore()


def test_there_is_no_hint_when_consent_does_not_reach_the_models(project, provider):
    consent.record(project, consent.Grant(hosted=False))
    provider.deployments = [{"model_name": "flash", "litellm_params": {"model": "deepseek/deepseek-flash"}}]
    assert explore() == ""


@pytest.mark.parametrize("moment", [explore, start_second_round])
def test_there_is_no_hint_when_the_endpoint_is_down(provider, moment):
    provider.shutdown()
    provider.server_close()
    assert moment() == ""


def test_a_hint_does_not_start_the_managed_proxy(monkeypatch, provider, home):
    monkeypatch.delenv("DELEGATE_BASE_URL")
    configure(f"proxy_port = {provider.server_port}\n")
    write({config.master_key_file(): "sk-made-up"})
    assert explore()
    assert provider.gets == []


def test_implement_is_not_hinted_without_a_sandbox(monkeypatch):
    configure("")
    monkeypatch.setenv("PATH", "/nowhere")
    assert start_second_round() == ""


def test_implement_is_not_hinted_once_the_days_budget_is_spent():
    settings = config.load()
    Budget.for_job(settings, spent=0).charge(settings.max_day_usd)
    assert start_second_round() == ""


@pytest.mark.parametrize("rule", ["mcp__offhand", "mcp__offhand__*", "mcp__plugin_offhand_offhand__research"])
def test_a_tool_that_the_person_has_denied_is_not_hinted(rule):
    write({".claude/settings.local.json": json.dumps({"permissions": {"deny": [rule]}})})
    assert explore() == ""


def codex(call):
    return said("hint", event(hook_event_name="PostToolUse", prompt_id=None, turn_id="t1", **call), "codex")


def test_codex_gets_the_research_hint_after_its_fourth_look():
    assert [bool(codex(SEARCH)) for _ in range(5)] == [False, False, False, True, False]


def test_codex_gets_the_implement_hint():
    patch = tool("apply_patch", command="*** Begin Patch")
    codex(patch)
    codex(CHECK)
    assert "implement(" in codex(patch)


def test_calls_that_end_together_get_one_hint():
    for _ in range(3):
        codex(SEARCH)
    with ThreadPoolExecutor(4) as pool:
        hints = list(pool.map(codex, [SEARCH] * 4))
    assert len([hint for hint in hints if hint]) == 1
