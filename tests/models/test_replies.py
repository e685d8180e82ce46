"""Whatever a server sends back, only a whole answer is a success."""

import json
import time

import pytest
from support.product import call, configure, ledger_rows, offhand
from support.provider import Provider, Raw, refuse, say


def ask(**arguments):
    return call("delegate", **{"task": "Summarise: the lift is broken."} | arguments)


def answer(result):
    assert not result.failed, result.text
    return result.text.rpartition("\n\n[")[0]


def test_a_reply_ends_with_who_answered_and_why(provider):
    provider.play("Lift broken.")
    assert ask().text == "Lift broken.\n\n[flash: chore]"
    assert provider.requests[0].headers["x-litellm-num-retries"] == "0"
    assert provider.requests[0].body.keys() == {"model", "messages", "max_tokens"}


@pytest.mark.parametrize("reason", ["length", "content_filter", "error", "insufficient_system_resource"])
@pytest.mark.parametrize("place", ["finish", "native", "litellm"])
def test_an_unfinished_answer_is_never_a_success(provider, reason, place):
    native = {"native_finish_reason": reason}
    choice = {"finish": {"finish_reason": reason}, "native": native, "litellm": {"provider_specific_fields": native}}
    provider.play(say("half an ans", choice=choice[place]))
    result = ask()
    assert result.failed
    assert "half an ans" not in result.text


def test_a_cut_off_answer_gets_more_room_once_unless_the_caller_set_the_cap(provider):
    provider.play(say("ha", "length"), "whole")
    assert answer(ask()) == "whole"
    assert [request.body["max_tokens"] for request in provider.requests] == [8192, 32768]
    provider.play(say("ha", "length"), "whole")
    assert "cut off at 5 tokens" in ask(max_tokens=5).text
    assert len(provider.requests) == 1


def test_reasoning_without_an_answer_fails_and_is_paid_for(provider):
    provider.play(say("", reasoning_content="secret musing " * 99, headers={"x-litellm-response-cost": "2e-03"}))
    result = ask(model="mimo")
    assert result.failed
    assert "musing" not in result.text
    assert ledger_rows()[0]["spent_usd"] == 0.004


@pytest.mark.parametrize(
    "content",
    [
        "<think>six, no</think>7",
        "\n<thinking>a</thinking>\n<think>b</think>\n\n7",
        "Let's add them. It's seven.</think>7",
        "hmm\n</think>\n\n7",
        "◁think▷hmm◁/think▷7",
        "[THINK]hmm[/THINK]7",
        "<|channel|>analysis<|message|>hmm<|end|><|start|>assistant<|channel|>final<|message|>7",
        [{"type": "thinking", "text": "hmm"}, {"type": "text", "text": "7"}],
    ],
)
def test_reasoning_never_reaches_the_agent(provider, content):
    provider.play(say(content))
    assert answer(ask()) == "7"


def test_a_think_block_that_never_closes_is_no_answer(provider):
    provider.play("<think>still musing")
    result = ask()
    assert result.failed
    assert "musing" not in result.text


@pytest.mark.parametrize(
    "code", ['TAG = "<think>x</think>"', "rest = reply.split('</think>')[1]", 'END = "</think>"', "Cut at `</think>`."]
)
def test_an_answer_that_quotes_the_tag_stays_whole(provider, code):
    provider.play(code)
    assert answer(ask()) == code


def test_blank_lines_before_the_body_and_a_lone_surrogate_do_no_harm(provider):
    provider.play(Raw(b"\n\n\n" + json.dumps(say("a\ud83db").body).encode()))
    assert answer(call("delegate", {"stdio": True}, task="hello")) == "a?b"


def reset_mid_body(request):
    request.handler.wfile.write(b'HTTP/1.1 200 OK\r\nContent-Length: 900\r\n\r\n{"choices":')


FAULTS = [
    (Raw({"error": {"message": "pool is dry"}}), "pool is dry"),
    (Raw({"choices": []}), "no answer"),
    (Raw([]), "no answer"),
    (Raw(b"<html><h1>Gateway asleep</h1></html>"), "Gateway asleep"),
    (refuse(429, "slow down", Retry_After="20"), "slow down"),
    (refuse(402, "no balance"), "no balance"),
    (refuse(500, "oops"), "oops"),
    (refuse(400, "Invalid model name passed"), "Invalid model name"),
    (reset_mid_body, "broke off"),
]


@pytest.mark.parametrize(("fault", "cause"), FAULTS)
def test_a_fault_moves_to_the_next_alias(provider, fault, cause):
    provider.play(fault, "fine")
    assert ask().text == "fine\n\n[deepseek: chore; fell back from flash]"


@pytest.mark.parametrize(("fault", "cause"), FAULTS)
def test_when_none_is_left_each_cause_has_a_line(provider, fault, cause):
    provider.play(fault)
    result = ask()
    assert result.failed
    assert len(provider.requests) == 5
    assert [cause in line for line in result.text.splitlines()[1:]] == [True] * 5


def test_a_cooldown_lasts_between_processes_until_cleared(provider):
    provider.play(refuse(429, Retry_After="600"), "fine")
    ask()
    assert "fell back from flash" in offhand("delegate", "Summarise: a b c").stdout
    assert [request.model for request in provider.requests] == ["flash", "deepseek", "deepseek"]
    assert offhand("cooldown").stdout == "flash: 10 min\n"
    offhand("cooldown", "flash", "--clear")
    assert ask().text.endswith("[flash: chore]")
    assert "Nothing is called flsh" in offhand("cooldown", "flsh", "--minutes", 5).stderr
    assert offhand("cooldown", "flash", "--minutes", 5).stdout == "flash: 5 min\n"


def test_a_model_that_answers_again_stops_cooling_down(provider):
    provider.play(refuse(401, "bad key"), "ok")
    assert ask(model="flash").failed
    assert "5 min" in offhand("cooldown").stdout
    assert not ask(model="flash").failed
    assert offhand("cooldown").stdout == "Nothing is cooling down.\n"


def deployments(**models):
    return [{"model_name": alias, "litellm_params": {"model": real}} for alias, real in models.items()]


@pytest.mark.parametrize(("status", "tried"), [(500, ["flash", "mimo"]), (402, ["flash", "qwen"])])
def test_aliases_on_a_failed_model_or_a_broke_provider_are_skipped(provider, status, tried):
    provider.models = []
    provider.deployments = deployments(flash="a/small", deepseek="a/small", mimo="a/big", qwen="b/other")
    provider.play(refuse(status), "fine")
    assert answer(ask()) == "fine"
    assert [request.model for request in provider.requests] == tried


def test_a_named_model_is_never_swapped(provider):
    provider.play(refuse(500), "fine")
    assert ask(model="vendor/raw-name").failed
    assert [request.model for request in provider.requests] == ["vendor/raw-name"]


def test_only_served_aliases_whose_window_fits_are_picked(provider):
    provider.models = [{"id": "kimi", "max_input_tokens": 100_000}, {"id": "qwen", "max_input_tokens": 900_000}]
    assert ask(task="word " * 120_000).text.endswith("[qwen: long input; in place of kimi]")
    assert "fit no served model" in ask(task="word " * 900_000).text


def test_an_endpoint_with_one_model_just_works(provider):
    provider.models = ["llama3:8b"]
    assert not ask().failed
    assert not ask(model="mimo").failed
    assert [request.model for request in provider.requests] == ["llama3:8b"] * 2


def test_an_unsupported_optional_field_is_left_out_once(provider):
    provider.play(refuse(400, "Unsupported parameter: 'max_tokens'"), "fine")
    assert ask().text == "fine\n\n[flash: chore]"
    assert "max_tokens" not in provider.requests[1].body


def test_the_deadline_is_for_the_whole_request(provider, monkeypatch):
    def drip(request):
        request.handler.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n")
        for _ in range(9999):
            request.handler.wfile.write(b" ")
            time.sleep(0.1)

    monkeypatch.setenv("DELEGATE_TIMEOUT", "1.5")
    provider.play(drip)
    assert "no answer within 1.5 s" in ask(model="flash").text


def test_a_server_that_cuts_the_input_is_caught(provider):
    provider.play(say("a summary", usage={"prompt_tokens": 2050, "completion_tokens": 3}))
    result = ask(task="some words " * 3700, model="flash")
    assert result.failed
    assert "num_ctx" in result.text


def test_input_over_the_limit_is_refused_before_any_request(provider):
    assert "10 MB" in ask(task="x" * 10_000_001).text
    assert not provider.requests
    assert not provider.gets


def test_the_key_reaches_nobody_else_and_is_never_shown(provider, monkeypatch):
    with Provider() as other:
        monkeypatch.setenv("DELEGATE_API_KEY", "made-up-key-123\n")
        for name in ("HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, other.url)
        provider.play(Raw({}, 302, {"Location": other.url}), refuse(401, "bad key made-up-key-123"))
        result = ask()
        assert not other.requests
        assert not other.gets
    assert provider.requests[0].headers["Authorization"] == "Bearer made-up-key-123"
    assert "redirects are not followed" in result.text
    assert "made-up-key" not in result.text


def test_a_stored_key_does_not_follow_a_variable_to_another_endpoint(provider):
    configure('base_url = "https://gateway.example"\napi_key = "for-the-gateway"')
    ask()
    assert "Authorization" not in provider.requests[0].headers


@pytest.mark.parametrize(("end", "path"), [("/", "/v1"), ("/v1", "/v1"), ("/v1/", "/v1"), ("/api/paas/v4",) * 2])
def test_base_urls_work_however_they_end(provider, monkeypatch, end, path):
    monkeypatch.setenv("DELEGATE_BASE_URL", provider.url + end)
    ask()
    assert provider.requests[0].path == f"{path}/chat/completions"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DELEGATE_MODEL_MAP", "flash=x"),
        ("DELEGATE_MODEL_MAP", '["x"]'),
        ("DELEGATE_TIMEOUT", "soon"),
        ("DELEGATE_TIMEOUT", "nan"),
        ("DELEGATE_TIMEOUT", "-1"),
        ("DELEGATE_NO_LOG", "maybe"),
        ("DELEGATE_BASE_URL", "localhost:4000"),
        ("DELEGATE_API_KEY", "two\nlines"),
    ],
)
def test_a_bad_variable_is_named(provider, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    result = ask()
    assert result.failed
    assert name in result.text
    assert not provider.requests


@pytest.mark.parametrize("line", ["timout = 3", 'parallel = "8"', 'chain = "mimo"', "prices.x = {input = 1}"])
def test_a_bad_line_in_the_settings_is_named(provider, line):
    configure(line)
    result = ask()
    assert result.failed
    assert f"`{line.split()[0].removesuffix('.x')}`" in result.text


@pytest.mark.parametrize("table", ["", "[model_map]", "[workers.codex]", "[prices.flash]\ninput = 1\noutput = 1"])
def test_a_misspelt_or_misplaced_setting_is_never_passed_over(provider, table):
    configure(f'{table}\nstronger = "mimmo"')
    assert "`stronger`" in ask().text
    assert ("above the first [table]" if table else "one of the aliases") in ask().text


def test_the_model_map_file_wins_and_is_reread(provider, home, monkeypatch):
    monkeypatch.setenv("DELEGATE_MODEL_MAP", '{"flash": "from-variable"}')
    ask()
    (home / ".claude").mkdir()
    (home / ".claude/delegate-model-map.json").write_text('\ufeff{"flash": "from-file"}\r\n')
    ask()
    assert [request.model for request in provider.requests] == ["from-variable", "from-file"]
