"""`offhand setup --detect`, `--chain` and `--verify`."""

import json
import tomllib
from types import SimpleNamespace

from support.clients import install_program
from support.product import configure, offhand
from support.sharing import shared_run

from offhand.core import config


@shared_run
def detected(programs, monkeypatch, home):
    install_program(programs, "codex")
    monkeypatch.setenv("OPENROUTER_API_KEY", "made-up-value")
    text = offhand("setup", "--detect").stdout
    data = json.loads(offhand("setup", "--detect", "--json").stdout)
    return SimpleNamespace(text=text, data=data, written=list(home.iterdir()))


def test_detect_lists_programs_clients_and_key_names_as_json(detected):
    workers = [{"name": "codex", "vendor": "OpenAI", "problem": None}]
    assert detected.data == {"workers": workers, "clients": ["codex"], "keys": ["OPENROUTER_API_KEY"]}


def test_detect_shows_programs_and_key_names_but_no_values(detected):
    assert "codex (OpenAI)" in detected.text
    assert "OPENROUTER_API_KEY" in detected.text
    assert "made-up-value" not in detected.text


def test_detect_changes_nothing(detected):
    assert detected.written == []


@shared_run
def choices(provider, programs):
    """Workers are chosen, then reviewers, then a worker with a typo, and then no reviewers."""
    for name in ("codex", "gemini"):
        install_program(programs, name)
    real = {"deepseek": "deepseek/deepseek-flash", "mimo": "openai/gpt-5", "kimi": "moonshot/kimi-k2.6"}
    provider.models = list(real)
    provider.deployments = [{"model_name": alias, "litellm_params": {"model": real[alias]}} for alias in real]
    configure('[workers.mine]  # not used yet\ncommand = ["missing-agent"]\n')
    seen = SimpleNamespace(chain=offhand("setup", "--chain", "codex, deepseek").stdout)
    seen.verify = offhand("setup", "--verify", "gemini,kimi").stdout
    seen.typo = offhand("setup", "--chain", "codx")
    seen.settings = config.load()
    offhand("setup", "--verify", "none")
    seen.config = config.config_file().read_text()
    seen.requests = provider.requests
    return seen


def test_choosing_workers_suggests_reviewers_from_other_vendors(choices):
    assert "offhand setup --verify gemini\n" in choices.chain


def test_chosen_reviewers_need_no_suggestion(choices):
    assert "--verify" not in choices.verify


def test_an_unknown_worker_is_refused(choices):
    assert choices.typo.returncode == 1
    assert "No worker is called codx" in choices.typo.stderr


def test_the_choices_are_stored(choices):
    assert choices.settings.chain == ["codex", "deepseek"]
    assert choices.settings.reviewers == ["gemini", "kimi"]


def test_none_removes_a_choice_and_nothing_else(choices):
    assert tomllib.loads(choices.config).keys() == {"chain", "workers"}
    assert "# not used yet" in choices.config


def test_choosing_asks_no_model(choices):
    assert choices.requests == []


def test_a_served_model_can_be_chosen(provider):
    provider.models = ["small"]
    assert offhand("setup", "--chain", "small").returncode == 0
