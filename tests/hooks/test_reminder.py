"""The reminder at each prompt."""

import json
import os
from pathlib import Path

import pytest
from support.hooks import hook_command, output_of, said
from support.product import SERVER, write

from offhand.project import client_consent, consent
from offhand.setup import registration

grants = pytest.mark.parametrize("runs", [[], [False], [False, True]])


def remind(client="claude", prompt="Hello", **variables):
    env = os.environ | {"PATH": "/nowhere"} | variables  # It needs no shell, and no other program.
    return output_of(hook_command("reminder", client), {"prompt": prompt}, env=env)


def allow(runs):
    consent.record(Path("/revoked"), None)
    for number, run in enumerate(runs):
        consent.record(Path(f"/project {number}").absolute(), consent.Grant(hosted=True, run=run))


@grants
def test_the_reminder_is_short_and_teaches_paths(runs):
    allow(runs)
    text = remind()
    assert len(text) <= 240
    assert text.startswith("offhand:")
    assert "by path" in text
    assert "Never read a file and then delegate it" in text


@grants
def test_the_reminder_teaches_just_the_listed_tools(runs):
    allow(runs)
    text = remind()
    taught = [tool for tool in ("delegate", "research", "implement") if f"`{tool}`" in text]
    assert taught == [tool for tool in client_consent.listed_tools() if tool != "savings"]
    assert len(taught) == 1 + len(runs)


def test_the_reminder_finds_consent_where_the_server_does():
    write({"offhand/consent.json": json.dumps({"projects": {os.getcwd(): {"hosted": True, "run": True}}})})
    assert "`implement`" in remind(XDG_CONFIG_HOME=os.getcwd())
    assert "`implement`" not in remind(XDG_CONFIG_HOME=".")


def test_with_damaged_consent_the_reminder_still_teaches_delegate():
    write({consent.consent_file(): "{"})
    assert "`delegate`" in remind()


@pytest.mark.parametrize(
    "name, event", [("codex", "UserPromptSubmit"), ("qwen", "UserPromptSubmit"), ("gemini", "BeforeAgent")]
)
def test_some_clients_get_the_reminder_nested_under_their_event(name, event):
    nested = {"hookEventName": event, "additionalContext": remind().strip()}
    assert json.loads(remind(name)) == {"hookSpecificOutput": nested}


def test_copilot_gets_the_reminder_in_its_own_form():
    assert json.loads(remind("copilot")) == {"additionalContext": remind().strip()}


def test_cursor_gets_the_reminder_in_its_own_form():
    assert json.loads(remind("cursor")) == {"continue": True, "additional_context": remind().strip()}


def test_a_subagent_gets_the_same_reminder():
    assert said("reminder", {"hook_event_name": "SubagentStart"}) == remind().strip()


def test_a_worker_is_not_reminded():
    assert remind(OFFHAND_WORKER="1") == ""


def test_qwen_is_not_reminded_after_a_tool_result():
    assert remind("qwen", prompt="") == ""


def test_qwen_is_reminded_whatever_the_prompt_quotes():
    assert remind("qwen", prompt='What does "prompt": "" mean?')


def test_the_plugins_reminder_gives_way_to_the_one_from_setup():
    assert remind("plugin")
    registration.install_reminder(SERVER)
    assert remind("plugin") == ""
    registration.uninstall()
    assert remind("plugin")
