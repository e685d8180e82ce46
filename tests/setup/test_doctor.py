"""`offhand doctor` and probe.py name each fault, with its fix."""

import json
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest
from support.clients import EDITABLE, install_program
from support.local_servers import Ollama
from support.product import REPOSITORY, SERVER, configure, offhand, write
from support.sharing import shared_run

from offhand.core import config, storage
from offhand.setup import client_checks, registration


def client_faults():
    return {check.check: check.detail for check in client_checks.diagnose() if not check.ok}


def test_a_client_without_offhand_is_a_fault(stubs):
    assert "offhand setup --client claude" in client_faults()["registration"]


def test_settings_with_no_list_of_plugins_do_not_stop_the_doctor(home, stubs):
    write({".claude/settings.json": '{"enabledPlugins": null}'}, home)
    assert client_faults().keys() == {"registration"}


def test_a_server_that_has_moved_is_a_fault_in_each_client(stubs, tmp_path):
    for name in EDITABLE:
        registration.install(name, [sys.executable, str(tmp_path / "moved.py")], guards=False)
    faults = [detail for check, detail in client_faults().items() if check.endswith("server")]
    assert len(faults) == len(EDITABLE)
    for detail in faults:
        assert "moved.py is gone" in detail


@pytest.mark.parametrize("hook", ["Claude Code reminder", "Claude Code guards", "Codex hints", "OpenCode reminder"])
def test_a_hook_whose_python_is_gone_is_a_fault(stubs, tmp_path, hook):
    for name in EDITABLE:
        registration.install(name, [str(tmp_path / "python"), SERVER[1]], guards=True)
    assert "python is gone" in client_faults()[hook]


def test_a_hook_on_another_python_than_the_servers_is_a_fault(stubs, tmp_path):
    registration.install("claude", SERVER, guards=False)
    registration.install_reminder([str(tmp_path / "python"), SERVER[1]])
    assert client_faults().keys() == {"Claude Code reminder"}


def test_hooks_in_a_folder_with_accents_are_no_fault(stubs, tmp_path):
    write({"größe/server.py": ""}, tmp_path)
    for name in EDITABLE:
        registration.install(name, [sys.executable, str(tmp_path / "größe/server.py")], guards=True)
    assert client_faults() == {}


def test_a_mod_that_is_not_this_versions_is_a_fault(home, stubs):
    registration.install("claude", SERVER, guards=False)
    write({".claude/skills/offhand/hooks/mod.js": "export function register() {}"}, home)
    assert "another version" in client_faults()["Claude Code mod"]


def test_a_hook_missing_from_the_settings_is_a_fault(home, stubs):
    for name in ("claude", "codex"):
        registration.install(name, SERVER, guards=False)
    (home / ".codex/hooks.json").unlink()
    assert client_faults().keys() == {"Codex reminder", "Codex hints"}
    assert "--client codex" in client_faults()["Codex reminder"]


def test_a_hook_whose_script_is_gone_is_a_fault(stubs):
    registration.install("claude", SERVER, guards=False)
    shutil.rmtree(storage.data_dir() / "hooks")
    assert "run.py is gone" in client_faults()["Claude Code reminder"]


@shared_run
def examined(provider, programs):
    """Codex is installed but not registered, and Gemini is named as a worker but not installed."""
    install_program(programs, "codex")
    configure('chain = ["codex", "gemini"]\n')
    done = offhand("doctor", "--json")
    checks = json.loads(done.stdout)["checks"]
    faults = {check["check"]: check["detail"] for check in checks if not check["ok"]}
    return SimpleNamespace(code=done.returncode, checked={check["check"] for check in checks}, faults=faults)


def test_the_doctor_gives_each_fault_its_fix(examined):
    assert examined.code == 1
    assert examined.faults.keys() == {"registration", "worker gemini"}
    assert "offhand setup --client codex" in examined.faults["registration"]
    assert "Install it" in examined.faults["worker gemini"]


def test_the_doctor_checks_every_link(examined):
    assert {"proxy", "handshake", "tools", *config.ALIASES, "ledger", "worker codex"} < examined.checked


def test_the_doctor_says_when_there_is_no_proxy():
    assert "FAIL proxy: The managed proxy is not installed. Run `offhand setup`." in offhand("doctor").stdout


@pytest.mark.parametrize("link", ["ledger", "endpoint", "settings"])
def test_the_probe_names_the_broken_link(provider, monkeypatch, tmp_path, link):
    (tmp_path / "file").touch()
    breakages = {
        "ledger": ("DELEGATE_LOG", str(tmp_path / "file/usage.jsonl")),
        "endpoint": ("DELEGATE_BASE_URL", provider.url.replace("http", "https")),
        "settings": ("DELEGATE_TIMEOUT", "soon"),
    }
    monkeypatch.setenv(*breakages[link])
    monkeypatch.setenv("PYTHONPATH", str(REPOSITORY))
    done = subprocess.run([sys.executable, REPOSITORY / "probe.py"], capture_output=True, text=True, timeout=300)
    assert done.returncode == 1
    assert done.stderr == f"Broken: {link}.\n"


def test_the_probe_asks_a_local_model_once_however_many_aliases_it_serves(provider, monkeypatch):
    Ollama(provider)
    monkeypatch.setenv("DELEGATE_MODEL_MAP", '{"flash": "small:latest", "mimo": "small:latest"}')
    subprocess.run([sys.executable, REPOSITORY / "probe.py"], capture_output=True, check=True, timeout=300)
    assert len(provider.requests) == 1
