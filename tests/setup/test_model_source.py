"""Where setup gets its models: a provider's key, or a local server."""

import pytest
import yaml
from support.local_servers import Ollama
from support.product import offhand
from support.provider import Provider

from offhand.core import config
from offhand.core.errors import DelegateError
from offhand.core.storage import config_dir
from offhand.setup import environments, model_source, providers, proxy, stored, terminal

HOSTED = "deepseek/deepseek-flash"
LOCAL = "openai/llama3:8b"


@pytest.fixture(autouse=True)
def without_litellm(monkeypatch):
    monkeypatch.setattr(providers, "LOCAL_SERVERS", [])
    monkeypatch.setattr(environments, "install_litellm", lambda: None)
    monkeypatch.setattr(proxy, "serving", lambda settings: False)
    monkeypatch.setattr(proxy, "start", lambda settings: None)


def connect(local=None, model=None):
    """Run the part of setup that finds models, and return the model behind each alias."""
    if not model_source.connect(config.load(), local, model):
        return {}
    deployments = yaml.safe_load(stored.litellm_file().read_text())["model_list"]
    return {deployment["model_name"]: deployment["litellm_params"]["model"] for deployment in deployments}


@pytest.fixture
def premium_keys(monkeypatch):
    for name in ("ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY", "OPENROUTER_API_KEY"):
        monkeypatch.setenv(name, "premium-secret")
    monkeypatch.setenv("DEEPSEEK_API_KEY", "sk-ant-premium-secret")


def test_the_premium_agents_key_is_never_picked_up(premium_keys):
    assert connect() == {}
    assert not config_dir().exists()


def test_a_key_left_alone_is_named_but_not_shown(premium_keys, capsys):
    connect()
    shown = capsys.readouterr().out
    assert "Left OPENROUTER_API_KEY alone" in shown
    assert "premium-secret" not in shown


def test_a_key_that_cannot_be_a_header_is_refused_unseen(monkeypatch):
    monkeypatch.setenv("MIMO_API_KEY", "first\nsecond")
    with pytest.raises(DelegateError, match="one line") as refusal:
        connect()
    assert "second" not in str(refusal.value)


def test_a_key_is_trimmed(monkeypatch):
    monkeypatch.setenv("MIMO_API_KEY", "made-up\n")
    connect()
    assert stored.keys() == {"XIAOMI_MIMO_API_KEY": "made-up"}


def test_one_key_serves_every_alias(monkeypatch):
    monkeypatch.setenv("DEEPSEEK_API_KEY", "first")
    assert connect() == dict.fromkeys(config.ALIASES, HOSTED)


def test_a_later_key_takes_over_its_own_alias(monkeypatch):
    monkeypatch.setenv("DEEPSEEK_API_KEY", "first")
    connect()
    monkeypatch.delenv("DEEPSEEK_API_KEY")
    monkeypatch.setenv("MOONSHOT_API_KEY", "second")
    assert connect() == dict.fromkeys(config.ALIASES, HOSTED) | {"kimi": "moonshot/kimi-k2.6"}


@pytest.fixture
def edited_models(monkeypatch):
    """The user's own text of litellm.yaml, after setup has run again with one more key."""
    monkeypatch.setenv("MOONSHOT_API_KEY", "first")
    connect()
    edited = stored.litellm_file().read_text().replace("k2.6", "k3")
    stored.litellm_file().write_text(edited)
    monkeypatch.setenv("DASHSCOPE_API_KEY", "second")
    connect()
    return edited


def test_an_edited_litellm_file_stays_and_gets_a_suggestion_beside_it(edited_models):
    assert stored.litellm_file().read_text() == edited_models
    assert "dashscope/" in stored.suggestion_file().read_text()


def test_uninstall_keeps_an_edited_litellm_file(edited_models):
    assert f"Kept {stored.litellm_file()}" in offhand("uninstall").stdout
    assert list(config_dir().iterdir()) == [stored.litellm_file()]


@pytest.fixture
def server(monkeypatch):
    """The second of two local servers, and the only one with a local chat model."""
    with Provider(models=[]) as empty, Provider(models=["nomic-embed-text", "big:cloud", "llama3:8b"]) as server:
        monkeypatch.setattr(providers, "LOCAL_SERVERS", [empty.url, server.url])
        yield server


def test_a_local_server_is_found(server):
    assert connect() == dict.fromkeys(config.ALIASES, LOCAL)
    assert f"api_base: {server.url}/v1\n" in stored.litellm_file().read_text()


def test_local_none_looks_for_no_server(server):
    assert connect("none") == {}


def test_a_key_replaces_a_server_that_was_only_found(server, monkeypatch):
    connect()
    monkeypatch.setenv("DEEPSEEK_API_KEY", "made-up")
    assert connect()["flash"] == HOSTED


def test_a_chosen_server_stays_in_spite_of_a_key_until_local_none(server, monkeypatch):
    monkeypatch.setenv("DEEPSEEK_API_KEY", "made-up")
    connect()
    assert connect(server.url)["flash"] == LOCAL
    assert connect()["flash"] == LOCAL
    assert connect("none")["flash"] == HOSTED


def test_a_chosen_server_without_a_chat_model_is_refused():
    with Provider(models=[]) as empty, pytest.raises(DelegateError, match="lists no local chat model"):
        connect(empty.url)


def test_a_server_that_ollama_host_names_is_found(monkeypatch):
    with Provider(models=["llama3:8b"]) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url.removeprefix("http://"))
        assert connect()["flash"] == LOCAL


@pytest.fixture
def ollama():
    def row(name, size, *capabilities):
        return {"name": name, "details": {"parameter_size": size}, "shown": {"capabilities": list(capabilities)}}

    rows = [
        row("bge:latest", "567M", "embedding"),
        row("talker:latest", "27B", "completion"),
        row("tiny:latest", "0.6B", "completion", "tools"),
        row("able:latest", "8.2B", "completion", "tools"),
        row("mine:latest", "480B", "completion", "tools") | {"remote_host": "https://ollama.com"},
    ]
    with Provider() as server:
        Ollama(server, models=rows)
        yield server


def test_the_largest_local_model_that_uses_tools_is_picked(ollama):
    assert connect(ollama.url)["flash"] == "openai/able:latest"


def test_a_small_window_is_named_with_the_setting_to_change(ollama, capsys):
    connect(ollama.url)
    assert (
        "`research` and `implement` need 16,384 or more. To widen the window, raise OLLAMA" in capsys.readouterr().out
    )


def test_a_local_model_can_be_named(ollama):
    assert connect(ollama.url, "talker")["flash"] == "openai/talker:latest"


def test_any_model_of_litellms_can_be_named_and_stays(monkeypatch):
    monkeypatch.setenv("XAI_API_KEY", "first")
    monkeypatch.setenv("DEEPSEEK_API_KEY", "second")
    connect(model="xai/grok-code")
    assert connect() == dict.fromkeys(config.ALIASES, "xai/grok-code")
    assert connect(model="none")["flash"] == HOSTED


def test_a_named_model_without_its_key_is_refused():
    with pytest.raises(DelegateError, match="needs XAI_API_KEY"):
        connect(model="xai/grok-code")


def test_a_key_that_serves_no_alias_is_not_copied(monkeypatch):
    monkeypatch.setenv("MOONSHOT_API_KEY", "first")
    monkeypatch.setenv("GROQ_API_KEY", "second")
    connect()
    assert stored.keys() == {"MOONSHOT_API_KEY": "first"}


def answering(monkeypatch, *answers):
    left = list(answers)
    monkeypatch.setattr(terminal, "interactive", lambda: True)
    monkeypatch.setattr(terminal, "ask", lambda question: left.pop(0))


@pytest.mark.parametrize("model", [None, "openai/gpt-6-luna"])
def test_a_key_that_may_be_the_main_agents_is_used_after_a_yes(monkeypatch, model):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    answering(monkeypatch, "y")
    assert connect(model=model)["flash"] == "openai/gpt-6-luna"


def test_a_key_that_may_be_the_main_agents_is_left_after_a_no(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-ant-api03-made-up")
    answering(monkeypatch, "", "")
    assert connect() == {}


def test_a_key_for_another_host_is_not_offered_to_its_variables_maker(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    monkeypatch.setenv("OPENAI_BASE_URL", "https://gateway.example")
    answering(monkeypatch, "y", "")
    assert connect() == {}
