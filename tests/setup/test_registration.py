"""Registering with a client, and leaving it."""

import io
import json
import os
import re
import shutil
import subprocess
import tomllib
from contextlib import redirect_stdout
from types import SimpleNamespace

import pytest
from support.clients import EDITABLE, THEIR_JSONC, claude_server, claude_settings, files_in, install_program
from support.product import REPOSITORY, SERVER, offhand, write
from support.sharing import shared_run

from offhand.core import process
from offhand.core.errors import DelegateError
from offhand.setup import client_checks, clients, registration, settings_file

THEIR_HOOK = {"type": "command", "command": "~/bin/delegate-reminder.sh"}
THEIR_FILES = {
    ".claude.json": '{\n  "mcpServers": {\n    "other": {\n      "command": "true"\n    }\n  }\n}',
    ".claude/settings.json": '{\r\n\t"permissions": {\r\n\t\t"deny": ["Read(.env)"]\r\n\t}\r\n}\r\n',
    ".codex/config.toml": '# My settings\nmodel = "m" # Keep this one.\n\n[mcp_servers.other]\ncommand = "true"\n',
    ".codex/AGENTS.md": "# My rules\n\nBe brief.\n",
    ".gemini/settings.json": THEIR_JSONC,
    ".qwen/settings.json": "\ufeff" + THEIR_JSONC,
    ".config/opencode/opencode.jsonc": '{\n  // Keep this one.\n  "permissions": [\n    {"action": "*"},\n  ],\n}\n',
    ".copilot/mcp-config.json": THEIR_JSONC,
    ".cursor/mcp.json": THEIR_JSONC,
}


def install_everywhere():
    with redirect_stdout(io.StringIO()) as shown:
        for name in EDITABLE:
            registration.install(name, SERVER, guards=True)
    return shown.getvalue()


@shared_run
def every_client(home, stubs):
    """Set up twice over the users' own files, and then uninstalled."""
    write(THEIR_FILES, home)
    install_everywhere()
    seen = SimpleNamespace(installed=files_in(home), checks=client_checks.diagnose())
    seen.second_report = install_everywhere()
    seen.installed_again = files_in(home)
    registration.uninstall()
    seen.uninstalled = files_in(home)
    return seen


def test_every_clients_file_gains_offhand(every_client):
    for name in THEIR_FILES:
        assert "offhand" in every_client.installed[name]


def test_every_changed_file_has_a_backup(every_client):
    for name, text in THEIR_FILES.items():
        assert every_client.installed[f"{name}.offhand.bak"] == text


def test_every_comment_survives(every_client):
    for name, text in THEIR_FILES.items():
        for comment in re.findall(r"(?://|#|/\*) .*", text):
            assert comment in every_client.installed[name]


def test_the_doctor_finds_no_fault_after_setup(every_client):
    assert [check for check in every_client.checks if not check.ok] == []


def test_a_second_setup_changes_nothing_and_says_so(every_client):
    assert every_client.installed_again == every_client.installed
    assert every_client.second_report.count("already set up") == len(EDITABLE)


def test_uninstall_restores_every_byte(every_client):
    assert every_client.uninstalled == THEIR_FILES


def test_a_clients_own_command_adds_the_server_and_gets_no_key(stubs, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "premium")
    registration.install("claude", ["/python", "server.py"], guards=False)
    assert (stubs / "calls").read_text() == "claude mcp add -s user offhand -- /python server.py\n"


def test_a_failing_mcp_add_stops_the_registration(home, programs):
    install_program(programs, "opencode", "echo Unknown argument: global>&2 && exit 1")
    with pytest.raises(DelegateError, match="Unknown argument: global\nUpdate OpenCode"):
        registration.install("opencode", SERVER, guards=False)
    assert not (home / ".config").exists()


def test_a_mistake_in_one_file_stops_setup_before_it_writes_any(home, stubs):
    write({".claude/settings.json": "{,}"}, home)
    with pytest.raises(DelegateError):
        registration.install("claude", SERVER, guards=False)
    assert files_in(home) == {".claude/settings.json": "{,}"}
    assert not (stubs / "calls").exists()


def write_prompt_hooks(home, groups):
    write({".claude/settings.json": json.dumps({"hooks": {"UserPromptSubmit": groups}})}, home)


def test_the_reminder_is_added_once_after_the_users_own_hook(home):
    write_prompt_hooks(home, [{"hooks": [THEIR_HOOK]}])
    registration.install_reminder(SERVER)
    registration.install_reminder(SERVER)
    theirs, ours = claude_settings(home)["hooks"]["UserPromptSubmit"]
    assert theirs == {"hooks": [THEIR_HOOK]}
    assert "offhand/hooks/run.py reminder" in ours["hooks"][0]["command"]


def test_uninstall_leaves_the_users_own_hook(home):
    write_prompt_hooks(home, [{"hooks": [THEIR_HOOK]}])
    before = claude_settings(home)
    registration.install_reminder(SERVER)
    registration.uninstall()
    assert claude_settings(home) == before


def test_stale_copies_of_our_hook_go_but_a_hook_in_the_same_group_stays(home):
    stale = {"type": "command", "command": "/old/offhand/hooks/delegate-reminder.sh"}
    write_prompt_hooks(home, [{"hooks": [stale, THEIR_HOOK]}, {"hooks": [stale]}])
    registration.install_reminder(SERVER)
    theirs, ours = claude_settings(home)["hooks"]["UserPromptSubmit"]
    assert theirs == {"hooks": [THEIR_HOOK]}
    assert home.as_posix() in ours["hooks"][0]["command"]


@pytest.fixture
def moved_server(home, stubs):
    """Set up with guards, given a variable by the user, and set up again with another command and no --guards."""
    registration.install("claude", ["/old/python", "-m", "offhand"], guards=True)
    edited = json.loads((home / ".claude.json").read_text())
    edited["mcpServers"]["offhand"]["env"]["DELEGATE_TIMEOUT"] = "300"
    write({".claude.json": json.dumps(edited)}, home)
    registration.install("claude", SERVER, guards=False)


def test_a_new_command_replaces_the_old(home, moved_server):
    entry = claude_server(home)
    assert [entry["command"], *entry["args"]] == SERVER


def test_a_variable_that_the_user_gave_the_server_stays(home, moved_server):
    assert claude_server(home)["env"]["DELEGATE_TIMEOUT"] == "300"


def test_installed_guards_stay_and_follow_the_server(home, moved_server):
    groups = claude_settings(home)["hooks"]["PreToolUse"]
    assert [group["matcher"] for group in groups] == ["Read", "Bash"]
    assert "/old/python" not in str(groups)


def test_uninstall_keeps_settings_written_after_setup(home, stubs):
    registration.install("codex", SERVER, guards=False)
    later = '# My other server\n[mcp_servers.other]\ncommand = "true"\n'
    config = home / ".codex/config.toml"
    config.write_text(config.read_text().replace("20000", "5") + later)
    registration.uninstall()
    assert later in config.read_text()
    assert tomllib.loads(config.read_text()).keys() == {"mcp_optional_startup_grace_ms", "mcp_servers"}
    assert "offhand" not in config.read_text()


def test_uninstall_keeps_an_edited_skill_as_a_backup(home, stubs):
    registration.install("codex", SERVER, guards=False)
    skill = home / ".agents/skills/offhand/SKILL.md"
    skill.write_text("My own wording")
    registration.uninstall()
    assert not skill.exists()
    assert settings_file.backup_of(skill).read_text() == "My own wording"


def test_uninstall_goes_on_past_a_broken_file_and_names_it(home, stubs):
    for name in ("claude", "cursor"):
        registration.install(name, SERVER, guards=False)
    write({".claude.json": '{"offhand",', ".gemini/settings.json": "never ours, and broken"}, home)
    with pytest.raises(DelegateError, match=r"\.claude\.json has a syntax error") as error:
        registration.uninstall()
    assert "gemini" not in str(error.value)
    assert files_in(home).keys() == {".claude.json", ".gemini/settings.json"}


def test_a_clients_home_can_be_moved(home, stubs, tmp_path, monkeypatch):
    for variable in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "moved"))
    for name in ("claude", "codex", "gemini"):
        registration.install(name, SERVER, guards=False)
    moved = files_in(tmp_path / "moved").keys()
    assert moved >= {".claude.json", "settings.json", "config.toml", ".gemini/settings.json"}
    assert {path.name for path in home.iterdir()} == {".agents", ".local"}


def test_only_installed_clients_are_found(home, programs):
    install_program(programs, "qwen")
    for folder in (".cursor", ".codex"):
        (home / folder).mkdir()
    assert clients.found() == ["qwen", "cursor"]


@pytest.mark.parametrize("name", ["vscode", "windsurf", "claude-desktop"])
def test_a_client_that_setup_cannot_edit_gets_a_snippet(home, name, monkeypatch, capsys):
    monkeypatch.setenv("XDG_CONFIG_HOME", "/elsewhere")
    registration.install(name, SERVER, guards=False)
    snippet = json.loads(capsys.readouterr().out.partition("\n")[2])
    entry = snippet["servers" if name == "vscode" else "mcpServers"]["offhand"]
    assert [entry["command"], *entry["args"]] == SERVER
    assert entry["env"]["XDG_CONFIG_HOME"] == "/elsewhere"
    assert files_in(home) == {}


@pytest.mark.parametrize("name", ["claude", "cursor"])
def test_a_missing_client_is_an_error_with_the_snippet(home, name):
    with pytest.raises(DelegateError, match='(?s)was not found.*"mcpServers"'):
        registration.install(name, SERVER, guards=False)
    assert files_in(home) == {}


@pytest.fixture
def from_a_clone(tmp_path):
    """The reminder, installed from a clone into a home whose path needs quoting."""
    clone = tmp_path / "my clone"
    home = tmp_path / "it's my home"
    env = os.environ | process.home_variables(home) | {"PATH": os.defpath}
    for name in ("offhand", "hooks"):
        shutil.copytree(REPOSITORY / name, clone / name)
    shutil.copy(REPOSITORY / "SKILL.md", clone)
    assert offhand("setup", "--hook-only", env=env | {"PYTHONPATH": str(clone)}).returncode == 0
    command = claude_settings(home)["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"]

    def remind():
        return subprocess.check_output(command, shell=True, env=env, stderr=subprocess.STDOUT, text=True)

    return SimpleNamespace(clone=clone, home=home, remind=remind)


def test_the_reminder_works_from_paths_that_need_quoting(from_a_clone):
    assert "`delegate`" in from_a_clone.remind()


def test_the_reminder_is_silent_once_offhand_is_gone(from_a_clone):
    shutil.rmtree(from_a_clone.clone)
    assert from_a_clone.remind() == ""


def test_a_hook_finds_the_package_of_a_wheel(home, tmp_path):
    (tmp_path / "offhand").symlink_to(REPOSITORY / "offhand")
    registration.install_reminder([SERVER[0], str(tmp_path / "offhand/bundled/server.py")])
    command = claude_settings(home)["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"]
    assert "`delegate`" in subprocess.check_output(command, shell=True, stdin=subprocess.DEVNULL, text=True)


def test_a_missing_hook_never_blocks_a_prompt(from_a_clone):
    shutil.rmtree(from_a_clone.home / ".local")
    assert from_a_clone.remind() == ""


def test_uninstall_leaves_no_folder_of_the_mod(home, stubs):
    registration.install("claude", SERVER, guards=False)
    registration.uninstall()
    assert not (home / ".claude/skills/offhand").exists()
