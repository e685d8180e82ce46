"""A server that the user runs is asked for its window, slots and abilities, and offhand keeps within them."""

import asyncio
import time

import pytest
from support.chores import ask, ask_twice
from support.local_servers import Ollama, llama_cpp, lm_studio, vllm
from support.product import call, ledger_rows, write
from support.provider import Provider, Raw, refuse, say, use

from offhand.core import config
from offhand.core.call import Tokens
from offhand.models.model_client import ModelClient
from offhand.models.pacing import Pace
from offhand.project import consent

LOG = "ERROR the first line\n" + "".join(f"2027-01-01 12:00:{n % 60:02} INFO request {n} served\n" for n in range(390))
CLOUD = {"name": "mine:latest", "remote_host": "https://ollama.com:443"}


def only_model():
    (model,) = asyncio.run(ModelClient(config.load()).listing()).choices
    return model


@pytest.mark.parametrize("server", [llama_cpp, lm_studio, vllm])
def test_each_server_is_asked_for_its_window(provider, server):
    server(provider, window=12_288)
    assert only_model().window == 12_288


@pytest.mark.parametrize("server", [llama_cpp, lm_studio])
def test_each_server_is_asked_for_its_slots(provider, server):
    server(provider, window=4096, slots=3)
    assert only_model().served.slots == 3


def test_a_local_model_is_free(provider):
    Ollama(provider)
    ask()
    assert ledger_rows()[0]["models"][0]["unpriced"] == 0


def test_a_log_beyond_ollamas_window_is_read_in_parts(provider, project):
    ollama = Ollama(provider)
    write({"app.log": LOG})
    assert not call("delegate", task="Which errors?", files=["app.log"]).failed
    assert all(line in "".join(ollama.read) for line in LOG.splitlines())


def test_a_wide_window_is_found_by_loading_the_model(provider):
    ollama = Ollama(provider, window=32_768)
    assert not ask(task=LOG).failed
    assert ollama.loaded == ["small:latest"]


def test_a_prompt_that_ollama_would_cut_is_not_sent(provider):
    Ollama(provider)
    assert "OLLAMA_CONTEXT_LENGTH" in ask(task=LOG[:10_000]).text
    assert not provider.requests


@pytest.mark.parametrize("read", [4096, 2050], ids=["to the window", "to half of it"])
def test_a_prompt_that_was_cut_all_the_same_yields_no_answer(provider, read):
    Ollama(provider)
    provider.play(say("no errors", usage={"prompt_tokens": read, "completion_tokens": 3}))
    assert "it cut the input" in ask(task="some words " * 850, model="flash").text


def test_a_cut_is_noticed_on_a_server_that_tells_no_window(provider):
    provider.play(say("no errors", usage={"prompt_tokens": 4096, "completion_tokens": 3}))
    assert "it cut the input" in ask(task=LOG, model="flash").text


def test_a_tool_loop_whose_first_turns_were_dropped_yields_no_answer(provider, sources):
    Ollama(provider, window=16_384)
    first = use(("list_files", {}))
    first.body["usage"] = {"prompt_tokens": 3000, "completion_tokens": 5}
    provider.play(first, say("Nowhere.", usage={"prompt_tokens": 2900, "completion_tokens": 5}))
    assert "it cut the input" in call("research", question="Where?").text


def test_a_model_without_tools_is_not_given_a_tool_loop(provider, sources):
    llama_cpp(provider, window=32_768, tools=False)
    assert "cannot use tools" in call("research", question="Where?").text
    assert not provider.requests


def test_eight_files_on_one_slot_do_not_time_out_in_the_queue(provider, project, monkeypatch):
    ollama = Ollama(provider, reply=lambda request: time.sleep(0.15) or "A summary.")
    monkeypatch.setenv("DELEGATE_TIMEOUT", "1")
    write({f"{number}.txt": f"note {number}\n" for number in range(8)})
    result = call("delegate", task="Summarise", files=["*.txt"], out=["{stem}.md"])
    assert result.text.startswith("OK")
    assert ollama.most_at_once == 1


def test_slots_that_overflow_a_shared_window_get_fewer_requests_at_once(provider, project):
    running = []

    def share_one_window(request):
        running.append(request)
        time.sleep(0.1)
        is_crowded = len(running) > 1
        time.sleep(0.05)
        running.remove(request)
        return refuse(500, "Context size has been exceeded.") if is_crowded else "A summary."

    llama_cpp(provider, window=4096, slots=4)
    provider.play(share_one_window)
    write({f"{number}.txt": f"note {number}\n" for number in range(8)})
    assert call("delegate", task="Summarise", files=["*.txt"], out=["{stem}.md"]).text.startswith("OK")
    assert len(provider.requests) <= 16


def deadline_after(seconds, provider):
    Ollama(provider)
    pace = Pace()
    pace.note_answer(Tokens(output=100), seconds)
    return pace.seconds_for(config.load(), only_model(), prompt_tokens=0, room=1000)


def test_a_slow_machine_is_given_the_time_that_it_needs(provider):
    assert deadline_after(50, provider) > 500


def test_a_quick_machine_has_the_usual_deadline(provider):
    assert deadline_after(1, provider) == 120


def test_a_timeout_that_the_user_set_stays_firm(provider, monkeypatch):
    monkeypatch.setenv("DELEGATE_TIMEOUT", "120")
    assert deadline_after(50, provider) == 120


def test_a_chore_on_ollama_runs_with_thinking_off(provider):
    Ollama(provider)
    ask()
    assert provider.requests[0].body["reasoning_effort"] == "none"


def test_a_switch_that_the_server_refuses_is_left_out_from_then_on(provider):
    Ollama(provider)
    provider.play(refuse(400, '"small" does not support thinking'), "ok")
    ask_twice()
    assert ["reasoning_effort" in request.body for request in provider.requests] == [True, False, False]


def test_a_model_made_from_a_cloud_model_needs_consent_for_hosted_ones(provider, project):
    Ollama(provider, models=[CLOUD])
    consent.record(project, consent.Grant(hosted=False, run=False))
    write({"a.txt": "private"})
    assert call("delegate", task="Read", files=["a.txt"]).text.startswith("CONSENT")
    assert not provider.requests


@pytest.fixture
def behind_proxy(provider, monkeypatch):
    with Provider() as server:
        monkeypatch.setenv("DELEGATE_API_KEY", "the-proxys-own-key")
        provider.models = []
        route = {"model": "openai/mine", "api_base": f"{server.url}/v1"}
        provider.deployments = [{"model_name": "flash", "litellm_params": route}]
        yield server


def test_a_cloud_model_behind_the_proxy_is_hosted(behind_proxy):
    Ollama(behind_proxy, models=[CLOUD])
    assert only_model().hosts == {"ollama.com"}


def test_a_server_behind_the_proxy_is_asked_without_the_proxys_key(behind_proxy):
    llama_cpp(behind_proxy, window=12_288)
    assert only_model().window == 12_288
    assert "the-proxys-own-key" not in str(behind_proxy.gets)


def test_a_server_that_is_loading_is_asked_again_at_the_next_call(provider):
    provider.pages = {"/v1/models": Raw({"error": {"message": "Loading model"}}, 503)}
    ask_twice(lambda: llama_cpp(provider, window=4096))
    assert provider.requests[1].body["max_tokens"] < 4096


def test_a_second_call_asks_the_server_nothing(provider):
    Ollama(provider)
    ask_twice(provider.gets.clear)
    assert not provider.gets
