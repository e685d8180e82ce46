"""An install made by release 0.1.0, which wrote the files in tests/stored/version-1/clients."""

from types import SimpleNamespace

import pytest
from support.clients import claude_settings, files_in, install_program
from support.hooks import event, hook_command, output_of
from support.product import offhand, write
from support.releases import restore_clients
from support.sharing import shared_run

from offhand.setup import client_checks, registration


@pytest.fixture(autouse=True)
def released_install(home, programs):
    for name in ("claude", "codex"):
        install_program(programs, name)
    restore_clients("version-1")
    write({"delegate-reminder.sh": "", "guard.py": ""}, home / ".local/share/offhand/hooks")


def faults():
    return {check.check: check.detail for check in client_checks.diagnose() if not check.ok}


@pytest.mark.parametrize("part", ["reminder", "guards", "hints", "mod"])
def test_the_doctor_says_that_setup_is_needed(part):
    assert faults()[f"Claude Code {part}"].endswith("Run `offhand setup --client claude`.")


def test_the_doctor_tells_an_old_hook_from_a_missing_one():
    assert "another version" in faults()["Codex reminder"]
    assert "missing" in faults()["Codex hints"]


def test_the_plugin_adds_no_second_reminder_to_an_old_one():
    assert output_of(hook_command("reminder", "plugin"), {}) == ""


def test_uninstall_removes_an_install_that_was_never_upgraded(home):
    registration.uninstall()
    assert files_in(home) == {}


@shared_run
def upgraded(home, provider):
    """A plain `offhand setup`, without a terminal. Then a hook runs, and offhand is uninstalled."""
    shown = offhand("setup").stdout
    files = files_in(home)
    settings = files[".claude/settings.json"] + files[".codex/hooks.json"]
    seen = SimpleNamespace(shown=shown, faults=faults(), settings=settings, hooks=claude_settings(home)["hooks"])
    output_of(hook_command("hint"), event(tool_calls=[]))
    offhand("uninstall")
    seen.left = list(files_in(home))
    return seen


def test_setup_upgrades_every_client_that_has_offhand(upgraded):
    assert upgraded.faults == {}


def test_no_old_hook_is_left(upgraded):
    assert "delegate-reminder.sh" not in upgraded.settings
    assert "guard.py" not in upgraded.settings


def test_each_hook_is_there_once_and_the_guards_stay(upgraded):
    groups = {name: len(groups) for name, groups in upgraded.hooks.items()}
    assert groups == {"UserPromptSubmit": 1, "SubagentStart": 1, "PostToolBatch": 1, "PreToolUse": 2}


def test_setup_says_that_explore_is_answered_and_how_to_stop_that(upgraded):
    assert "`research` answers Claude Code's Explore" in upgraded.shown
    assert "`answer_explore = false`" in upgraded.shown


def test_guards_that_are_there_are_not_offered_again(upgraded):
    assert "--guards" not in upgraded.shown


def test_after_an_upgrade_uninstall_leaves_only_the_ledger(upgraded):
    assert upgraded.left == [".local/state/offhand/usage.jsonl"]
