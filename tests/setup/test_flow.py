"""`offhand setup` and `uninstall` from start to finish, before an endpoint of the user's own."""

import json
import os
import stat
import sys
from types import SimpleNamespace

import pytest
from support.clients import install_program
from support.product import REPOSITORY, call, configure, offhand, write
from support.provider import refuse
from support.sharing import shared_run

from offhand.core import config
from offhand.setup import environments, shim

MY_SETTINGS = "# My settings\ntimeout = 30  # slow network\n"
KEY = "made-up-gateway-key"


@shared_run
def own_endpoint(provider, monkeypatch):
    """Set up from variables, used from a shell without them, and uninstalled."""
    configure(MY_SETTINGS)
    provider.models = ["small", "large"]
    variables = {"DELEGATE_API_KEY": KEY, "DELEGATE_MODEL_MAP": '{"flash": "small"}', "PYTHONPATH": str(REPOSITORY)}
    seen = SimpleNamespace(setup=offhand("setup", env=os.environ | variables))
    seen.has_litellm = environments.litellm_python().exists()
    seen.config = config.config_file().read_text()
    seen.config_mode = stat.S_IMODE(config.config_file().stat().st_mode)
    monkeypatch.delenv("DELEGATE_BASE_URL")
    provider.play("from a new shell")
    seen.answer = call("delegate", task="Hello").text
    seen.authorization = provider.requests[0].headers["Authorization"]
    seen.uninstall = offhand("uninstall").stdout
    seen.config_file = config.config_file()
    seen.config_left = config.config_file().read_text()
    return seen


def test_an_existing_endpoint_is_used_without_installing_litellm(own_endpoint):
    assert own_endpoint.setup.returncode == 0
    assert not own_endpoint.has_litellm


def test_the_endpoints_key_is_never_shown_and_is_stored_privately(own_endpoint):
    assert KEY not in own_endpoint.setup.stdout + own_endpoint.setup.stderr
    assert own_endpoint.config_mode == 0o600


def test_without_claude_code_setup_prints_a_snippet(own_endpoint):
    shown = own_endpoint.setup.stdout
    snippet = json.loads(shown[shown.index("{") : shown.rindex("}") + 1])
    assert snippet["mcpServers"]["offhand"]["args"] == [str(REPOSITORY / "server.py")]


def test_the_users_settings_and_comments_stay(own_endpoint):
    assert own_endpoint.config.startswith(MY_SETTINGS)


def test_the_endpoint_works_from_a_new_shell(own_endpoint):
    assert own_endpoint.answer.startswith("from a new shell")
    assert own_endpoint.authorization == f"Bearer {KEY}"


def test_uninstall_forgets_the_endpoint_and_its_key(own_endpoint):
    assert f"Removed base_url, api_key from {own_endpoint.config_file}" in own_endpoint.uninstall
    assert KEY not in own_endpoint.config_left


@shared_run
def failed_probe(provider, home):
    provider.play(lambda request: refuse(402, "no balance") if request.model == "kimi" else "ready")
    done = offhand("setup", "--client", "cursor")
    paths = (home / ".cursor", config.config_file(), shim.file())
    return SimpleNamespace(done=done, written=[path for path in paths if path.exists()])


def test_a_failed_probe_fails_setup_and_names_the_model(failed_probe):
    assert failed_probe.done.returncode == 1
    assert "FAIL kimi: HTTP 402: no balance" in failed_probe.done.stdout
    assert "Broken: kimi." in failed_probe.done.stderr
    assert "Setup failed" in failed_probe.done.stderr


def test_after_a_failed_probe_nothing_is_registered(failed_probe):
    assert failed_probe.written == []


def test_a_failed_second_setup_leaves_the_first_as_it_was(provider):
    first = 'base_url = "https://gateway.invalid"\napi_key = "made-up"\n'
    configure(first)
    provider.play(refuse(401))
    assert offhand("setup").returncode == 1
    assert provider.requests
    assert config.config_file().read_text() == first


def test_without_a_terminal_setup_names_the_command_for_a_client(provider, home):
    (home / ".cursor").mkdir()
    assert "offhand setup --client cursor" in offhand("setup").stdout


def test_the_last_line_leads_to_one_consent(own_endpoint):
    assert "`offhand allow --run --check " in own_endpoint.setup.stdout.splitlines()[-1]


@shared_run
def missing_client(provider, home):
    (home / ".cursor").mkdir()
    done = offhand("setup", "--client", "codex", "--client", "cursor")
    return SimpleNamespace(done=done, has_cursor=(home / ".cursor/mcp.json").exists())


def test_a_named_client_that_is_missing_fails_setup(missing_client):
    assert missing_client.done.returncode == 1
    assert "Codex was not found" in missing_client.done.stderr
    assert "Ready" not in missing_client.done.stdout


def test_a_missing_client_does_not_hold_up_the_others(missing_client):
    assert missing_client.has_cursor


def test_the_guards_are_explained_before_they_are_offered(provider, programs):
    install_program(programs, "claude")
    explanation, offer, _ = offhand("setup").stdout.partition("To add the guards")
    assert offer
    assert "turns back a whole read" in explanation
    assert "turns back a rerun" in explanation


def test_an_unknown_client_is_refused_before_any_spend(provider):
    done = offhand("setup", "--client", "emacs")
    assert done.returncode == 1
    assert "Choose from: claude" in done.stderr
    assert not provider.requests


@pytest.fixture
def strangers_command():
    write({shim.file(): "someone else's"})
    return shim.file()


def test_the_offhand_command_never_replaces_a_strangers_file(strangers_command, capsys):
    shim.install(sys.executable)
    assert "Left" in capsys.readouterr().out
    assert strangers_command.read_text() == "someone else's"


def test_uninstall_leaves_a_strangers_offhand_command(strangers_command):
    assert offhand("uninstall").returncode == 0
    assert strangers_command.read_text() == "someone else's"


def test_no_offhand_command_is_written_when_one_is_on_the_path(programs):
    install_program(programs, "offhand")
    shim.install(sys.executable)
    assert not shim.file().exists()
