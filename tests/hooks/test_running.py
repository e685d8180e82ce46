"""What holds for every hook: it fails open, and with nothing to say it loads next to nothing."""

import json
import os
import stat
import subprocess

import pytest
from support.clients import claude_settings, install_program
from support.hooks import event, hook_command, output_of
from support.product import REPOSITORY, SERVER, write

from offhand.core import storage
from offhand.hooks.installed import HOOKS
from offhand.implement.proved import note_proof
from offhand.setup import registration

SLOW_TO_IMPORT = {"asyncio", "dataclasses", "hashlib", "shutil", "site", "subprocess", "tomllib", "typing"}
SHELL_CALL = {"tool_name": "Bash", "tool_input": {"command": "ls"}}
QUIET_EVENTS = [
    ("reminder", {}),
    ("hint", {"tool_calls": [SHELL_CALL]}),
    ("guard", SHELL_CALL),
    ("guard", {"tool_name": "Read", "tool_input": {"file_path": "../long.py"}}),
    ("mod", {"event": "start"}),
]


@pytest.mark.parametrize("hook", HOOKS)
@pytest.mark.parametrize("given", [b"{", b"[]", b"\xff"])
def test_an_event_that_makes_no_sense_stops_nothing(project, hook, given):
    done = subprocess.run(hook_command(hook), input=given, capture_output=True)
    assert done.returncode == 0
    assert done.stdout + done.stderr == b""


def modules_loaded(hook, fields):
    python, *arguments = hook_command(hook)
    given = json.dumps(event(**fields))
    done = subprocess.run([python, "-X", "importtime", *arguments], input=given, capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "offhand.hooks.event" in loaded
    return loaded


@pytest.mark.parametrize("hook, fields", QUIET_EVENTS)
def test_an_everyday_event_loads_no_slow_module(project, hook, fields):
    write({"../long.py": "x = 1\n" * 10_000})
    note_proof(project, "pytest", "j1", [], 0)
    assert modules_loaded(hook, fields) & SLOW_TO_IMPORT == set()


def test_the_commonest_event_does_without_pathlib_too(project):
    assert "pathlib" not in modules_loaded("hint", {"tool_calls": [SHELL_CALL]})


def test_what_the_hooks_remember_is_kept_privately_and_not_for_long(project):
    output_of(hook_command("hint"), event(tool_calls=[SHELL_CALL]))
    (note,) = (storage.state_dir() / "hooks").iterdir()
    assert stat.S_IMODE(note.parent.stat().st_mode) == 0o700
    os.utime(note, (0, 0))
    output_of(hook_command("reminder"), {})
    assert not note.exists()


def test_a_folder_named_offhand_in_the_project_is_not_imported():
    write({"offhand/__init__.py": "print('the project speaks')", "json.py": "print('the project speaks')"})
    assert output_of(hook_command("reminder"), {}).startswith("offhand: give")


def wiring(hooks):
    """Each event and tool that a hook runs for, with the hook's name and time limit."""
    found = set()
    for name, groups in hooks.items():
        for group in groups:
            (hook,) = group["hooks"]
            which = hook["command"].partition("run.py")[2].strip('"').split()[0]
            found |= {(name, tool, which, hook.get("timeout")) for tool in group.get("matcher", "").split("|")}
    return found


def test_the_plugin_has_the_same_hooks_as_setup(home, tmp_path, monkeypatch):
    install_program(tmp_path / "bin", "claude")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    registration.install("claude", SERVER, guards=True)
    plugin = json.loads((REPOSITORY / ".claude-plugin/plugin.json").read_text())
    assert wiring(plugin["hooks"]) == wiring(claude_settings(home)["hooks"])
