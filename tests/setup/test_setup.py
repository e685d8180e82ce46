"""`offhand setup`, `doctor` and `uninstall`, and probe.py."""

import json
import os
import stat
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml
from support.product import REPOSITORY, call, configure, offhand, write
from support.provider import Provider, refuse
from support.terminal import on_a_terminal

from offhand.core import config
from offhand.core.errors import DelegateError
from offhand.core.storage import config_dir
from offhand.project import consent
from offhand.setup import environments, models, providers, proxy, stored


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    """The whole PATH, so that no client or worker of the developer's is found."""
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder))
    for provider in providers.PROVIDERS:
        monkeypatch.delenv(provider.base, raising=False)
    yield folder
    proxy.stop()


def install_program(folder, name):
    write({name: "#!/bin/sh\n"}, folder)
    (folder / name).chmod(0o755)


def probe():
    return subprocess.run([sys.executable, REPOSITORY / "probe.py"], capture_output=True, text=True, timeout=300)


def test_a_terminal_shows_a_chores_progress(provider, monkeypatch):
    consent.record(Path.cwd(), consent.Grant(hosted=True))
    provider.play("quick", lambda request: request.hung_up(2) or "slow")
    monkeypatch.setenv("PATH", os.defpath)  # For git.
    code, screen = on_a_terminal(["delegate", "Write a note", "--out", "a.txt", "b.txt"], {})
    assert code == 0
    assert f"[{'#' * 10:<20}] 1/2" in screen
    assert "OK wrote 2 files" in screen


@pytest.fixture
def connected(monkeypatch):
    """Runs the part of setup that finds models, short of starting LiteLLM. Returns the model behind each alias."""
    monkeypatch.setattr(providers, "LOCAL_SERVERS", [])
    monkeypatch.setattr(environments, "install_litellm", lambda: None)
    monkeypatch.setattr(proxy, "serving", lambda settings: False)
    monkeypatch.setattr(proxy, "start", lambda settings: None)

    def connect(local=None):
        if not models.connect(config.load(), local):
            return {}
        deployments = yaml.safe_load(stored.litellm_file().read_text())["model_list"]
        return {each["model_name"]: each["litellm_params"]["model"] for each in deployments}

    return connect


def test_the_premium_agents_key_is_never_picked_up(connected, monkeypatch, capsys):
    for name in ("ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY", "OPENROUTER_API_KEY"):
        monkeypatch.setenv(name, "premium-secret")
    monkeypatch.setenv("DEEPSEEK_API_KEY", "sk-ant-premium-secret")
    assert connected() == {}
    assert not config_dir().exists()
    shown = capsys.readouterr().out
    assert "Left OPENROUTER_API_KEY alone" in shown
    assert "premium-secret" not in shown


def test_a_key_is_trimmed_and_one_that_cannot_be_a_header_is_refused_unseen(connected, monkeypatch):
    monkeypatch.setenv("MIMO_API_KEY", "first\nsecond")
    with pytest.raises(DelegateError, match="one line") as refusal:
        connected()
    assert "second" not in str(refusal.value)
    monkeypatch.setenv("MIMO_API_KEY", "made-up\n")
    connected()
    assert stored.keys() == {"XIAOMI_MIMO_API_KEY": "made-up"}


def test_a_later_key_takes_over_its_own_alias_until_the_user_edits_the_file(connected, monkeypatch):
    monkeypatch.setenv("DEEPSEEK_API_KEY", "first")
    assert connected() == dict.fromkeys(config.ALIASES, "deepseek/deepseek-flash")
    monkeypatch.delenv("DEEPSEEK_API_KEY")
    monkeypatch.setenv("MOONSHOT_API_KEY", "second")
    assert connected() == dict.fromkeys(config.ALIASES, "deepseek/deepseek-flash") | {"kimi": "moonshot/kimi-k2.6"}

    stored.litellm_file().write_text(edited := stored.litellm_file().read_text().replace("k2.6", "k3"))
    monkeypatch.setenv("DASHSCOPE_API_KEY", "third")
    connected()
    assert stored.litellm_file().read_text() == edited
    assert "dashscope/" in stored.suggestion_file().read_text()
    assert f"Kept {stored.litellm_file()}" in offhand("uninstall").stdout
    assert list(config_dir().iterdir()) == [stored.litellm_file()]


def test_a_local_server_is_found_and_a_chosen_one_stays_when_a_key_appears(connected, monkeypatch):
    local, hosted = "openai/llama3:8b", "deepseek/deepseek-flash"
    with Provider(models=[]) as empty, Provider(models=["nomic-embed-text", "big:cloud", "llama3:8b"]) as server:
        monkeypatch.setattr(providers, "LOCAL_SERVERS", [empty.url, server.url])
        assert connected("none") == {}
        assert connected() == dict.fromkeys(config.ALIASES, local)
        assert f"api_base: {server.url}/v1\n" in stored.litellm_file().read_text()
        monkeypatch.setenv("DEEPSEEK_API_KEY", "made-up")
        choices = (None, server.url, None, "none")
        assert [connected(choice)["flash"] for choice in choices] == [hosted, local, local, hosted]
        with pytest.raises(DelegateError, match="lists no local chat model"):
            connected(empty.url)


def test_an_existing_endpoint_is_used_as_it_is_and_works_from_a_new_shell(provider, monkeypatch):
    configure("# My settings\ntimeout = 30  # slow network\n")
    provider.models = ["small", "large"]
    monkeypatch.setenv("DELEGATE_API_KEY", "made-up-gateway-key")
    monkeypatch.setenv("DELEGATE_MODEL_MAP", '{"flash": "small"}')
    done = offhand("setup")
    assert done.returncode == 0
    assert "made-up-gateway-key" not in done.stdout + done.stderr
    snippet = json.loads(done.stdout[done.stdout.index("{") : done.stdout.rindex("}") + 1])
    assert snippet["mcpServers"]["offhand"]["args"] == [str(REPOSITORY / "server.py")]
    assert not environments.litellm_python().exists()
    assert config.config_file().read_text().startswith("# My settings\ntimeout = 30  # slow network\n")
    assert stat.S_IMODE(config.config_file().stat().st_mode) == 0o600

    for name in ("DELEGATE_BASE_URL", "DELEGATE_API_KEY", "DELEGATE_MODEL_MAP"):
        monkeypatch.delenv(name)
    provider.play("from a new shell")
    assert call("delegate", task="Hello").text.startswith("from a new shell")
    assert provider.requests[0].headers["Authorization"] == "Bearer made-up-gateway-key"
    assert f"Removed base_url, api_key from {config.config_file()}" in offhand("uninstall").stdout
    assert "made-up-gateway-key" not in config.config_file().read_text()


def test_a_failed_probe_fails_setup_and_nothing_is_registered(provider, home):
    provider.play(lambda request: refuse(402, "no balance") if request.model == "kimi" else "ready")
    done = offhand("setup", "--client", "cursor")
    assert done.returncode == 1
    assert "FAIL kimi: HTTP 402: no balance" in done.stdout
    assert "Broken: kimi." in done.stderr
    assert "Setup failed" in done.stderr
    assert not any(path.exists() for path in (home / ".cursor", config.config_file(), environments.shortcut_file()))


def test_a_failed_second_setup_leaves_the_first_as_it_was(provider):
    configure(first := 'base_url = "https://gateway.invalid"\napi_key = "made-up"\n')
    provider.play(refuse(401))
    assert offhand("setup").returncode == 1
    assert provider.requests
    assert config.config_file().read_text() == first


def test_an_unknown_client_is_refused_before_any_spend(provider):
    done = offhand("setup", "--client", "emacs")
    assert done.returncode == 1
    assert "Choose from: claude" in done.stderr
    assert not provider.requests


def test_the_probe_names_a_broken_ledger_endpoint_or_setting(provider, monkeypatch, tmp_path):
    monkeypatch.setenv("PYTHONPATH", str(REPOSITORY))
    (tmp_path / "file").touch()
    for name, value, link in [
        ("DELEGATE_LOG", str(tmp_path / "file/usage.jsonl"), "ledger"),
        ("DELEGATE_BASE_URL", provider.url.replace("http", "https"), "endpoint"),
        ("DELEGATE_TIMEOUT", "soon", "settings"),
    ]:
        monkeypatch.setenv(name, value)
        done = probe()
        assert (done.returncode, done.stderr) == (1, f"Broken: {link}.\n")


def test_the_offhand_command_never_replaces_a_strangers_file(programs):
    path = environments.shortcut_file()
    write({path: "someone else's"})
    assert "Left" in environments.install_shortcut(sys.executable)[0]
    assert offhand("uninstall").returncode == 0
    assert path.read_text() == "someone else's"
    path.unlink()
    install_program(programs, "offhand")
    assert environments.install_shortcut(sys.executable) == []
    assert not path.exists()


def test_detect_lists_programs_and_key_names_but_no_values_and_changes_nothing(programs, monkeypatch, home):
    install_program(programs, "codex")
    monkeypatch.setenv("OPENROUTER_API_KEY", "made-up-value")
    text, data = offhand("setup", "--detect").stdout, json.loads(offhand("setup", "--detect", "--json").stdout)
    workers = [{"name": "codex", "vendor": "OpenAI", "problem": None}]
    assert data == {"workers": workers, "clients": ["codex"], "keys": ["OPENROUTER_API_KEY"]}
    assert "codex (OpenAI)" in text
    assert "OPENROUTER_API_KEY" in text
    assert "made-up-value" not in text
    assert not list(home.iterdir())


def test_choosing_workers_suggests_reviewers_from_other_vendors(provider, programs):
    for name in ("codex", "gemini"):
        install_program(programs, name)
    real = {"deepseek": "deepseek/deepseek-flash", "mimo": "openai/gpt-5", "kimi": "moonshot/kimi-k2.6"}
    provider.models = list(real)
    provider.deployments = [{"model_name": alias, "litellm_params": {"model": it}} for alias, it in real.items()]
    configure('[workers.mine]  # not used yet\ncommand = ["missing-agent"]\n')
    assert "offhand setup --verify gemini,kimi\n" in offhand("setup", "--chain", "codex, deepseek").stdout
    assert "--verify" not in offhand("setup", "--verify", "gemini,kimi").stdout
    typo = offhand("setup", "--chain", "codx")
    assert typo.returncode == 1
    assert "No worker is called codx" in typo.stderr
    assert (config.load().chain, config.load().reviewers) == (["codex", "deepseek"], ["gemini", "kimi"])
    offhand("setup", "--verify", "none")
    assert tomllib.loads(config.config_file().read_text()).keys() == {"chain", "workers"}
    assert "# not used yet" in config.config_file().read_text()
    assert not provider.requests


def test_the_doctor_gives_each_fault_its_fix(provider, programs, monkeypatch):
    install_program(programs, "codex")
    configure('chain = ["codex", "gemini"]\n')
    done = offhand("doctor", "--json")
    checks = json.loads(done.stdout)["checks"]
    faults = {each["check"]: each["detail"] for each in checks if not each["ok"]}
    assert done.returncode == 1
    assert faults.keys() == {"registration", "worker gemini"}
    assert "offhand setup --client codex" in faults["registration"]
    assert "Install it" in faults["worker gemini"]
    assert {"proxy", "handshake", "tools", *config.ALIASES, "ledger", "worker codex"} < {it["check"] for it in checks}
    monkeypatch.delenv("DELEGATE_BASE_URL")
    assert "FAIL proxy: The managed proxy is not installed. Run `offhand setup`." in offhand("doctor").stdout
