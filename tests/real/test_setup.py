"""`offhand setup` on a terminal, with the real LiteLLM: once, again, and then `offhand uninstall`."""

import json
import stat
from types import SimpleNamespace

import pytest
from support.litellm import PROVIDER_KEY, share_litellm
from support.product import offhand
from support.provider import Provider
from support.sharing import shared_run
from support.terminal import on_a_terminal

from offhand.core import config
from offhand.core.storage import config_dir, data_dir
from offhand.setup import providers, proxy


@pytest.fixture
def empty_path(tmp_path, monkeypatch):
    """The whole PATH, so that no client or worker of the developer's is found."""
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder))
    for provider in providers.PROVIDERS:
        monkeypatch.delenv(provider.base, raising=False)
    yield
    proxy.stop()


@shared_run
def seen(empty_path, home, monkeypatch):
    share_litellm()
    seen = SimpleNamespace(settings="# mine\n" + config.config_file().read_text())
    config.config_file().write_text(seen.settings)
    (home / ".cursor").mkdir()
    with Provider() as provider:
        monkeypatch.setenv("MOONSHOT_API_BASE", provider.url)
        monkeypatch.setenv("HTTPS_PROXY", provider.url)  # No mistake can reach a real provider.
        dialogue = {"Its number": "4", "Moonshot key": PROVIDER_KEY, "offhand to cursor? [y/N]": "y"}
        code, seen.screen = on_a_terminal(["setup", "--local", "none"], dialogue)
        assert code == 0, seen.screen
        seen.master_key = config.master_key_file().read_text()
        seen.authorizations = [request.headers["authorization"] for request in provider.requests]
        seen.cursor = json.loads((home / ".cursor/mcp.json").read_text())
        seen.modes = {stat.S_IMODE(path.stat().st_mode) for path in config_dir().iterdir()}

        monkeypatch.delenv("MOONSHOT_API_BASE")
        lease = proxy.folder() / "lease"
        started = lease.stat().st_mtime_ns
        seen.again = offhand("setup")
        seen.restarted = lease.stat().st_mtime_ns != started

    seen.uninstall = offhand("uninstall")
    seen.still_running = proxy.running()
    seen.files_left = {path.relative_to(home).as_posix() for path in home.rglob("*") if path.is_file()}
    seen.data_left = data_dir().exists()
    seen.settings_left = config.config_file().read_text()
    return seen


def test_no_key_is_shown(seen):
    assert PROVIDER_KEY not in seen.screen
    assert seen.master_key not in seen.screen


def test_the_typed_key_is_used_for_every_alias(seen):
    assert seen.authorizations == [f"Bearer {PROVIDER_KEY}"] * 5


def test_only_their_owner_can_read_the_stored_files(seen):
    assert seen.modes == {0o600}


def test_a_yes_registers_the_client(seen):
    assert "offhand" in seen.cursor["mcpServers"]


def test_a_second_setup_keeps_a_registered_client_up_to_date_unasked(seen):
    assert "Cursor: already set up." in seen.again.stdout


def test_a_second_setup_that_changes_nothing_restarts_nothing(seen):
    assert seen.again.returncode == 0
    assert not seen.restarted


def test_uninstall_stops_the_proxy(seen):
    assert seen.uninstall.returncode == 0
    assert not seen.still_running


def test_uninstall_leaves_only_the_ledger_and_the_users_own_settings(seen):
    assert seen.files_left == {".config/offhand/config.toml", ".local/state/offhand/usage.jsonl"}
    assert seen.settings_left == seen.settings
    assert not seen.data_left
