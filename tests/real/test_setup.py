"""`offhand setup` on a terminal, with the real LiteLLM."""

import json
import stat

import pytest
from support.litellm import PROVIDER_KEY, share_litellm
from support.product import offhand
from support.provider import Provider
from support.terminal import on_a_terminal

from offhand.core import config
from offhand.core.storage import config_dir, data_dir
from offhand.setup import providers, proxy


@pytest.fixture(autouse=True)
def empty_path(tmp_path, monkeypatch):
    """The whole PATH, so that no client or worker of the developer's is found."""
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder))
    for provider in providers.PROVIDERS:
        monkeypatch.delenv(provider.base, raising=False)
    yield
    proxy.stop()


def test_a_key_typed_on_a_terminal_is_hidden_stored_used_and_uninstalled(home, monkeypatch):
    share_litellm()
    config.config_file().write_text(settings := "# mine\n" + config.config_file().read_text())
    (home / ".cursor").mkdir()
    with Provider() as provider:
        monkeypatch.setenv("MOONSHOT_API_BASE", provider.url)
        dialogue = {"Its number": "4", "Moonshot key": PROVIDER_KEY, "offhand to cursor? [y/N]": "y"}
        code, screen = on_a_terminal(["setup", "--local", "none"], dialogue)
        assert code == 0, screen
        assert PROVIDER_KEY not in screen
        assert config.master_key_file().read_text() not in screen
        assert [request.headers["authorization"] for request in provider.requests] == [f"Bearer {PROVIDER_KEY}"] * 5
        assert "offhand" in json.loads((home / ".cursor/mcp.json").read_text())["mcpServers"]
        assert {stat.S_IMODE(path.stat().st_mode) for path in config_dir().iterdir()} == {0o600}

        monkeypatch.delenv("MOONSHOT_API_BASE")
        lease = (proxy.folder() / "lease").stat().st_mtime_ns
        again = offhand("setup")
        assert again.returncode == 0
        assert "offhand setup --client cursor" in again.stdout
        assert (proxy.folder() / "lease").stat().st_mtime_ns == lease  # Nothing changed, so nothing restarted.

    removed = offhand("uninstall")
    assert removed.returncode == 0
    assert not proxy.running()
    left = {path for path in home.rglob("*") if path.is_file()}
    assert left == {config.config_file(), config.load().ledger}
    assert config.config_file().read_text() == settings
    assert not data_dir().exists()
