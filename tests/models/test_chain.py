"""When a model cannot answer, the next one is asked."""

import pytest
from support.chores import answer, ask
from support.product import call, offhand
from support.provider import Raw, refuse


def reset_mid_body(request):
    request.handler.wfile.write(b'HTTP/1.1 200 OK\r\nContent-Length: 900\r\n\r\n{"choices":')


FAULTS = [
    (Raw({"error": {"message": "pool is dry"}}), "pool is dry"),
    (Raw({"choices": []}), "no answer"),
    (Raw([]), "no answer"),
    (Raw(b"<html><h1>Gateway asleep</h1></html>"), "Gateway asleep"),
    (refuse(429, "slow down", Retry_After="600"), "slow down"),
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


def test_a_cooldown_lasts_between_processes(provider):
    provider.play(refuse(429, Retry_After="600"), "fine")
    ask()
    assert "fell back from flash" in offhand("delegate", "Summarise: a b c").stderr
    assert [request.model for request in provider.requests] == ["flash", "deepseek", "deepseek"]


def test_a_model_that_answers_again_stops_cooling_down(provider):
    provider.play(refuse(401, "bad key"), "ok")
    assert ask(model="flash").failed
    assert "5 min" in offhand("cooldown").stdout
    assert not ask(model="flash").failed
    assert offhand("cooldown").stdout == "Nothing is cooling down.\n"


def bad_from_flash(request):
    return "{not json" if request.model == "flash" else '{"a": 1}'


def write_json(name):
    return call("delegate", task=f"Make up some data for {name}", out=[f"{name}.json"])


@pytest.fixture
def after_two_rejected_jobs(provider, project):
    provider.play(bad_from_flash)
    write_json("first")
    write_json("second")
    provider.play(bad_from_flash)


def test_one_rejected_job_moves_no_model_down(provider, project):
    provider.play(bad_from_flash)
    write_json("first")
    write_json("second")
    assert [request.model for request in provider.requests] == ["flash", "flash", "mimo"] * 2


def test_a_model_whose_work_was_mostly_rejected_moves_down(provider, after_two_rejected_jobs):
    assert "flash moved down, as 4 of its last 4 tries" in write_json("third").text
    assert [request.model for request in provider.requests] == ["deepseek"]


def test_it_keeps_its_place_for_other_kinds_of_work(after_two_rejected_jobs):
    assert ask().text.endswith("[flash: chore]")


@pytest.mark.parametrize("name", [[], ["flash"]], ids=["all", "by name"])
def test_clearing_the_cooldowns_gives_it_its_place_back(provider, after_two_rejected_jobs, name):
    offhand("cooldown", *name, "--clear")
    write_json("third")
    assert provider.requests[0].model == "flash"
