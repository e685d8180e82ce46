"""Registration: other people's files stay whole."""

import json
import os
import random
import re
import shutil
import stat
import subprocess
import sys
import tomllib
from pathlib import Path

import json5
import pytest
from support.product import REPOSITORY, SERVER, offhand, write

from offhand.core import storage
from offhand.core.errors import DelegateError
from offhand.setup import clients, settings_file

EDITABLE = ["claude", "codex", "gemini", "qwen", "opencode", "copilot", "cline", "cursor"]
THEIR_HOOK = {"type": "command", "command": "~/bin/delegate-reminder.sh"}
THEIR_JSONC = """\
// My settings
{
  /* Servers */
  "mcpServers": {
    "other": {"command": "true"} // Keep this one.
  }
}
"""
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


@pytest.fixture
def stubs(tmp_path, monkeypatch):
    """Clients whose `mcp add` only notes how it was called, so that every edit is offhand's own."""
    folder = tmp_path / "bin"
    for name in EDITABLE:
        write({name: f'#!/bin/sh\necho {name} "$@" $ANTHROPIC_API_KEY >> "{folder}/calls"\n'}, folder)
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder))
    return folder


def files_in(home):
    return {str(path.relative_to(home)): path.read_bytes().decode() for path in home.rglob("*") if path.is_file()}


def claude_settings(home):
    return json.loads((home / ".claude/settings.json").read_text())


def test_every_client_keeps_its_own_text_and_uninstall_restores_every_byte(home, stubs):
    write(THEIR_FILES, home)
    for name in EDITABLE:
        clients.install(name, SERVER, guards=True)
    installed = files_in(home)
    for name, text in THEIR_FILES.items():
        assert "offhand" in installed[name]
        assert installed[f"{name}.offhand.bak"] == text
        assert all(comment in installed[name] for comment in re.findall(r"(?://|#|/\*) .*", text))
    assert all(ok for _, ok, _ in clients.diagnose())

    assert all("already set up" in clients.install(name, SERVER, guards=True)[0] for name in EDITABLE)
    assert files_in(home) == installed
    clients.uninstall()
    assert files_in(home) == THEIR_FILES


def test_a_clients_own_command_adds_the_server_and_gets_no_key(stubs, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "premium")
    clients.install("claude", ["/python", "server.py"], guards=False)
    assert (stubs / "calls").read_text() == "claude mcp add -s user offhand -- /python server.py\n"


def test_a_careless_mcp_add_costs_no_link_mode_or_comment(home, stubs):
    write({"dotfiles/gemini.json": THEIR_JSONC}, home)
    real, link = home / "dotfiles/gemini.json", home / ".gemini/settings.json"
    real.chmod(0o640)
    link.parent.mkdir()
    link.symlink_to(real)
    added = json.dumps({"mcpServers": {"other": {"command": "true"}, "offhand": {"type": "its own default"}}})
    (stubs / "gemini").write_text(f"#!/bin/sh\n/bin/rm '{link}'; echo '{added}' > '{link}'\n")
    clients.install("gemini", SERVER, guards=False)
    assert link.is_symlink()
    assert stat.S_IMODE(real.stat().st_mode) == 0o640
    assert "// Keep this one." in real.read_text()
    assert "its own default" in real.read_text()


def test_a_failing_mcp_add_stops_the_registration(home, stubs):
    (stubs / "opencode").write_text("#!/bin/sh\necho Unknown argument: global >&2; exit 1\n")
    with pytest.raises(DelegateError, match="Unknown argument: global\nUpdate OpenCode"):
        clients.install("opencode", SERVER, guards=False)
    assert not (home / ".config").exists()


@pytest.mark.parametrize(
    "text, message",
    [
        ('{\n  "permissions": {"deny": ["Read(.env)"],}\n}\n', "line 2, column 4[12]"),
        ('{\n  // Claude Code reads no comments.\n  "model": "opus"\n}\n', "line 2, column 3"),
        ("[]", "should hold a JSON object"),
        ('{"hooks": {"UserPromptSubmit": {"command": "mine"}}}', "`UserPromptSubmit` .* should be a list"),
        ('{"model": "caf\xe9"}'.encode("latin-1"), "UTF-8"),
    ],
)
def test_settings_with_a_mistake_are_named_and_left_alone(home, text, message):
    write({".claude/settings.json": text}, home)
    before = (home / ".claude/settings.json").read_bytes()
    done = offhand("setup", "--hook-only")
    assert done.returncode == 1
    assert re.search(message, done.stderr)
    assert "settings.json" in done.stderr
    assert (home / ".claude/settings.json").read_bytes() == before


def test_a_mistake_in_one_file_stops_setup_before_it_writes_any(home, stubs):
    write({".claude/settings.json": "{,}"}, home)
    with pytest.raises(DelegateError):
        clients.install("claude", SERVER, guards=False)
    assert files_in(home) == {".claude/settings.json": "{,}"}
    assert not (stubs / "calls").exists()


def test_a_syntax_error_gives_its_place_but_never_quotes_a_key(home, stubs):
    write({".gemini/settings.json": '{\n  // Mine\n  "key" "sk-secret"\n}'}, home)
    with pytest.raises(DelegateError, match="line 3, column 9") as error:
        clients.install("gemini", SERVER, guards=False)
    assert "sk-secret" not in str(error.value)


@pytest.mark.parametrize("mode", [0o600, 0o644])
def test_linked_settings_keep_their_link_mode_and_other_hook(home, mode):
    theirs = {"hooks": {"UserPromptSubmit": [{"hooks": [THEIR_HOOK]}]}}
    write({"dotfiles/claude.json": json.dumps(theirs)}, home)
    real, link = home / "dotfiles/claude.json", home / ".claude/settings.json"
    real.chmod(mode)
    link.parent.mkdir()
    link.symlink_to("../dotfiles/claude.json")

    clients.install_reminder()
    clients.install_reminder()
    first, ours = claude_settings(home)["hooks"]["UserPromptSubmit"]
    assert first == {"hooks": [THEIR_HOOK]}
    assert "offhand/hooks/delegate-reminder.sh" in ours["hooks"][0]["command"]
    clients.uninstall()
    assert claude_settings(home) == theirs
    assert link.is_symlink()
    assert stat.S_IMODE(real.stat().st_mode) == mode


def test_stale_copies_of_our_hook_go_but_a_hook_in_the_same_group_stays(home):
    stale = {"type": "command", "command": "/old/offhand/hooks/delegate-reminder.sh"}
    groups = [{"hooks": [stale, THEIR_HOOK]}, {"hooks": [stale]}]
    write({".claude/settings.json": json.dumps({"hooks": {"UserPromptSubmit": groups}})}, home)
    clients.install_reminder()
    theirs, ours = claude_settings(home)["hooks"]["UserPromptSubmit"]
    assert theirs == {"hooks": [THEIR_HOOK]}
    assert str(home) in ours["hooks"][0]["command"]


def test_a_new_command_replaces_the_old_and_what_the_user_added_stays(home, stubs):
    clients.install("claude", ["/old/python", "-m", "offhand"], guards=True)
    edited = json.loads((home / ".claude.json").read_text())
    edited["mcpServers"]["offhand"]["env"]["DELEGATE_TIMEOUT"] = "300"
    write({".claude.json": json.dumps(edited)}, home)
    clients.install("claude", SERVER, guards=False)
    entry = json.loads((home / ".claude.json").read_text())["mcpServers"]["offhand"]
    assert [entry["command"], *entry["args"]] == SERVER
    assert entry["env"]["DELEGATE_TIMEOUT"] == "300"
    guards = claude_settings(home)["hooks"]["PreToolUse"]
    assert len(guards) == 2
    assert "/old/python" not in str(guards)


def test_uninstall_keeps_what_was_written_after_setup(home, stubs):
    clients.install("codex", SERVER, guards=False)
    later = '# My other server\n[mcp_servers.other]\ncommand = "true"\n'
    config, skill = home / ".codex/config.toml", home / ".agents/skills/offhand/SKILL.md"
    config.write_text(config.read_text().replace("20000", "5") + later)
    skill.write_text("My own wording")
    clients.uninstall()
    assert later in config.read_text()
    assert tomllib.loads(config.read_text()).keys() == {"mcp_optional_startup_grace_ms", "mcp_servers"}
    assert "offhand" not in config.read_text()
    assert not skill.exists()
    assert settings_file.backup_of(skill).read_text() == "My own wording"


def test_uninstall_goes_on_past_a_broken_file_and_names_it(home, stubs):
    for name in ("claude", "cursor"):
        clients.install(name, SERVER, guards=False)
    write({".claude.json": '{"offhand",', ".gemini/settings.json": "never ours, and broken"}, home)
    with pytest.raises(DelegateError, match=r"\.claude\.json has a syntax error") as error:
        clients.uninstall()
    assert "gemini" not in str(error.value)
    assert files_in(home).keys() == {".claude.json", ".gemini/settings.json"}


def test_a_clients_home_can_be_moved(home, stubs, tmp_path, monkeypatch):
    for variable in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "moved"))
    for name in ("claude", "codex", "gemini"):
        clients.install(name, SERVER, guards=False)
    moved = files_in(tmp_path / "moved").keys()
    assert moved >= {".claude.json", "settings.json", "config.toml", ".gemini/settings.json"}
    assert {path.name for path in home.iterdir()} == {".agents", ".local"}


def test_only_installed_clients_are_found(home, stubs):
    for name in set(EDITABLE) - {"qwen"}:
        (stubs / name).unlink()
    for folder in (".cursor", ".codex"):
        (home / folder).mkdir()
    assert clients.found() == ["qwen", "cursor"]


@pytest.mark.parametrize("name", ["vscode", "windsurf", "claude-desktop", "claude"])
def test_a_client_that_setup_cannot_edit_gets_a_snippet(home, name, monkeypatch):
    monkeypatch.setenv("PATH", str(home))
    monkeypatch.setenv("XDG_CONFIG_HOME", "/elsewhere")
    servers = json.loads(clients.install(name, SERVER, guards=False)[-1])
    entry = servers["servers" if name == "vscode" else "mcpServers"]["offhand"]
    assert [entry["command"], *entry["args"]] == SERVER
    assert entry["env"]["XDG_CONFIG_HOME"] == "/elsewhere"
    assert files_in(home) == {}


def test_diagnose_names_each_fault_with_its_fix(home, stubs, tmp_path):
    def faults():
        return {what: detail for what, ok, detail in clients.diagnose() if not ok}

    assert "offhand setup --client claude" in faults()["registration"]
    for name in EDITABLE:
        clients.install(name, [sys.executable, str(tmp_path / "moved.py")], guards=False)
    assert [detail.count("moved.py is gone") for detail in faults().values()] == [1] * len(EDITABLE)

    (tmp_path / "moved.py").touch()
    (home / ".codex/hooks.json").unlink()
    assert faults().keys() == {"Codex reminder"}
    assert "--client codex" in faults()["Codex reminder"]
    shutil.rmtree(storage.data_dir() / "hooks")
    assert "delegate-reminder.sh is gone" in faults()["Claude Code reminder"]


def test_the_hook_outlives_the_clone_and_never_blocks_a_prompt(tmp_path):
    clone, env = tmp_path / "my clone", os.environ | {"HOME": str(tmp_path / "it's my home")}
    for name in ("offhand", "hooks"):
        shutil.copytree(REPOSITORY / name, clone / name)
    shutil.copy(REPOSITORY / "SKILL.md", clone)
    assert offhand("setup", "--hook-only", env=env | {"PYTHONPATH": str(clone)}).returncode == 0
    command = claude_settings(Path(env["HOME"]))["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"]

    shutil.rmtree(clone)
    assert "`delegate`" in subprocess.check_output(command, shell=True, env=env, text=True)
    shutil.rmtree(Path(env["HOME"], ".local"))
    assert subprocess.check_output(command, shell=True, env=env, stderr=subprocess.STDOUT) == b""


@pytest.mark.parametrize("seed", range(5))
def test_any_edit_of_a_commented_file_keeps_the_comments_around_it(seed):
    chance = random.Random(seed)

    def gap():
        number = chance.randrange(10**9)
        return chance.choice(["", " ", "\n  ", f" // c{number}\n", f"\n// c{number}\r\n  ", f"/* c{number} */"])

    for _ in range(40):
        old, new = (chance.sample("abcdé", chance.randrange(5)) for _ in range(2))
        comma = chance.choice(["", ","]) * bool(old)
        items = ",".join(f'{gap()}"{name}"' for name in old)
        members = ",".join(f'{gap()}"{name}": 1' for name in old)
        text = f'{gap()}{{"list": [{items}{comma}{gap()}],{gap()}"table": {{{members}{comma}{gap()}}}}}{gap()}'
        content = {"list": new, "table": {name: chance.choice([1, [2]]) for name in new}}
        edited = settings_file.rewritten(Path("settings.json"), text, content, comments=True)
        assert json5.loads(edited) == content
        assert sorted(re.findall(r"c\d+", edited)) == sorted(re.findall(r"c\d+", text))
